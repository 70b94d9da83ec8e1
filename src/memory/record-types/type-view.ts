import { invalid } from "../../errors.js";
import type { JsonObject } from "../../json/value.js";
import { exampleAmong } from "../../schemas/built-in-examples.js";
import { flatten } from "../../schemas/describe.js";
import { upgradeInto } from "../../schemas/evolution/upgrade.js";
import { exampleOf } from "../../schemas/example.js";
import { type FieldRow, fieldTable } from "../../schemas/field-table.js";
import { listOf, mismatch } from "../../schemas/issues.js";
import { type JsonSchema, labelOf, newestOf, type RecordType, type Upgrade } from "../../schemas/record-type.js";
import { isRecordName } from "../../schemas/records.js";
import { link } from "../../schemas/schema-graph.js";
import { withinTimeLimit } from "../../schemas/time-limit.js";

export interface TypeView {
  name: string;
  version: string;
  versions: string[];
  built_in: boolean;
  description: string;
  fields: FieldRow[];
  /** A valid bare record. Null when none could be made; `examples` in the schema gives one. */
  example: JsonObject | null;
  schema: JsonSchema;
  /** From the major before. */
  upgrade?: Upgrade;
}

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
