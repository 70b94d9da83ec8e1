// Parts of index keys. Each has a fixed width, so that byte order is the order wanted.

const LAST_TIME = 36 ** 10 - 1;
/** Lifts dates before 1970 above zero. */
const EPOCH_SHIFT = 1e14;
const digits = (value: number, width: number) => value.toString(36).padStart(width, "0");
const HALF = 36 ** 5;
/** In halves, as V8 writes small integers several times as fast. */
const tenDigits = (value: number) => digits(Math.floor(value / HALF), 5) + digits((value % HALF) | 0, 5);

export const earliestFirst = (time: number): string => tenDigits(Math.floor(time) + EPOCH_SHIFT);
export const latestFirst = (time: number): string => tenDigits(LAST_TIME - EPOCH_SHIFT - Math.floor(time));
export const timeOfEarliestFirst = (text: string): number => Number.parseInt(text.slice(0, 10), 36) - EPOCH_SHIFT;
export const timeOfLatestFirst = (part: string): number => LAST_TIME - EPOCH_SHIFT - Number.parseInt(part, 36);

export const priorityDigits = { critical: "0", high: "1", normal: "2", low: "3" } as const;

let lastTime = 0;
let lastTimeText = "";
let sequence = 0;

/** Orders by time and, within one millisecond of this process, by call. */
export function arrival(now: number): string {
  if (Math.floor(now) !== lastTime) {
    lastTime = Math.floor(now);
    lastTimeText = earliestFirst(now);
  }
  sequence = (sequence + 1) % 36 ** 6;
  return lastTimeText + digits(sequence, 6);
}
