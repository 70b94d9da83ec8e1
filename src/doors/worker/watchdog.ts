import { GRACE_MS } from "./command.js";
import { STOPS } from "./hold.js";

/** Why a run was cut short. */
export interface Stop {
  reason: string;
  spend: boolean;
  /** What its program had printed by then is not its last word. */
  voidsResult?: boolean;
  /** How long its program may take to end, if less than usual. */
  graceMs?: number;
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
  private timeout: NodeJS.Timeout | undefined;
  private readonly taskTimeout: NodeJS.Timeout | undefined;
  private silence: NodeJS.Timeout | undefined;

  /** A task's own timeout takes the place of the default. */
  constructor(seconds: number | undefined, taskTimeout: number | null) {
    const limit = seconds ?? (taskTimeout === null ? DEFAULT_TIMEOUT : undefined);
    const reason = `The program was stopped at the worker's timeout of ${limit} s.`;
    if (limit !== undefined) this.timeout = timer(limit, () => this.stop({ ...STOPS.timeout, reason }));
    // At the timeout itself a waiting rival takes the task over, before this run has saved its work or reported.
    if (taskTimeout === null) return;
    const margin = Math.min(taskTimeout / 20, (2 * GRACE_MS) / 1000);
    // Half is the program's, to end in, and half is for the report.
    this.taskTimeout = timer(taskTimeout - margin, () => this.stop({ ...STOPS.timeout, graceMs: margin * 500 }));
  }

  /** The task's timeout was edited, or paused by a question. The store says when it has passed. */
  forgetTaskTimeout(): void {
    clearTimeout(this.taskTimeout);
  }

  stop(cause: Stop): void {
    this.cause ??= cause;
    this.stopping.abort();
  }

  /** From now on, this long with no sign of life stops the run. */
  allowSilence(seconds: number | undefined): void {
    clearTimeout(this.silence);
    this.silence = undefined;
    if (seconds === undefined) return;
    const reason = `The program was stopped after ${seconds} s with no output or report.`;
    this.silence = timer(seconds, () => (this.isDeaf ? this.alive() : this.stop({ reason, spend: true })));
  }

  /** Gives the program a moment to end by itself. */
  stopIn(seconds: number, cause: Stop): void {
    clearTimeout(this.timeout);
    this.timeout = timer(seconds, () => this.stop(cause));
  }

  alive(): void {
    this.silence?.refresh();
  }

  dismiss(): void {
    clearTimeout(this.timeout);
    this.forgetTaskTimeout();
    this.allowSilence(undefined);
  }
}
