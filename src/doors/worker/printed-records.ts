import { type ErrorCode, MemorySyncError } from "../../errors.js";
import { authorFields, type RecordName } from "../../schemas/records.js";
import type { HeldTask } from "./held-task.js";
import type { PrintedRecord } from "./recognize-record.js";

const operationFor = {
  task_assignment: "task.assign",
  status_update: "task.update",
  coordination_message: "mail.send",
  research_finding: "finding.share",
  builder_output: "task.output",
  audit_report: "task.audit",
} as const satisfies Record<RecordName, string>;

const TROUBLE_IN_THE_STORE: ErrorCode[] = ["unavailable", "corrupt"];

/** The records that one command prints. They go to the store as they come, except the one that ends the attempt. */
export class PrintedRecords {
  /** Kept back until the command has exited, since what follows may yet contradict it. */
  final: PrintedRecord | undefined;
  /** Why the first bad record was bad. */
  problem: string | undefined;
  /** Records that the store has not answered yet. */
  backlog = 0;
  private queue = Promise.resolve();
  private trouble: unknown;

  constructor(
    private readonly held: HeldTask,
    private readonly notify: (message: string) => void,
  ) {}

  refuse(what: string): void {
    this.problem ??= `The command printed ${what}`;
  }

  /** Resolves when the record has been dealt with. */
  take(record: PrintedRecord): Promise<void> {
    const { name, fields } = record;
    const { names, claim, link } = this.held;
    // Auditing some other task can be the very work that this one asks for.
    const auditsAnother = !claim.review && fields.task_id !== undefined && fields.task_id !== names.task_id;
    const isReport = name === "audit_report" ? !auditsAnother : name === "status_update" || name === "builder_output";
    const author = authorFields[name];
    const own = { ...(isReport && names), ...(author && { [author]: link.agent }) };
    for (const [field, value] of Object.entries(own)) {
      if (fields[field] === undefined) fields[field] = value;
      if (fields[field] === value) continue;
      this.refuse(`a ${name} whose ${field} is not ${JSON.stringify(value)}. Leave the field out.`);
      return this.queue;
    }
    if (name !== "task_assignment" && fields.task_id === undefined) fields.task_id = names.task_id;

    const hasEnded = name === "status_update" && (fields.status === "completed" || fields.status === "failed");
    if (!hasEnded && !(name === "audit_report" && isReport)) {
      this.backlog++;
      this.queue = this.queue.then(() => this.send(record)).then(() => void this.backlog--);
    } else if (this.final) this.refuse("more than one final report, so its result is unclear.");
    else this.final = record;
    return this.queue;
  }

  /** Sends one more record, after all that came before it. */
  async sendLast(record: PrintedRecord): Promise<void> {
    await this.send(record);
    await this.sent();
  }

  async sent(): Promise<void> {
    await this.queue;
    if (this.trouble) throw this.trouble;
  }

  private async send({ name, value }: PrintedRecord): Promise<void> {
    if (this.trouble) return;
    try {
      const { warnings } = await this.held.call(operationFor[name], value as never);
      for (const warning of warnings) this.notify(warning);
    } catch (error) {
      if (!(error instanceof MemorySyncError) || TROUBLE_IN_THE_STORE.includes(error.code)) this.trouble = error;
      else this.refuse(`a ${name} that was refused. ${error.message}`);
    }
  }
}
