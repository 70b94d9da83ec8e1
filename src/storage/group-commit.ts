import { hasCode } from "../errors.js";
import { limits } from "../limits.js";
import { uptimeMs } from "../time/uptime.js";
import type { Commit, CommitResult } from "./backend.js";

interface Waiting {
  commit: Commit;
  resolve(result: CommitResult): void;
  reject(error: unknown): void;
}

/** Commits that arrive together share one transaction and one fsync, and keep separate results. */
export class GroupCommit {
  private waiting: Waiting[] = [];
  private busy = false;
  /** When a turn of the event loop last gathered only one commit. */
  private aloneAt: number | undefined;
  /** No other event has been handled since the last group was answered. */
  private isSameTick = true;

  constructor(private readonly apply: (group: Commit[]) => Promise<CommitResult[]>) {}

  add(commit: Commit): Promise<CommitResult> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ commit, resolve, reject });
      if (!this.busy) this.schedule();
    });
  }

  // A turn of the event loop gathers requests from every socket, and keeps a busy writer from starving timers.
  // A lone writer in a loop has nobody to wait for, so it takes one only each millisecond, and a one-shot command none.
  private schedule(): void {
    this.busy = true;
    const now = uptimeMs();
    this.aloneAt ??= now;
    if (this.isSameTick && now - this.aloneAt < 1) process.nextTick(this.sendNext);
    else setImmediate(this.afterTurn);
  }

  private readonly afterTurn = () => {
    if (this.waiting.length === 1) this.aloneAt = uptimeMs();
    return this.sendNext();
  };

  private readonly sendNext = async () => {
    await this.send(this.takeGroup());
    this.busy = false;
    this.isSameTick = true;
    process.nextTick(this.endTick);
    if (this.waiting.length > 0) this.schedule();
  };

  private readonly endTick = () => {
    this.isSameTick = false;
  };

  private takeGroup(): Waiting[] {
    let size = 0;
    let count = 0;
    for (const { commit } of this.waiting) {
      for (const write of commit.writes) size += write.value?.length ?? 0;
      if (++count === limits.transactionWrites || size > limits.pageBytes) break;
    }
    return this.waiting.splice(0, count);
  }

  private async send(group: Waiting[]): Promise<void> {
    try {
      const results = await this.apply(group.map(({ commit }) => commit));
      for (const [at, { resolve }] of group.entries()) resolve(results[at] as CommitResult);
    } catch (error) {
      // One commit that does not fit must not take the others down with it.
      if (group.length > 1 && hasCode(error, "too_large")) for (const one of group) await this.send([one]);
      else for (const { reject } of group) reject(error);
    }
  }
}
