import type { Entry } from "../../storage/backend.js";
import type { Document } from "../document.js";
import { eachWord, isSpellable } from "../text/words.js";
import { Numbering } from "./numbering.js";

/**
 * A segment indexes some documents, and never changes. Their words are numbered as one long text, and each term has
 * the sorted list of its *postings*: a word's number, with its kind in the two lowest bits.
 */
export interface Segment extends Columns {
  /** Sorted hashes. The postings of term `n` end at `ends[n]`. */
  terms: Float64Array;
  ends: Uint32Array;
  postings: Uint32Array;
}

/** A value for each document, in order of id. */
export interface Columns {
  /** The number of its first word. One more at the end closes the last document. */
  starts: Uint32Array;
  ids: Float64Array;
  revisions: Float64Array;
  /** -1 for none. */
  confidences: Float32Array;
  expiries: Float64Array;
}

export const KIND_BITS = 2;
export const KIND_MASK = 3;
export const IN_BODY = 0;
export const IN_TITLE = 1;
/** "env" where `.env` is written, or `.env` in "process.env". */
export const IN_PASSING = 2;
/** "user" in `getUser`. It is no part of a phrase. */
export const IN_NAME = 3;

/** 53 bits, which a double holds exactly. Among ten million terms, a query's word is mistaken once in a billion. */
export function hashOf(text: string): number {
  let [high, low] = [0x2f1d3c5b, 0x6a4e9d27];
  for (let at = 0; at < text.length; at++) {
    const unit = text.charCodeAt(at);
    high = Math.imul(high ^ unit, 0x9e3779b1);
    high ^= high >>> 15;
    low = Math.imul(low + unit, 0x85ebca6b) ^ high;
    low ^= low >>> 13;
  }
  return (Math.imul(high ^ (low >>> 16), 0xc2b2ae35) >>> 11) * 2 ** 32 + (low >>> 0);
}

/** No word starts with a space. */
export const facetTerm = (facet: string): string => ` ${facet}`;

export interface Indexed {
  id: number;
  entry: Pick<Entry, "revision" | "expiresAt">;
  document: Document;
}

/** Also gives the spellings in it that a misspelt word may be put right to, which are never private ones. */
export function buildSegment(documents: Indexed[]): { segment: Segment; spellings: string[] } {
  const [terms, spelt] = [new Numbering(), new Numbering()];
  const spellings: string[] = [];
  /** Pairs of a term's number and a posting. */
  const posted: number[] = [];
  const starts = new Uint32Array(documents.length + 1);
  let position = 0;
  const post = (hash: number, kind: number) => posted.push(terms.numberOf(hash), (position << KIND_BITS) | kind);
  for (const [at, { document }] of documents.entries()) {
    for (const facet of document.facets) post(hashOf(facetTerm(facet)), IN_BODY);
    for (const kind of [IN_TITLE, IN_BODY]) {
      eachWord(kind === IN_TITLE ? document.title : document.body, (word) => {
        const hash = hashOf(word.text);
        post(hash, word.isMarked ? IN_PASSING : kind);
        if (word.twin !== undefined) post(hashOf(word.twin), word.isMarked || word.part ? kind : IN_PASSING);
        for (const piece of word.pieces) if (piece !== word.text) post(hashOf(piece), IN_NAME);
        position++;
        if (document.isPrivate || word.isMarked) return;
        const isNew = spelt.isNew(word.spelling === word.text ? hash : hashOf(word.spelling));
        if (isNew && isSpellable(word)) spellings.push(word.spelling);
      });
      // A gap, which no phrase crosses.
      position++;
    }
    starts[at + 1] = position;
  }
  const columns: Columns = {
    starts,
    ids: Float64Array.from(documents, ({ id }) => id),
    revisions: Float64Array.from(documents, ({ entry }) => entry.revision),
    confidences: Float32Array.from(documents, ({ document }) => document.confidence ?? -1),
    expiries: Float64Array.from(documents, ({ entry }) => entry.expiresAt ?? Number.POSITIVE_INFINITY),
  };
  return { segment: { ...byTerm(terms, posted), ...columns }, spellings };
}

/** A counting sort, which keeps each term's postings in order. */
function byTerm(numbering: Numbering, posted: number[]): Omit<Segment, keyof Columns> {
  const terms = new Float64Array(numbering.hashes).sort();
  const next = new Uint32Array(terms.length);
  for (let at = 0; at < posted.length; at += 2) (next[posted[at] as number] as number)++;
  const ends = new Uint32Array(terms.length);
  for (let term = 0, end = 0; term < terms.length; term++) {
    const number = numbering.numberOf(terms[term] as number);
    const count = next[number] as number;
    next[number] = end;
    end += count;
    ends[term] = end;
  }
  const postings = new Uint32Array(posted.length / 2);
  for (let at = 0; at < posted.length; at += 2) {
    postings[(next[posted[at] as number] as number)++] = posted[at + 1] as number;
  }
  return { terms, ends, postings };
}

/** The first index from `from` on whose value is at least `value`. Quick when that is near. */
export function seek(sorted: Uint32Array | Float64Array, value: number, from = 0): number {
  let [low, step] = [from, 1];
  while (low + step <= sorted.length && (sorted[low + step - 1] as number) < value) {
    low += step;
    step *= 2;
  }
  let high = Math.min(low + step - 1, sorted.length);
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
