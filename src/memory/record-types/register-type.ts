import { hasCode, type Issue, invalid, MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { encodeValue, stringifyJson } from "../../json/stringify.js";
import { limits } from "../../limits.js";
import { checkSchema } from "../../schemas/evolution/check-schema.js";
import { checkUpgrade } from "../../schemas/evolution/check-upgrade.js";
import {
  asMajor,
  builtInRefusal,
  checkTypeName,
  isSpent,
  type Plan,
  planVersion,
} from "../../schemas/evolution/plan.js";
import { upgradeData } from "../../schemas/evolution/upgrade.js";
import { exampleOf } from "../../schemas/example.js";
import { bounded, counted } from "../../schemas/issues.js";
import {
  type JsonSchema,
  labelOf,
  newestOf,
  type RecordType,
  type SchemaVersion,
  type Upgrade,
  versionOf,
} from "../../schemas/record-type.js";
import { isRecordName } from "../../schemas/records.js";
import { withinTimeLimit } from "../../schemas/time-limit.js";
import type { Call } from "../calls/call.js";
import { replay } from "../calls/receipts.js";
import type { Registration } from "./results.js";
import { saveType } from "./save-type.js";
import { Trial } from "./trial.js";

export interface RegisterInput {
  name: string;
  schema: unknown;
  upgrade?: unknown;
  dry_run?: boolean | undefined;
}

/** A copy that its caller cannot change, without what only a schema library's own objects carry. */
function plain<T>(value: unknown, subject: string): T {
  const text = encodeValue(value);
  if (Buffer.byteLength(text) <= limits.schemaBytes) return parseJson<T>(text);
  throw new MemorySyncError("too_large", `The ${subject} is over 1 MiB. Shorten it, or split the record type.`);
}

export async function registerType(call: Call, input: RegisterInput): Promise<Registration> {
  const { name, dry_run } = input;
  checkTypeName(name);
  const schema = plain<JsonSchema>(input.schema, "schema");
  const upgrade = input.upgrade === undefined ? undefined : plain<Upgrade>(input.upgrade, "upgrade");
  const warnings = checkSchema(schema);
  const first = await replay<Registration>(call);
  if (first) return first.result;

  for (let attempt = 0; attempt < 20; attempt++) {
    const lookup = await call.engine.registry.load(name);
    const { plan, trial, conflicts } = await tryPlan(call, lookup.type, schema, upgrade);
    const refusal = lookup.type && refusalOf(lookup.type, plan, upgrade, conflicts, trial);
    if (refusal && !dry_run) throw invalid(refusal.headline + (refusal.lead ?? ""), refusal.issues);
    const sentences = (breaking: boolean) =>
      bounded(plan.changes.filter(({ kind }) => (kind === "breaking") === breaking)).map(({ message }) => message);
    const result: Registration = {
      name,
      version: labelOf(plan.version),
      major: plan.version.major,
      bump: plan.bump,
      registered: !dry_run && plan.bump !== "none",
      breaking: [...sentences(true), ...conflicts.map(({ message }) => message)],
      changes: sentences(false),
      records_checked: trial?.checked ?? 0,
      problems: refusal ? problemsIn(refusal, upgrade) : [],
      warnings: [...warnings, ...(lookup.type ? warningsOf(lookup.type, plan, trial) : [])],
    };
    if (!result.registered) return result;
    // A built-in type's own version is never stored, so that a later release's is not hidden.
    const versions = (lookup.type?.versions ?? []).slice(isRecordName(name) ? 1 : 0);
    const stored = (each: SchemaVersion[]) => stringifyJson({ name, versions: each });
    const texts = { before: stored(versions), after: stored([...versions, plan.version]) };
    if (await saveType(call, lookup, texts, trial, result, attempt)) return result;
  }
  throw new MemorySyncError("conflict", `Others kept changing ${name} while it was being registered. Try again.`);
}

const withVersion = (type: RecordType, version: SchemaVersion) => ({ ...type, versions: [...type.versions, version] });

/** `conflicts` are the stored records that make a major of what would have been a minor. */
async function tryPlan(call: Call, type: RecordType | undefined, schema: JsonSchema, upgrade: Upgrade | undefined) {
  let plan = planVersion(type, schema, upgrade);
  let conflicts: Issue[] = [];
  if (!type || plan.bump === "none") return { plan, conflicts };
  const run = ({ version }: Plan) => new Trial(call, type, withVersion(type, version)).scan();
  let trial: Trial | undefined;
  // A wider field is tried too, as it can bring new optional fields with it.
  if (plan.bump === "minor" && !plan.version.upgrade && plan.changes.length > 0) {
    trial = await run(plan);
    if (trial.failed > 0) [plan, conflicts] = [asMajor(plan, upgrade), trial.issues];
  }
  if (plan.version.upgrade && !isRecordName(type.name)) {
    checkUpgrade(upgrade, (versionOf(type, plan.version.major - 1) as SchemaVersion).schema, plan.version.schema);
    trial = await run(plan);
  }
  return { plan, trial, conflicts };
}

function refusalOf(type: RecordType, plan: Plan, upgrade: Upgrade | undefined, conflicts: Issue[], trial?: Trial) {
  const { name } = type;
  const breaking = plan.changes
    .filter(({ kind }) => kind === "breaking")
    .map(({ path, message }) => ({ path, message }));
  const reasons = bounded([...breaking, ...conflicts]);
  if (plan.bump === "major" && isRecordName(name)) return { headline: builtInRefusal(name), issues: reasons };
  if (plan.bump === "major" && !upgrade) {
    const how =
      'as in {"rename": {"old": "new"}, "default": {"field": 0}, "drop": ["field"], "map": {"field": {"old": "new"}}}';
    const headline = `This would be ${name} ${labelOf(plan.version)}, a major, so it needs an upgrade for older records, ${how}`;
    return { headline, lead: ". What breaks", issues: reasons };
  }
  if (trial && trial.failed > 0) {
    const headline = `The upgrade fails on ${trial.failed} of ${counted(trial.checked, `stored ${name} record`)}. Extend it, or fix them`;
    return { headline, issues: trial.issues };
  }
  if (plan.bump === "minor" && !plan.version.upgrade && !hasUpgrade(type, upgrade)) {
    const message = "upgrade would never run, as this change is a minor. Leave it out.";
    return { headline: `${name} needs no upgrade`, issues: [{ path: "upgrade", message }] };
  }
  return undefined;
}

const hasUpgrade = (type: RecordType, upgrade: Upgrade | undefined) =>
  !upgrade || (newestOf(type).major > 1 && isSpent(type, newestOf(type).major, upgrade));

/** The breaking changes have a list of their own, so a missing upgrade is only its headline. */
function problemsIn(
  { headline, issues }: { headline: string; issues: Issue[] },
  upgrade: Upgrade | undefined,
): string[] {
  return [`${headline}.`, ...(upgrade ? issues.map(({ message }) => message) : [])];
}

function* warningsOf(type: RecordType, { bump, version }: Plan, trial: Trial | undefined): Generator<string> {
  const newest = newestOf(type);
  if (bump === "none" && version !== newest) {
    yield `This is ${type.name} ${labelOf(version)}. The newest is ${labelOf(newest)}, and it stays in force.`;
  }
  if (trial?.failedBefore) {
    yield `${counted(trial.failedBefore, `stored ${type.name} record`)} did not read at the newest version before, and will not now.`;
  }
  // Old writers go on writing, so an upgrade must suit more than the records that happen to be stored.
  const older = version.upgrade && bump !== "none" ? versionOf(type, version.major - 1) : undefined;
  const least = older && withinTimeLimit("Making an example", 0, () => exampleOf(older.schema, "required"));
  if (!older || !least) return;
  try {
    upgradeData(withVersion(type, version), least, older.major, version.major, "");
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    for (const { message } of error.issues) yield `A valid version ${older.major} record may not upgrade: ${message}`;
  }
}
