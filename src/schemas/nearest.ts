import { distance } from "fastest-levenshtein";

// No name is this long, and comparing megabytes would take seconds.
const longestWord = 256;

/** Leaves out what people vary freely: `taskId`, `Task-ID` and `task_id` are one word. */
export const fold = (word: string) => word.toLowerCase().replace(/[\s_-]/g, "");

/** Edit distance in which swapping two neighbouring letters is one slip. */
export function slips(a: string, b: string): number {
  const edits = distance(a, b);
  if (edits !== 2 || a.length !== b.length) return edits;
  let at = 0;
  while (a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] ? 1 : 2;
}

/** The candidate that `word` most likely meant, or undefined when none is near. For suggestions. */
export function nearest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > longestWord) return undefined;
  const typed = fold(word);
  let best: string | undefined;
  let fewest = Number.POSITIVE_INFINITY;
  for (const candidate of candidates) {
    if (candidate === word) return candidate;
    if (candidate.length > longestWord) continue;
    const meant = fold(candidate);
    const [shorter, longer] = typed.length < meant.length ? [typed, meant] : [meant, typed];
    const count = slips(typed, meant);
    const isNear = count <= Math.min(3, longer.length / 3) || (shorter.length >= 3 && longer.startsWith(shorter));
    if (isNear && count < fewest) [best, fewest] = [candidate, count];
  }
  return best;
}

const singular = (word: string) => word.replace(/ies$/, "y").replace(/s$/, "");

/**
 * Whether `word` is all but surely a slip for `name`. Stricter than `nearest`, as it is grounds to refuse:
 * `headline` is not `deadline`, `links` is not `lines`, and `timestamp_ms` is not `timestamp`.
 */
export function isSlipFor(word: string, name: string): boolean {
  if (word.length > longestWord) return false;
  const [typed, meant] = [fold(word), fold(name)];
  if (singular(typed) === singular(meant)) return true;
  if (typed[0] !== meant[0] || typed.startsWith(meant)) return false;
  const count = slips(typed, meant);
  if (meant.length >= 11) return count <= 2;
  // One changed letter turns a short word into another word too easily.
  const isOneChangedLetter = typed.length === meant.length && distance(typed, meant) === 1;
  return count === 1 && (meant.length >= 7 || !isOneChangedLetter);
}

const sameMeaning = [
  "completed complete done finished success succeeded ok",
  "inprogress running started working active ongoing wip",
  "blocked stuck waiting",
  "failed fail failure error errored rejected",
  "pass passed approved accepted ok success",
  "critical urgent blocker",
  "normal medium moderate default",
  "info informational note",
  "high major",
  "low minor",
];

/** `nearest` for the values of an enum, where a writer is as likely to pick another word as to misspell one. */
export function nearestChoice(word: string, choices: string[]): string | undefined {
  if (word.length > longestWord) return undefined;
  const typed = fold(word);
  const synonyms = sameMeaning.map((line) => line.split(" ")).filter((words) => words.includes(typed));
  return (
    choices.find((choice) => fold(choice) === typed) ??
    choices.find((choice) => synonyms.some((words) => words.includes(fold(choice)))) ??
    nearest(word, choices)
  );
}
