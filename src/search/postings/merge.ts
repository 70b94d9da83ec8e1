import { KIND_BITS, KIND_MASK, type Segment } from "./segment.js";

/** In words. Merging holds the index's lock, and one of this size takes a few tenths of a second. */
const LARGEST = 12_000_000;
/** Anything smaller is as cheap to merge as to look into. */
const SMALLEST = 1000;
const MERGED_AT_ONCE = 4;

export interface Size {
  words: number;
  removedWords: number;
}

/** The neighbours to merge next, from `start` and before `end`. Each word is merged once for each fourfold growth. */
export function nextMerge(sizes: Size[]): { start: number; end: number } | undefined {
  const live = sizes.map(({ words, removedWords }) => words - removedWords);
  for (const [start, { words, removedWords }] of sizes.entries()) {
    const own = live[start] as number;
    let [end, total] = [start + 1, own];
    while (end < live.length && total + (live[end] as number) <= LARGEST) total += live[end++] as number;
    const hasPeers = end > start + 1 && total >= MERGED_AT_ONCE * own;
    if (hasPeers || (end > start + 1 && total <= SMALLEST)) return { start, end };
    if (2 * removedWords > words) return { start, end: start + 1 };
  }
  return undefined;
}

const GONE = -1;

/** One segment of all their documents that are not marked as removed. */
export function mergeSegments(parts: { segment: Segment; removed: Uint8Array }[]): Segment {
  const sum = (sizeOf: (segment: Segment) => number) => parts.reduce((all, { segment }) => all + sizeOf(segment), 0);
  const count = parts.reduce((all, { removed }) => all + removed.reduce((kept, mark) => kept + 1 - mark, 0), 0);
  const columns = {
    starts: new Uint32Array(count + 1),
    ids: new Float64Array(count),
    revisions: new Float64Array(count),
    confidences: new Float32Array(count),
    expiries: new Float64Array(count),
  };

  let [document, position] = [0, 0];
  const cursors = parts.map(({ segment, removed }) => {
    const { starts } = segment;
    const shift = position << KIND_BITS;
    const moves = removed.includes(1) ? new Int32Array(starts.at(-1) as number).fill(GONE) : undefined;
    for (let at = 0; at < removed.length; at++) {
      if (removed[at]) continue;
      for (const name of ["ids", "revisions", "confidences", "expiries"] as const) {
        columns[name][document] = segment[name][at] as number;
      }
      const [start, end] = [starts[at] as number, starts[at + 1] as number];
      if (moves) for (let word = start; word < end; word++) moves[word] = position + word - start;
      position += end - start;
      columns.starts[++document] = position;
    }
    return { terms: segment.terms, ends: segment.ends, postings: segment.postings, shift, moves, term: 0, read: 0 };
  });

  const terms = new Float64Array(sum((segment) => segment.terms.length));
  const ends = new Uint32Array(terms.length);
  const postings = new Uint32Array(sum((segment) => segment.postings.length));
  let [termCount, written] = [0, 0];
  for (;;) {
    let least = Number.POSITIVE_INFINITY;
    for (const { terms, term } of cursors) if (term < terms.length) least = Math.min(least, terms[term] as number);
    if (!Number.isFinite(least)) break;
    const before = written;
    for (const cursor of cursors) {
      if (cursor.term === cursor.terms.length || cursor.terms[cursor.term] !== least) continue;
      const { postings: source, moves, shift } = cursor;
      const end = Math.min(cursor.ends[cursor.term++] as number, source.length);
      for (let at = cursor.read; at < end; at++) {
        const posting = source[at] as number;
        const moved = moves?.[posting >>> KIND_BITS];
        if (moved === undefined) postings[written++] = posting + shift;
        else if (moved !== GONE) postings[written++] = (moved << KIND_BITS) | (posting & KIND_MASK);
      }
      cursor.read = end;
    }
    if (written === before) continue;
    terms[termCount] = least;
    ends[termCount++] = written;
  }
  return {
    ...columns,
    terms: terms.subarray(0, termCount),
    ends: ends.subarray(0, termCount),
    postings: postings.subarray(0, written),
  };
}
