import { setTimeout as sleep } from "node:timers/promises";

const LOOK_MS = 1000;
/** For what no write announces: a lease that is due, an hour that has passed. */
const STEP_MS = 5000;
const SHORTEST_GAP_MS = 100;

/**
 * Calls `step`, one call at a time, when the store's revision has moved. Asking for the revision costs the same
 * however much is written, which following the change feed would not, and a token sees it move for anyone's mail.
 */
export class StorePoller {
  private readonly stopping = new AbortController();
  readonly signal: AbortSignal = this.stopping.signal;
  private hurried = new AbortController();
  private running: Promise<void> | undefined;

  constructor(
    private readonly revision: () => Promise<number>,
    private readonly step: () => Promise<void>,
  ) {}

  start(): void {
    this.running ??= this.loop();
  }

  /** Something has happened in this process, so the next step need not wait. */
  stepSoon(): void {
    this.hurried.abort();
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.stepSoon();
    await this.running;
  }

  private async loop(): Promise<void> {
    let seen: number | undefined;
    let due = 0;
    while (!this.signal.aborted) {
      const isHurried = this.hurried.signal.aborted;
      this.hurried = new AbortController();
      // The step reports a store that cannot be reached.
      const revision = await this.revision().catch(() => seen);
      if (isHurried || revision !== seen || performance.now() >= due) {
        seen = revision;
        await this.step();
        due = performance.now() + STEP_MS;
      }
      await sleep(SHORTEST_GAP_MS);
      await sleep(LOOK_MS - SHORTEST_GAP_MS, undefined, { signal: this.hurried.signal }).catch(() => {});
    }
  }
}
