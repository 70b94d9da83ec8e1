import type { ReadCount } from "../../storage/backend.js";
import type { Store } from "../../storage/store.js";

/** Counts reads in memory and saves them now and then, so that reading takes no write lock. */
export class ReadCounts {
  private pending = new Map<string, ReadCount>();
  private timer: NodeJS.Timeout | undefined;
  private saving: Promise<void> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly intervalSeconds: number,
  ) {}

  add(agent: string, now: number): void {
    const count = this.pending.get(agent);
    if (count) {
      count.reads++;
      count.lastActive = now;
      return;
    }
    this.pending.set(agent, { agent, reads: 1, lastActive: now });
    this.timer ??= setTimeout(() => this.flush(), this.intervalSeconds * 1000).unref();
  }

  /** Never fails: a store that cannot be written can still be read. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const counts = [...this.pending.values()];
    this.pending.clear();
    if (counts.length > 0) {
      this.saving = this.saving.then(() => this.store.read((backend) => backend.countReads(counts))).catch(() => {});
    }
    return this.saving;
  }
}
