import type { Filter } from "../document.js";
import { documentAt } from "./boundaries.js";
import { facetTerm, hashOf, IN_BODY, IN_NAME, IN_PASSING, IN_TITLE, KIND_BITS, KIND_MASK, seek } from "./segment.js";
import type { StoredSegment } from "./stored-segment.js";

/** What one occurrence counts for, by its kind. */
const weights = new Float32Array(KIND_MASK + 1);
weights[IN_BODY] = 1;
weights[IN_TITLE] = 3;
weights[IN_PASSING] = 0.5;
weights[IN_NAME] = 0.25;

/** The documents of a segment that hold a term, by number, and how often each does. */
export interface Matches {
  postings: Uint32Array;
  documents: Uint32Array;
  frequencies: Float32Array;
}

/** Looking up one document in a list costs as much as walking past this many postings. */
const SPARSE = 50;

const NO_NUMBERS = new Uint32Array(0);

/**
 * The documents of a segment that a caller may see and has asked for. All that ranking counts is counted here, so
 * that nothing else, such as other agents' mail, has any effect on it.
 */
export class View {
  /** A 1 for each document that is in it. */
  readonly allowed: Uint8Array = new Uint8Array(0);
  readonly starts: Uint32Array = NO_NUMBERS;
  readonly count: number = 0;
  readonly words: number = 0;
  /** The numbers of its documents, if they are few. */
  private readonly members: number[] | undefined;
  private readonly nextExpiry: number = Number.POSITIVE_INFINITY;

  constructor(
    readonly segment: StoredSegment,
    { facets, minConfidence }: Filter,
    private readonly madeAt: number,
    removed: () => Uint8Array,
  ) {
    const lists: Uint32Array[][] = [];
    for (const choices of facets) {
      lists.push(choices.map((facet) => segment.postingsOf(hashOf(facetTerm(facet)))));
      if (lists.at(-1)?.every(({ length }) => length === 0)) return;
    }
    const starts = segment.array("starts");
    const met = new Uint8Array(starts.length - 1);
    for (const [number, choices] of lists.entries()) {
      for (const postings of choices) markMet(met, starts, postings, number);
    }
    const [gone, expiries] = [removed(), segment.array("expiries")];
    const confidences = minConfidence === undefined ? undefined : segment.array("confidences");
    const least = Math.fround(minConfidence ?? 0);
    let [count, words, nextExpiry] = [0, 0, Number.POSITIVE_INFINITY];
    for (let at = 0; at < met.length; at++) {
      const expiry = expiries[at] as number;
      const isIn = met[at] === lists.length && !gone[at] && expiry > madeAt && (confidences?.[at] ?? 0) >= least;
      met[at] = isIn ? 1 : 0;
      if (!isIn) continue;
      count++;
      words += (starts[at + 1] as number) - (starts[at] as number);
      if (expiry < nextExpiry) nextExpiry = expiry;
    }
    const members: number[] | undefined = 10 * count < met.length ? [] : undefined;
    if (members) for (let at = met.indexOf(1); at >= 0; at = met.indexOf(1, at + 1)) members.push(at);
    Object.assign(this, { members, allowed: met, starts, count, words, nextExpiry });
  }

  holdsAt(now: number): boolean {
    return now >= this.madeAt && now < this.nextExpiry;
  }

  /** Where these words stand together: the postings of the first of them. */
  postingsOf(words: string[]): Uint32Array {
    let found = this.segment.postingsOf(hashOf(words[0] as string));
    for (let at = 1; at < words.length && found.length > 0; at++) {
      found = followedBy(found, this.segment.postingsOf(hashOf(words[at] as string)), at);
    }
    return found;
  }

