import { backOffMs } from "../../../time/back-off.js";
import type { Repository } from "./repository.js";

/** For causes that git cannot show, such as a check that needs a service which is down. */
const RETRIES = { firstMs: 60_000, longestMs: 1_800_000 };

/** The commits that could not land for no fault of their own, until there is a reason to try them again. */
export class Obstacles {
  private readonly commits = new Set<string | undefined>();
  private seenIn = "";
  private retries = 0;
  private retryAt = 0;

  constructor(private readonly repository: Repository) {}

  /** What a person changes to clear an obstacle. */
  async state(): Promise<string> {
    const { repository } = this;
    return JSON.stringify([await repository.tips(), await repository.checkoutOf(repository.landingBranch)]);
  }

  /** `state` is from before the try, so that a fix made during a long check is noticed. */
  add(commit: string | undefined, state: string): void {
    if (state !== this.seenIn) {
      this.retries = 0;
      this.commits.clear();
    }
    if (this.commits.size === 0) this.retryAt = performance.now() + backOffMs(++this.retries, RETRIES);
    this.seenIn = state;
    this.commits.add(commit);
  }

  stopped(commit: string | undefined): boolean {
    return this.commits.has(commit);
  }

  async remain(): Promise<boolean> {
    if (this.commits.size === 0) return false;
    if (performance.now() > this.retryAt || (await this.state()) !== this.seenIn) this.commits.clear();
    return this.commits.size > 0;
  }
}
