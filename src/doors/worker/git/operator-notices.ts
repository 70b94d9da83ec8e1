import { hasCode } from "../../../errors.js";
import type { Connection } from "../../../operations/connection.js";
import type { WorkKept } from "./save-work.js";

/** Tells whoever watches this process, and mails the operator, once for each cause until it is cleared. */
export class OperatorNotices {
  private readonly told = new Map<string, string | undefined>();

  constructor(
    private readonly connection: Connection,
    private readonly print: (message: string) => void,
  ) {}

  /** The first line of `body` is the reason. A new reason for the same cause is told again. */
  async raise(cause: string, subject: string, body: string, task_id?: string): Promise<void> {
    const [reason] = body.split("\n");
    const before = this.told.get(cause);
    if (before === reason) return;
    if (before !== undefined) await this.clear(cause);
    this.told.set(cause, reason);
    this.print(`${subject}. ${body}`);
    await this.connection.call("notice.raise", { cause, subject, body, task_id }).catch(unlessOutOfReach);
  }

  /** The first call also clears what an earlier process raised. */
  async clear(cause: string): Promise<void> {
    if (this.told.has(cause) && this.told.get(cause) === undefined) return;
    this.told.set(cause, undefined);
    await this.connection.call("notice.clear", { cause }).catch(unlessOutOfReach);
  }

  readonly kept = ({ folder, message }: WorkKept): Promise<void> =>
    this.raise(`kept ${folder}`, "A worktree is kept for you", message);
}

/** It has been printed, and an agent's token or a store that is away must not stop the work. */
function unlessOutOfReach(error: unknown): void {
  if (!hasCode(error, "forbidden") && !hasCode(error, "unavailable")) throw error;
}
