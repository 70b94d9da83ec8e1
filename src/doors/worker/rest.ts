// When an agent stops taking tasks for a while. Without that, one outage would use up every queued task's attempts.
import { backOffMs } from "../../time/back-off.js";

const DELAYS = { firstMs: 10_000, longestMs: 15 * 60_000 };
/** A provider may name a time that is days away, and lift its limit sooner. */
const LONGEST_ASKED_MS = 3_600_000;
const ERRORS_BEFORE_REST = 3;

/** Of a rest, and of a task that went wrong. */
export const delayAfter = (failures: number): number =>
  Math.max(DELAYS.firstMs, Math.round(backOffMs(failures, DELAYS)));

export class Rest {
  /** Since the last run that worked. */
  errors = 0;
  rests = 0;
  why = "";
  private began = 0;
  private lengthMs = 0;

  constructor(private readonly onBegin?: (rest: Rest) => void) {}

  get until(): number {
    return this.began + this.lengthMs;
  }

  get leftMs(): number {
    // A clock that is set back must not lengthen it.
    const passed = Date.now() - this.began;
    return passed < 0 ? 0 : Math.max(0, this.lengthMs - passed);
  }

  /** A rest that has begun goes on: this run may have started before the trouble did. */
  worked(): void {
    if (this.leftMs === 0) [this.errors, this.rests] = [0, 0];
  }

  /** It may be the task's fault, so only several in a row begin a rest. */
  failed(why: string): void {
    if (++this.errors >= ERRORS_BEFORE_REST) this.begin(why);
  }

  /** For a rate limit or an outage. Runs that meet the same one share one rest. */
  begin(why: string, askedMs = 0): void {
    const asked = Math.min(askedMs, LONGEST_ASKED_MS);
    if (this.leftMs > asked) return;
    const own = this.leftMs > 0 ? 0 : delayAfter(++this.rests);
    [this.began, this.lengthMs, this.why] = [Date.now(), Math.max(own, asked), why];
    this.onBegin?.(this);
  }
}