  /** With `most`, only that many, from the last indexed. */
  matchesOf(words: string[], most = Number.POSITIVE_INFINITY): Matches {
    const postings = this.postingsOf(words);
    const room = Math.min(postings.length, this.count, most);
    const [documents, frequencies] = [new Uint32Array(room), new Float32Array(room)];
    const { members } = this;
    const isQuickerByDocument = members !== undefined && SPARSE * members.length < postings.length;
    const free = isQuickerByDocument
      ? this.fillByDocument(members, postings, documents, frequencies)
      : this.fillByPosting(postings, documents, frequencies);
    return { postings, documents: documents.subarray(free), frequencies: frequencies.subarray(free) };
  }

  frequencyIn(document: number, postings: Uint32Array): number {
    const end = (this.starts[document + 1] as number) << KIND_BITS;
    let frequency = 0;
    let at = seek(postings, (this.starts[document] as number) << KIND_BITS);
    while (at < postings.length && (postings[at] as number) < end) {
      frequency += weights[(postings[at++] as number) & KIND_MASK] as number;
    }
    return frequency;
  }

  lengthOf(document: number): number {
    return (this.starts[document + 1] as number) - (this.starts[document] as number);
  }

  /** The number of the document with this id, if it is in the view. */
  find(id: number): number | undefined {
    const ids = this.segment.array("ids");
    if (id < (ids[0] as number) || id > (ids[ids.length - 1] as number)) return undefined;
    const number = seek(ids, id);
    return ids[number] === id && this.allowed[number] === 1 ? number : undefined;
  }

  /** Both ways fill the lists from their ends, and give how many places are left. */
  private fillByPosting(postings: Uint32Array, documents: Uint32Array, frequencies: Float32Array): number {
    let free = documents.length;
    if (free === 0) return 0;
    const { allowed } = this;
    const boundaries = this.segment.boundaries();
    for (let at = postings.length - 1, last = -1; at >= 0; at--) {
      const posting = postings[at] as number;
      const document = documentAt(boundaries, posting >>> KIND_BITS);
      if (allowed[document] !== 1) continue;
      // One less for a new document, without a branch that could not be predicted.
      free += ((document - last) | (last - document)) >> 31;
      if (free < 0) return 0;
      last = document;
      documents[free] = document;
      frequencies[free] = (frequencies[free] as number) + (weights[posting & KIND_MASK] as number);
    }
    return free;
  }

  private fillByDocument(
    members: number[],
    postings: Uint32Array,
    documents: Uint32Array,
    frequencies: Float32Array,
  ): number {
    let free = documents.length;
    for (let at = members.length - 1; at >= 0 && free > 0; at--) {
      const frequency = this.frequencyIn(members[at] as number, postings);
      if (frequency === 0) continue;
      documents[--free] = members[at] as number;
      frequencies[free] = frequency;
    }
    return free;
  }
}

/** Counts one more list of facets as met, for the documents that have met all before it. */
function markMet(met: Uint8Array, starts: Uint32Array, postings: Uint32Array, before: number): void {
  for (let at = 0, document = 0; at < postings.length; at++) {
    const start = (postings[at] as number) >>> KIND_BITS;
    while (document < met.length && (starts[document] as number) < start) document++;
    if (met[document] === before) met[document] = before + 1;
  }
}

const isWhole = (posting: number) => (posting & KIND_MASK) !== IN_NAME;

function followedBy(firsts: Uint32Array, others: Uint32Array, distance: number): Uint32Array {
  const kept = new Uint32Array(Math.min(firsts.length, others.length));
  let count = 0;
  for (let at = 0, other = 0; at < firsts.length; ) {
    const wanted = ((firsts[at] as number) >>> KIND_BITS) + distance;
    other = seek(others, wanted << KIND_BITS, other);
    if (other === others.length) break;
    const found = (others[other] as number) >>> KIND_BITS;
    if (found === wanted && isWhole(firsts[at] as number) && isWhole(others[other] as number))
      kept[count++] = firsts[at] as number;
    at = seek(firsts, (found - distance) << KIND_BITS, at + 1);
  }
  return kept.subarray(0, count);
}
