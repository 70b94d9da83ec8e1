import { KIND_BITS, seek } from "../postings/segment.js";
import type { Matches, View } from "../postings/view.js";
import type { Query, Term } from "../text/query.js";
import type { Collection, Occurrences } from "./collection.js";
import { type Candidate, candidateOf, Shortlist } from "./shortlist.js";

export type FoundTerm = Term & Occurrences;

/** What two neighbours in the query add, as a share of the commoner one, where they stand as they do in the query. */
const TOGETHER = 0.5;
/** And where they are only within a few words of each other. */
const NEARBY = TOGETHER / 2;
const FEW_WORDS = 8;
/** Beside the query's rarest word, one this much commoner adds too little by nearness to be worth the time. */
const NEGLIGIBLE = 0.15;

/** Holding more of the terms counts for something beyond their own scores. */
export const coverageOf = (held: number, terms: number): number => (held / terms) ** 0.3;

/** For one segment at a time. Only what was touched is cleared, so a rare word costs little in a large one. */
let sheet = { scores: new Float32Array(0), held: new Uint16Array(0), touched: new Uint32Array(0) };

/** Scores every document that holds a term by BM25 and nearness, and gives the best. Each term occurs somewhere. */
export function rankByWords(
  collection: Collection,
  terms: FoundTerm[],
  match: Query["match"],
  size: number,
): Candidate[] {
  const shortlist = new Shortlist(size);
  const coverage = Float64Array.from({ length: terms.length + 1 }, (_, held) => coverageOf(held, terms.length));
  const needed = match === "all" ? terms.length : 1;
  const negligible = NEGLIGIBLE * Math.max(...terms.map(({ rarity }) => rarity));
  // The newest first, since they win ties.
  for (const [number, view] of [...collection.views.entries()].reverse()) {
    const { length } = view.allowed;
    if (sheet.scores.length < length) {
      sheet = { scores: new Float32Array(length), held: new Uint16Array(length), touched: new Uint32Array(length) };
    }
    // An error midway must not leave its marks for the next search.
    const { scores, held, touched } = sheet;
    const clean = sheet;
    sheet = { ...clean, scores: new Float32Array(0) };
    let count = 0;
    for (const [at, term] of terms.entries()) {
      const matches = term.matches[number];
      if (!matches?.documents.length) continue;
      count = addTerm(clean, count, collection, view, matches, term.rarity);
      const before = terms[at - 1];
      const earlier = before?.matches[number];
      if (!before || !earlier || Math.min(before.rarity, term.rarity) < negligible) continue;
      addNearness(scores, view, { ...before, ...earlier }, { ...term, ...matches });
    }
    while (count > 0) {
      const document = touched[--count] as number;
      const holds = held[document] as number;
      const score = (scores[document] as number) * (coverage[holds] as number);
      if (score >= shortlist.floor && holds >= needed) shortlist.offer(candidateOf(view, document, score, holds));
      scores[document] = 0;
      held[document] = 0;
    }
    sheet = clean;
  }
  return shortlist.best();
}

/** Whether it holds that many terms. In haste its own count misses those whose matches were not all read. */
export function holds({ view, document, held }: Candidate, { views }: Collection, terms: FoundTerm[], least: number) {
  const number = views.indexOf(view);
  let count = held;
  for (const { words, matches, isWhole } of terms) {
    if (count >= least) break;
    const read = matches[number];
    if (isWhole || document >= (read?.documents[0] ?? Infinity)) continue;
    if (view.frequencyIn(document, read?.postings ?? view.postingsOf(words)) > 0) count++;
  }
  return count >= least;
}

/** Gives the new number of touched documents. */
function addTerm(
  { scores, held, touched }: typeof sheet,
  alreadyTouched: number,
  collection: Collection,
  view: View,
  { documents, frequencies }: Matches,
  rarity: number,
): number {
  let count = alreadyTouched;
  for (let at = 0; at < documents.length; at++) {
    const document = documents[at] as number;
    const worth = collection.worthOf(frequencies[at] as number, view.lengthOf(document));
    scores[document] = (scores[document] as number) + rarity * worth;
    if (held[document] === 0) touched[count++] = document;
    held[document] = (held[document] as number) + 1;
  }
  return count;
}

type Neighbour = Term & Matches & { rarity: number };

function addNearness(scores: Float32Array, { starts }: View, left: Neighbour, right: Neighbour): void {
  const weight = Math.min(left.rarity, right.rarity);
  const inQuery = right.first - left.first;
  const [leftDocuments, rightDocuments, lefts, rights] = [
    left.documents,
    right.documents,
    left.postings,
    right.postings,
  ];
  let [a, b, leftAt, rightAt] = [0, 0, 0, 0];
  while (a < leftDocuments.length && b < rightDocuments.length) {
    const document = leftDocuments[a] as number;
    const other = rightDocuments[b] as number;
    if (document < other) a = seek(leftDocuments, other, a + 1);
    else if (other < document) b = seek(rightDocuments, document, b + 1);
    else {
      const start = (starts[document] as number) << KIND_BITS;
      const end = (starts[document + 1] as number) << KIND_BITS;
      leftAt = seek(lefts, start, leftAt);
      rightAt = seek(rights, start, rightAt);
      let best = 0;
      while (leftAt < lefts.length && rightAt < rights.length && best < TOGETHER) {
        const first = lefts[leftAt] as number;
        const second = rights[rightAt] as number;
        if (first >= end || second >= end) break;
        const distance = (second >>> KIND_BITS) - (first >>> KIND_BITS);
        if (distance > 0 && distance <= inQuery && distance <= FEW_WORDS) best = TOGETHER;
        else if (Math.abs(distance) <= FEW_WORDS) best = NEARBY;
        if (distance > 0) leftAt++;
        else rightAt++;
      }
      scores[document] = (scores[document] as number) + weight * best;
      a++;
      b++;
    }
  }
}
