import { STOPS } from "./hold.js";

/** Why a run was cut short. */
export interface Stop {
  reason: string;
  spend: boolean;
  /** What its program had printed by then is not its last word. */
  voidsResult?: boolean;
}

export const WORKER_STOPPED: Stop = { reason: "The worker was stopped.", spend: false, voidsResult: true };

const DEFAULT_TIMEOUT = 2 * 3600;
/** A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const timer = (seconds: number, act: () => void) => setTimeout(act, Math.min(seconds * 1000, LONGEST_TIMER_MS));

/** Decides when one run must stop. The first cause counts. */
export class Watchdog {
  private readonly stopping = new AbortController();
  readonly signal: AbortSignal = this.stopping.signal;
  cause: Stop | undefined;
  /** The worker is not reading the program's output, so its silence says nothing. */
  isDeaf = false;
  private readonly timeout: NodeJS.Timeout | undefined;
  private silence: NodeJS.Timeout | undefined;

  /** A task's own timeout is the store's to judge, and takes the place of the default. */
  constructor(seconds: number | undefined, taskHasTimeout: boolean) {
    const limit = seconds ?? (taskHasTimeout ? undefined : DEFAULT_TIMEOUT);
    const reason = `The program was stopped at the worker's timeout of ${limit} s.`;
    if (limit !== undefined) this.timeout = timer(limit, () => this.stop({ ...STOPS.timeout, reason }));
  }

  stop(cause: Stop): void {
    this.cause ??= cause;
    this.stopping.abort();
  }

  /** From now on, this long with no sign of life stops the run. */
  allowSilence(seconds: number): void {
    clearTimeout(this.silence);
    const reason = `The program was stopped after ${seconds} s with no output or report.`;
    this.silence = timer(seconds, () => (this.isDeaf ? this.alive() : this.stop({ reason, spend: true })));
  }

  alive(): void {
    this.silence?.refresh();
  }

  dismiss(): void {
    clearTimeout(this.timeout);
    clearTimeout(this.silence);
    this.silence = undefined;
  }
}
