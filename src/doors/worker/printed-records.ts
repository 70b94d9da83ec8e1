import { type ErrorCode, MemorySyncError } from "../../errors.js";
import { authorFields, type RecordName } from "../../schemas/records.js";
import type { Run } from "./program.js";
import type { PrintedRecord } from "./recognize-record.js";

export const operationFor = {
  task_assignment: "task.assign",
  status_update: "task.update",
  coordination_message: "mail.send",
  research_finding: "finding.share",
  builder_output: "task.output",
  audit_report: "task.audit",
} as const satisfies Record<RecordName, string>;

export const aRecord = (name: RecordName): string => `${name === "audit_report" ? "an" : "a"} ${name}`;

const REFUSALS: ErrorCode[] = ["invalid", "usage", "not_found", "conflict", "forbidden", "too_large"];

/** The store said no to a record, as opposed to being in trouble itself. */
export const isRefusal = (error: unknown): error is MemorySyncError =>
  error instanceof MemorySyncError && REFUSALS.includes(error.code);

/** The records that one command prints. They go to the store as they come, except the one that ends the attempt. */
export class PrintedRecords {
  /** Kept back until the command has exited, since what follows may yet contradict it. */
  final: PrintedRecord | undefined;
  /** Why the first bad record was bad. */
  problem: string | undefined;
  /** Records that the store has not answered yet. */
  backlog = 0;
  queue = Promise.resolve();
  private trouble: unknown;

  constructor(private readonly run: Run) {}

  refuse(what: string): void {
    this.problem ??= `The command printed ${what}`;
  }

  take(record: PrintedRecord): void {
    const { name, fields } = record;
    const { claim, agent } = this.run;
    const names = { task_id: claim.task.task_id, attempt: claim.attempt };
    // Auditing some other task can be the very work that this one asks for.
    const auditsAnother = !claim.review && fields.task_id !== undefined && fields.task_id !== names.task_id;
    const isReport = name === "audit_report" ? !auditsAnother : name === "status_update" || name === "builder_output";
    const author = authorFields[name];
    const own = { ...(isReport && names), ...(author && { [author]: agent }) };
    for (const [field, value] of Object.entries(own)) {
      if (fields[field] === undefined) fields[field] = value;
      if (fields[field] === value) continue;
      this.refuse(`${aRecord(name)} whose ${field} is not ${JSON.stringify(value)}. Leave the field out.`);
      return;
    }
    if (name !== "task_assignment" && fields.task_id === undefined) fields.task_id = names.task_id;

    // The worker would never hear of that claim.
    if (fields.claim_next !== undefined || record.value.claim_next !== undefined) {
      this.refuse(`${aRecord(name)} with claim_next. Leave the field out: the worker claims.`);
      return;
    }

    const hasEnded = name === "status_update" && (fields.status === "completed" || fields.status === "failed");
    if (!hasEnded && !(name === "audit_report" && isReport)) {
      this.backlog++;
      this.queue = this.queue.then(() => this.send(record)).then(() => void this.backlog--);
    } else if (this.final) this.refuse("more than one final report, so its result is unclear.");
    else this.final = record;
  }

  async sent(): Promise<void> {
    await this.queue;
    if (this.trouble) throw this.trouble;
  }

  private async send({ name, value }: PrintedRecord): Promise<void> {
    if (this.trouble) return;
    try {
      const { warnings } = await this.run.call(operationFor[name], value as never, { limited: true });
      for (const warning of warnings) this.run.notice(warning);
    } catch (error) {
      if (!isRefusal(error)) this.trouble = error;
      else this.refuse(`${aRecord(name)} that was refused. ${error.message}`);
    }
  }
}
