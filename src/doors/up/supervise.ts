import { messageOf } from "../../errors.js";
import { backOffMs } from "../../time/back-off.js";
import { pause } from "../worker/store-link.js";

const RESTARTS = { firstMs: 2000, longestMs: 300_000 };

export interface Supervision {
  signal: AbortSignal;
  onCrash(message: string, seconds: number): Promise<void>;
}

/** Runs `part` until the signal aborts, and again after each crash. It calls `progress` to reset the growing delay. */
export async function supervise(part: (progress: () => void) => Promise<unknown>, { signal, onCrash }: Supervision) {
  let crashes = 0;
  const progress = () => {
    crashes = 0;
  };
  while (!signal.aborted) {
    try {
      await part(progress);
    } catch (error) {
      // It may not have handed its task back, which the caller must know.
      if (signal.aborted) throw error;
      const delay = backOffMs(++crashes, RESTARTS);
      await onCrash(messageOf(error), delay / 1000);
      await pause(delay, signal);
    }
  }
}
