import { exitCodeOf } from "../../../errors.js";
import type { OperationName, OutputOf } from "../../../operations/table.js";
import type { CommandContext } from "../command-context.js";
import type { Renderer } from "./renderer.js";
import { safeLine } from "./safe-text.js";

/** A renderer from a file that loads only when it is needed. */
function lazily<Output, Export extends string>(
  load: () => Promise<Record<NoInfer<Export>, (output: Output, context: CommandContext) => string | Promise<string>>>,
  name: Export,
) {
  return async (output: Output, context: CommandContext) => (await load())[name](output, context);
}

const keys = () => import("./keys.js");
const tasks = () => import("./tasks.js");
const claims = () => import("./claim.js");
const controls = () => import("./controls.js");
const mail = () => import("./mail.js");
const schemas = () => import("./schemas.js");
const transfer = () => import("./transfer.js");
const upkeep = () => import("./upkeep.js");

/** An operation with no row here gets the generic layout. */
const renderers: { [Name in OperationName]?: Renderer<Name> } = {
  write: ({ key, revision }) => `Wrote ${safeLine(key)} at revision ${revision}.`,
  delete: ({ key, revision }) => `Deleted ${safeLine(key)} at revision ${revision}.`,
  patch: ({ key, revision }) => `Patched ${safeLine(key)} at revision ${revision}.`,
  increment: ({ value }) => String(value),
  transact: ({ revision }) => `Committed at revision ${revision}.`,
  validate: ({ schema, version }) => `A valid ${schema}, version ${version}.`,
  keys: lazily(keys, "renderKeys"),
  history: lazily(keys, "renderHistory"),
  changes: lazily(keys, "renderChanges"),

  "task.assign": lazily(tasks, "renderAssigned"),
  "task.claim": lazily(claims, "renderClaim"),
  "task.update": lazily(claims, "renderReport"),
  "task.output": lazily(tasks, "renderStanding"),
  "task.audit": lazily(claims, "renderReport"),
  "task.submit": lazily(claims, "renderReport"),
  "task.bounce": lazily(tasks, "renderStanding"),
  "task.edit": lazily(tasks, "renderEdited"),
  "task.note": lazily(tasks, "renderNoted"),
  "task.answer": lazily(tasks, "renderStanding"),
  "task.renew": lazily(tasks, "renderStanding"),
  "task.release": lazily(tasks, "renderStanding"),
  "task.cancel": lazily(tasks, "renderCancelled"),
  "task.retry": lazily(tasks, "renderRetried"),
  "task.show": lazily(() => import("./task-detail.js"), "renderDetail"),
  "task.list": lazily(tasks, "renderTasks"),
  board: lazily(() => import("./board.js"), "renderBoard"),
  pause: lazily(controls, "renderPauses"),
  resume: lazily(controls, "renderPauses"),
  usage: lazily(controls, "renderUsage"),
  "task.reserve": ({ usd }) => (usd === null ? "No usdPerDay binds this agent." : `$${usd} is set aside.`),
  "task.spend": ({ stop }) => (stop ? "Added. The day's budget is spent, so stop." : "Added."),
  "notice.raise": ({ raised }) => (raised ? "Told the operator." : "The operator has been told already."),
  "notice.clear": ({ cleared }) => (cleared ? "Cleared." : "There was no such notice."),

  "mail.send": ({ message_id, recipients }) => safeLine(`Sent ${message_id} to ${recipients.join(", ") || "nobody"}.`),
  "mail.inbox": lazily(mail, "renderInbox"),
  "mail.ack": ({ acknowledged, count }) =>
    safeLine(`Acknowledged ${count > 0 && count <= 3 ? acknowledged.join(", ") : `${count} messages`}.`),
  "mail.thread": lazily(mail, "renderThread"),
  "mail.threads": lazily(mail, "renderThreads"),
  "mail.list": lazily(mail, "renderSent"),
  "finding.share": lazily(() => import("./search.js"), "renderShared"),
  "finding.list": lazily(() => import("./search.js"), "renderFindings"),
  "finding.retire": ({ key, retired }) =>
    safeLine(retired.length > 0 ? `Retired ${retired.join(", ")}.` : `${key} was already retired.`),

  search: lazily(() => import("./search.js"), "renderSearch"),

  "schema.list": lazily(schemas, "renderSchemas"),
  "schema.show": lazily(schemas, "renderSchema"),
  "schema.register": lazily(schemas, "renderRegistration"),

  "agent.register": lazily(upkeep, "renderAgents"),
  "agent.list": lazily(upkeep, "renderAgents"),
  "token.create": lazily(() => import("./tokens.js"), "renderCreated"),
  "token.list": lazily(() => import("./tokens.js"), "renderTokens"),
  "token.revoke": ({ revoked }) => safeLine(`Revoked token ${revoked.id} of ${revoked.agent}.`),
  init: ({ backend, location }) => safeLine(`The ${backend} store at ${location} is ready.`),
  stats: lazily(upkeep, "renderStats"),
  cleanup: lazily(upkeep, "renderCleanup"),
  compact: lazily(upkeep, "renderCompacted"),
  export: lazily(transfer, "renderExport"),
  import: lazily(transfer, "renderImport"),
  migrate: lazily(transfer, "renderMigration"),
  doctor: lazily(() => import("./doctor.js"), "renderCheckup"),
};

const unlessSkipped = ({ skipped, dry_run }: OutputOf<"task.cancel">) =>
  skipped.length > 0 && !dry_run ? exitCodeOf("conflict") : 0;

/** For operations whose output can be bad news. The rest exit 0. */
export const exitCodes: { [Name in OperationName]?: (output: OutputOf<Name>) => number } = {
  "task.cancel": unlessSkipped,
  "task.retry": unlessSkipped,
  doctor: ({ ok }) => (ok ? 0 : 1),
};

export async function render<Name extends OperationName>(name: Name, output: OutputOf<Name>, context: CommandContext) {
  const renderer: Renderer<Name> | undefined = renderers[name];
  return renderer ? renderer(output, context) : (await import("./generic.js")).renderAnything(output);
}
