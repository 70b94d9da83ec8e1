// Chooses what goes into a budget: the most important lines first, each cut to its share; then what is left
// lengthens the cut ones, in the same order.

import { quote, visibleJson } from "../text/invisible.js";
import { safeSlice } from "../text/safe-slice.js";

/** Text that an agent wrote. It is quoted, and may be cut. */
export interface Excerpt {
  text: string;
  /** It is compact JSON, which needs no further quotes while it is whole. */
  isJson?: boolean;
  /** The part of the budget that it may take before less important lines get theirs. */
  share: number;
}

export interface Line {
  start: string;
  excerpt?: Excerpt;
  /** Lower is more important. */
  rank: number;
  /** What it counts as when it is left out. */
  kind: string;
  /** The call that gives it in full. */
  whole: string;
  /** It makes no sense without this line, which must rank no lower. */
  under?: Line | undefined;
}

export interface Fitted {
  text: string;
  tokens: number;
  isCut: boolean;
}

/** The tokens in a text, or a bound on them. */
export type Count = (text: string) => number;

/** Text that fits is rarely longer than this for each token, so no more of it is ever counted. */
const CHARACTERS_PER_TOKEN = 8;
/** Less than this says nothing. */
const SHORTEST_EXCERPT = 16;

/** The longest form of a line within `room`, its line break included. */
function within({ start, excerpt, whole }: Line, room: number, count: Count): Fitted | undefined {
  const measured = (text: string, isCut: boolean): Fitted => ({ text, tokens: count(`${text}\n`), isCut });
  const longest = room * CHARACTERS_PER_TOKEN;
  if (start.length > longest) return undefined;
  const { text = "", isJson } = excerpt ?? {};
  if (text.length <= longest) {
    const uncut = measured(excerpt ? `${start} ${isJson ? visibleJson(text) : quote(text)}` : start, false);
    if (uncut.tokens <= room) return uncut;
  }
  const cutTo = (length: number) =>
    measured(`${start} ${quote(safeSlice(text, 0, length))} (cut; all of it: ${whole})`, true);
  let [low, high] = [SHORTEST_EXCERPT + 1, Math.min(text.length - 1, longest)];
  if (high < SHORTEST_EXCERPT) return undefined;
  // Once the budget is nearly spent, this is all that it takes to turn a line away.
  let best = cutTo(SHORTEST_EXCERPT);
  if (best.tokens > room) return undefined;
  // Each count is slow, so within 2% of the best is close enough.
  while (high - low >= Math.floor(low / 50)) {
    const length = (low + high) >> 1;
    const cut = cutTo(length);
    if (cut.tokens > room) high = length - 1;
    else [best, low] = [cut, length + 1];
  }
  return best;
}

/** What a line takes beside its excerpt, when that is cut. */
const frameOf = ({ start, whole }: Line, count: Count) => count(`${start} (cut; all of it: ${whole})`.slice(0, 4000));

export function fitLines(lines: readonly Line[], budget: number, count: Count): Map<Line, Fitted> {
  const fitted = new Map<Line, Fitted>();
  let left = budget;
  for (const line of lines.toSorted((a, b) => a.rank - b.rank)) {
    if (line.under && !fitted.has(line.under)) continue;
    const allowed = line.excerpt ? frameOf(line, count) + Math.max(60, line.excerpt.share * budget) : left;
    const form = within(line, Math.min(left, allowed), count);
    if (!form) continue;
    fitted.set(line, form);
    left -= form.tokens;
  }
  for (const [line, form] of fitted) {
    const longer = form.isCut && left > 0 ? within(line, form.tokens + left, count) : undefined;
    if (!longer) continue;
    fitted.set(line, longer);
    left -= longer.tokens - form.tokens;
  }
  return fitted;
}
