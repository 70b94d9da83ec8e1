import { sleep } from "./sleep.js";

export interface BackOff {
  /** The delay after the first failure. Each further one doubles it. */
  firstMs: number;
  longestMs: number;
}

/** The delay after this many failures in a row, from 1. Up to half is taken off, so that rivals fall out of step. */
export const backOffMs = (failures: number, { firstMs, longestMs }: BackOff): number =>
  Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - Math.random() / 2);

/** Waits out that delay. `signal` ends the wait early and without an error, so check it afterwards. */
export const backOff = (failures: number, delays: BackOff, signal?: AbortSignal): Promise<void> =>
  sleep(backOffMs(failures, delays), undefined, { signal }).catch(() => {});
