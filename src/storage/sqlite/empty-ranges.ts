import type { Range } from "../backend.js";
import { FIRST_USER_KEY, isUserKey, RESERVED } from "../key-space.js";

/** Each is compared with every reserved key that is written. */
const MOST = 32;

/**
 * Reserved ranges that are known to hold nothing, until another connection commits. Every claim, and every reply to a
 * model, looks into several queues that are nearly always empty.
 */
export class EmptyRanges {
  /** The keys of each are those that begin with its `start`. */
  private ranges: Pick<Range, "start" | "end">[] = [];

  has({ start, end }: Range): boolean {
    return this.ranges.some((range) => range.start === start && range.end === end);
  }

  /** Told of each scan that found nothing. */
  add({ start, end, agent, type, limit }: Range): void {
    const isPrefix =
      start.length > 1 && !isUserKey(start) && start.endsWith(RESERVED) && end === start.slice(0, -1) + FIRST_USER_KEY;
    if (!isPrefix || agent !== undefined || type !== undefined || limit < 1) return;
    if (this.ranges.push({ start, end }) > MOST) this.ranges.shift();
  }

  notePut(key: string): void {
    // The first letter of a key space tells most apart, at a fraction of the cost.
    const letter = key.charCodeAt(1);
    for (let at = this.ranges.length - 1; at >= 0; at--) {
      const { start } = this.ranges[at] as Range;
      if (start.charCodeAt(1) === letter && key.startsWith(start)) this.ranges.splice(at, 1);
    }
  }
}
