import { invalid } from "../../errors.js";
import type { JsonObject } from "../../json/value.js";
import { exampleAmong } from "../../schemas/built-in-examples.js";
import { flatten } from "../../schemas/describe.js";
import { upgradeInto } from "../../schemas/evolution/upgrade.js";
import { exampleOf } from "../../schemas/example.js";
import { fieldTable } from "../../schemas/field-table.js";
import { listOf, mismatch } from "../../schemas/issues.js";
import { labelOf, newestOf, type RecordType } from "../../schemas/record-type.js";
import { isRecordName } from "../../schemas/records.js";
import { link } from "../../schemas/schema-graph.js";
import { withinTimeLimit } from "../../schemas/time-limit.js";
import type { TypeView } from "./results.js";

/** One version of a type for people and models to read. `wanted` is a major (its newest minor) or "major.minor". */
export function viewOf(type: RecordType, wanted: string | number | undefined, agents: string[]): TypeView {
  const { name } = type;
  const versions = type.versions.map(labelOf);
  const version =
    wanted === undefined
      ? newestOf(type)
      : type.versions.findLast((each) => [labelOf(each), String(each.major)].includes(String(wanted)));
  if (!version) throw invalid(`${name} has no such version`, [mismatch(["version"], listOf(versions), wanted)]);
  const { schema } = version;
  const upgrade = upgradeInto(type, version.major);
  const isOurs = isRecordName(name) && version === type.versions[0];
  const view = () => ({
    name,
    version: labelOf(version),
    versions,
    built_in: isRecordName(name),
    description: flatten(link(schema)).description ?? "",
    fields: fieldTable(schema),
    example: ((isRecordName(name) ? exampleAmong(name, agents) : exampleOf(schema)) ?? null) as JsonObject | null,
    schema,
    ...(upgrade && { upgrade }),
  });
  // Cloned, so that a caller who edits the schema to register it does not edit the one in force.
  return structuredClone(isOurs ? view() : withinTimeLimit(`Describing ${name}`, 0, view));
}
