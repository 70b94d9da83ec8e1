import type { Document } from "../document.js";
import type { View } from "../postings/view.js";
import { stopWords } from "../text/english.js";
import { wordsOf } from "../text/words.js";
import { coverageOf } from "./by-words.js";
import type { Collection } from "./collection.js";
import { bestFirst, type Candidate } from "./shortlist.js";

const EXAMPLES = 5;
/** With this few matches there is nothing to bring forward. */
const FEW_MATCHES = 10;
const EXAMPLE_CHARACTERS = 2000;
const WORDS = { considered: 40, used: 20 };
/** Of the learnt words together, beside the query's own. */
const WEIGHT = 1.5;
/** Enough matches to tell how rare a word is. */
const SAMPLE = 2000;
/** A word that occurs more often than this costs more to read than it tells. */
const TOO_COMMON = 100_000;

/** The best matches, from which the rest of the topic's words are learnt. None where nothing sets them apart. */
export function examplesAmong(ranked: Candidate[], terms: number): Candidate[] {
  if (terms < 2 || ranked.length <= FEW_MATCHES) return [];
  return ranked.slice(0, EXAMPLES).filter(({ score }) => score > (ranked[EXAMPLES] as Candidate).score);
}

/** Relevance feedback: raises the candidates that share words with the best ones. It adds no candidate. */
export function withFeedback(
  collection: Collection,
  ranked: Candidate[],
  examples: { score: number; found: Document }[],
  terms: number,
): Candidate[] {
  const shares = new Map<string, number>();
  for (const { score, found } of examples) {
    const text = `${found.title}\n${found.body.slice(0, EXAMPLE_CHARACTERS)}`;
    const words = wordsOf(text).filter(({ spelling }) => spelling.length > 1 && !stopWords.has(spelling));
    const share = (score / (ranked[0] as Candidate).score) ** 3 / words.length;
    for (const { text } of words) shares.set(text, (shares.get(text) ?? 0) + share);
  }
  const learnt = [...shares]
    .sort((a, b) => b[1] - a[1])
    .slice(0, WORDS.considered)
    .filter(([word]) => collection.costOf(word) <= TOO_COMMON)
    .map(([word, share]) => {
      const occurrences = collection.occurrencesOf([word], SAMPLE);
      return { word, ...occurrences, weight: share * occurrences.rarity };
    })
    .filter(({ count }) => count > 1)
    .sort((a, b) => b.weight - a.weight)
    .slice(0, WORDS.used);
  const scale = (WEIGHT * terms) / learnt.reduce((sum, { weight }) => sum + weight, 0);

  const byView = new Map<View, Candidate[]>(collection.views.map((view) => [view, []]));
  for (const candidate of ranked) byView.get(candidate.view)?.push(candidate);
  for (const [number, [view, candidates]] of [...byView].entries()) {
    if (candidates.length === 0) continue;
    for (const { word, matches, weight, rarity } of learnt) {
      const postings = matches[number]?.postings ?? view.postingsOf([word]);
      for (const candidate of candidates) {
        const frequency = view.frequencyIn(candidate.document, postings);
        if (frequency === 0) continue;
        const worth = collection.worthOf(frequency, view.lengthOf(candidate.document));
        candidate.score += scale * weight * rarity * worth * coverageOf(candidate.held, terms);
      }
    }
  }
  return ranked.sort(bestFirst);
}
