import { invalid, MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { stringifyJson } from "../../json/stringify.js";
import type { JsonObject } from "../../json/value.js";
import { checkRecord, envelopeTypeOf, isEnveloped } from "../../schemas/check-record.js";
import { upgradeData } from "../../schemas/evolution/upgrade.js";
import { listOf, mismatch, show } from "../../schemas/issues.js";
import { majorsOf, type RecordType, versionOf } from "../../schemas/record-type.js";
import type { Entry } from "../../storage/backend.js";
import type { Call } from "../calls/call.js";
import { labelOf, typingOf } from "./typed-value.js";

/** A stored record as it reads at a major: validated, and upgraded through each step. The entry is not changed. */
export async function recordAt(type: RecordType, entry: Entry, major: number): Promise<JsonObject> {
  const value = parseJson<JsonObject>(entry.value);
  const { version } = typingOf(entry.type);
  const record = await checkRecord(type, value, version === undefined ? {} : { major: version });
  if (record.major === major) return value;
  if (record.major > major) {
    const message = `${show(entry.key)} is a ${type.name} of version ${record.major}, and upgrades do not run backwards to ${major}. Read it with no version.`;
    throw new MemorySyncError("invalid", message, { issues: [{ path: "version", message }] });
  }
  const data = upgradeData(type, record.data, record.major, major, show(entry.key)) as JsonObject;
  return isEnveloped(type, value) ? { ...(value as JsonObject), version: major, data } : data;
}

/** An entry with no label may still be an envelope: one from `memory_sync.py`, or from before its type was registered. */
export const typeNameOf = ({ type, value }: Pick<Entry, "type" | "value">) =>
  typingOf(type).schema ?? envelopeTypeOf(parseJson(value));

/** For `read` with a version. */
export async function upgradedEntry(call: Call, entry: Entry, major: number): Promise<Entry> {
  const name = typeNameOf(entry);
  const type = name === undefined ? undefined : (await call.engine.registry.load(name)).type;
  if (!type) {
    const message = `${show(entry.key)} is not a record of a known type, so it has no versions. Read it with no version.`;
    throw new MemorySyncError("invalid", message, { issues: [{ path: "version", message }] });
  }
  if (!versionOf(type, major)) {
    const expected = `${listOf(majorsOf(type).map(String))}, a major version of ${type.name}`;
    throw invalid("There is no such version", [mismatch(["version"], expected, major)]);
  }
  const [record, label] = [await recordAt(type, entry, major), labelOf(type.name, major)];
  return label === entry.type ? entry : { ...entry, value: stringifyJson(record), type: label };
}
