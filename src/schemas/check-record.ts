import { type Issue, invalid } from "../errors.js";
import { isObject } from "../json/value.js";
import { brokenRules, hasRealTimes, type KnownAgent, slipIn } from "./built-in-rules.js";
import { bounded, didYouMean, issueAt, listOf, mismatch, mostIssues, type Path, placeOf, show } from "./issues.js";
import { isSlipFor } from "./nearest.js";
import { precompiled } from "./precompiled.js";
import { majorIn, majorsOf, newestOf, type RecordType, type SchemaVersion, versionOf } from "./record-type.js";
import { isRecordName, recordSchemas } from "./records.js";
import { declares, findUnknownFields } from "./unknown-fields.js";

export interface CheckedRecord {
  name: string;
  major: number;
  /** The record's fields: the caller's own object, out of its envelope if it had one. */
  data: Record<string, unknown>;
  warnings: string[];
}

export interface CheckOptions {
  /** The major of a value that does not state its own. */
  major?: number;
  knownAgent?: KnownAgent;
}

/** The `type` of a value that is shaped like an envelope. */
export function envelopeTypeOf(value: unknown): string | undefined {
  return isObject(value) && typeof value.type === "string" && value.data !== undefined ? value.type : undefined;
}

/** Whether `value` wraps a record of `type`. A fleet's bare record may have `type` and `data` fields of its own. */
export function isEnveloped(type: RecordType, value: unknown): value is Record<string, unknown> {
  const named = envelopeTypeOf(value);
  if (named === undefined || named === type.name) return named !== undefined;
  return !type.versions.some(({ schema }) => declares(schema, [], "data") || declares(schema, [], "type"));
}

/** How a record fares against one version. */
interface Verdict {
  major: number;
  issues: Issue[];
  /** The place of each undeclared field, and the field that it may be a slip for. */
  unknown: [place: string, meant?: string][];
}

/** Checks an enveloped or bare record, and throws `invalid` with all of its problems. Never changes the value. */
export async function checkRecord(
  type: RecordType,
  value: unknown,
  options: CheckOptions = {},
): Promise<CheckedRecord> {
  const { name } = type;
  const envelope = isEnveloped(type, value) ? value : undefined;
  const [data, path] = envelope ? [envelope.data, ["data"]] : [value, []];
  if (envelope && envelope.type !== name) {
    const issue = mismatch(["type"], `${show(name)}, the schema that was named`, envelope.type);
    throw invalid(`Not a valid ${name}`, [issue]);
  }
  const stated = envelope?.version === undefined ? options.major : envelope.version;
  const version = stated === undefined ? newestOf(type) : versionOf(type, majorIn(stated) ?? -1);
  let verdict = await judge(type, version ?? newestOf(type), data, path, options);
  if (!version) {
    const issue = mismatch(["version"], `${listOf(majorsOf(type).map(String))}, a major version of ${name}`, stated);
    // Against a major that it was not written for, a record's other problems would mislead.
    throw invalid(`Not a valid ${name}`, bounded([issue, ...(majorIn(stated) === undefined ? verdict.issues : [])]));
  }
  if (stated === undefined && version.major > 1) verdict = await bestMajor(type, verdict, data, path);
  if (verdict.issues.length > 0) throw invalid(`Not a valid ${name}`, bounded(verdict.issues));

  for (const field in envelope) {
    const isKnown = field === "type" || field === "version" || field === "data" || envelope[field] === undefined;
    if (!isKnown && verdict.unknown.length <= mostIssues) verdict.unknown.push([placeOf([field])]);
  }
  const warnings = verdict.unknown.map(([place, meant], at) =>
    at < mostIssues
      ? `${place} is not a field of ${name}. It is kept, unchecked.${didYouMean(meant)}`
      : "More unknown fields are kept too.",
  );
  if (verdict.major !== version.major) {
    warnings.push(`This was taken as ${name} version ${verdict.major}, which it fits. The newest is ${version.major}.`);
  }
  return { name, major: verdict.major, data: data as Record<string, unknown>, warnings };
}

/** A valid built-in record never loads the validator. */
async function judge(
  { name }: RecordType,
  { major, schema }: SchemaVersion,
  data: unknown,
  path: Path,
  { knownAgent }: CheckOptions,
): Promise<Verdict> {
  if (!isObject(data))
    return { major, issues: [mismatch(path, `an object with the fields of ${name}`, data)], unknown: [] };
  const builtIn = isRecordName(name) ? name : undefined;
  const verdict: Verdict = { major, issues: builtIn ? brokenRules(builtIn, data, path, knownAgent) : [], unknown: [] };
  findUnknownFields(schema, data, (field) => {
    if (verdict.issues.length > mostIssues) return;
    const at = () => [...path, ...field.within, field.name];
    const suggestion = builtIn && slipIn(field, (meant) => declares(recordSchemas[builtIn], field.within, meant));
    if (suggestion) {
      const details = { expected: show(suggestion), received: show(field.name), suggestion };
      verdict.issues.push(issueAt(at(), `is not a field of ${name}.`, details));
    } else if (verdict.unknown.length <= mostIssues) {
      verdict.unknown.push([placeOf(at()), field.absent().find((meant) => isSlipFor(field.name, meant))]);
    }
  });
  if (builtIn && schema === recordSchemas[builtIn] && precompiled[builtIn]?.(data) && hasRealTimes(builtIn, data)) {
    return verdict;
  }
  const { explainInTurn } = await import("./explain.js");
  return { ...verdict, issues: [...(await explainInTurn(schema, data, path)), ...verdict.issues] };
}

/**
 * Writers that state no version keep working after a new major: the record goes to the major that takes it with
 * the fewest unknown fields. An older one is passed over if it would only be ignoring a field of the newest.
 */
async function bestMajor(type: RecordType, newest: Verdict, data: unknown, path: Path): Promise<Verdict> {
  const unknownToNewest = new Set(newest.unknown.map(([place]) => place));
  let best = newest;
  for (const major of majorsOf(type).reverse().slice(1)) {
    if (best.issues.length === 0 && best.unknown.length === 0) break;
    const older = await judge(type, versionOf(type, major) as SchemaVersion, data, path, {});
    if (older.issues.length > 0 || older.unknown.some(([place]) => !unknownToNewest.has(place))) continue;
    if (best.issues.length > 0 || older.unknown.length < best.unknown.length) best = older;
  }
  return best;
}
