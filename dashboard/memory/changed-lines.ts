import { diffWordsWithSpace, structuredPatch } from "diff";
import { indentJson } from "../parts/json-text.js";

export interface Line {
  /** "⋯" stands for lines that are left out. */
  sign: string;
  text: string;
  /** The line that it became, or came from. */
  counterpart?: string;
}

const LONGEST_COMPARED = 1_000_000;
/** The search for the fewest edits takes time by the square of their number. */
const MOST_EDITS = { lines: 2000, words: 200 };
const CONTEXT = 3;

/** A text's own line breaks end lines too, so that a change to one of its lines is not a change to all. */
const linesOf = (json: string) =>
  indentJson(json)
    .trim()
    .replace(/\\./g, (pair) => (pair === "\\n" ? "\\n\n" : pair))
    .split("\n");

/** The last item of a list gains a comma when another is added, and has not changed. */
const isSameLine = (a = "", b = "") => a === b || a.replace(/,(\n?)$/, "$1") === b.replace(/,(\n?)$/, "$1");

/** Undefined when comparing would hold up the page. */
export function changedLines(before: string, after: string): Line[] | undefined {
  if (Math.max(before.length, after.length) > LONGEST_COMPARED) return undefined;
  const [old, next] = [linesOf(before), linesOf(after)];
  const options = { context: CONTEXT, maxEditLength: MOST_EDITS.lines, comparator: isSameLine };
  const patch = structuredPatch("", "", `${old.join("\n")}\n`, `${next.join("\n")}\n`, "", "", options);
  const hunks = patch?.hunks ?? [replacement(old, next)];
  const lines = hunks.flatMap((hunk) => (hunk.oldStart > 1 ? ["⋯", ...hunk.lines] : hunk.lines));
  return paired(lines.map((line) => ({ sign: line.charAt(0), text: line.slice(1) })));
}

/** All between the first difference and the last, as one change. */
function replacement(old: string[], next: string[]) {
  const shorter = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < shorter && isSameLine(old[head], next[head])) head++;
  while (head + tail < shorter && isSameLine(old.at(-1 - tail), next.at(-1 - tail))) tail++;
  const signed = (sign: string, lines: string[]) => lines.map((line) => sign + line);
  const start = Math.max(0, head - CONTEXT);
  const lines = [
    signed(" ", next.slice(start, head)),
    signed("-", old.slice(head, old.length - tail)),
    signed("+", next.slice(head, next.length - tail)),
    signed(" ", next.slice(next.length - tail).slice(0, CONTEXT)),
  ];
  return { oldStart: start + 1, lines: lines.flat() };
}

/** Each added line takes the place of the earliest removed line just above it that has not been replaced. */
function paired(lines: Line[]): Line[] {
  let removed: Line[] = [];
  for (const line of lines) {
    if (line.sign === "-") removed.push(line);
    else if (line.sign !== "+") removed = [];
    else {
      const old = removed.shift();
      if (old) [old.counterpart, line.counterpart] = [line.text, old.text];
    }
  }
  return lines;
}

/** A line in parts, of which those that its counterpart lacks are changed. One that is mostly new is one part. */
export function changedWords({ text, counterpart }: Line): { text: string; isChanged: boolean }[] {
  const whole = [{ text, isChanged: false }];
  if (counterpart === undefined) return whole;
  const changes = diffWordsWithSpace(counterpart, text, { maxEditLength: MOST_EDITS.words }) ?? [];
  const parts = changes
    .filter(({ removed }) => !removed)
    .map(({ value, added }) => ({ text: value, isChanged: added }));
  const kept = parts.reduce((sum, part) => sum + (part.isChanged ? 0 : part.text.trim().length), 0);
  return kept * 4 > text.trim().length ? parts : whole;
}
