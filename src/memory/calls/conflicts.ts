import { limits } from "../../limits.js";
import { backOff } from "../../time/back-off.js";
import type { KeyQueue } from "./key-queue.js";

/** One call's way through write conflicts: it queues behind this process's other writers, and then backs off. */
export class Conflicts {
  private count = 0;
  private deadline = 0;
  private leaveQueue: (() => void) | undefined;

  constructor(private readonly queue: KeyQueue) {}

  /** Resolves to true when it is time to try again, and to false when the call has tried for too long. */
  async waitAfter(key: string): Promise<boolean> {
    this.leaveQueue ??= await this.queue.take(key);
    this.deadline ||= performance.now() + limits.lockWaitMs;
    if (performance.now() > this.deadline) return false;
    if (++this.count > 2) await backOff(this.count - 2, { firstMs: 3, longestMs: 20 });
    return true;
  }

  end(): void {
    this.leaveQueue?.();
  }
}
