import type { Spellings } from "../spellings.js";
import { stemOf } from "../text/english.js";
import type { Term } from "../text/query.js";
import type { FoundTerm } from "./by-words.js";
import type { Collection } from "./collection.js";

/** A query with more unknown words than this is in another language, and not misspelt. */
const MOST_CORRECTED = 5;
/** Enough matches to tell which of two spellings is the commoner. */
const SAMPLE = 200;

export interface Correcting {
  spellings: Spellings;
  /** All that the caller may see: a word that only a filter hides is not misspelt. */
  everything(): Collection;
}

/** Where each term occurs. A word that is nowhere is replaced by its nearest spelling that is somewhere. */
export function findTerms(collection: Collection, terms: Term[], most: number | undefined, correcting?: Correcting) {
  const found = terms.map((term): FoundTerm => ({ ...term, ...collection.occurrencesOf(term.words, most) }));
  const corrected: [typed: string, used: string][] = [];
  const unknown = found.filter(({ count, spelling }) => count === 0 && spelling !== undefined);
  for (const term of correcting ? unknown.slice(0, MOST_CORRECTED) : []) {
    const { spellings, everything } = correcting as Correcting;
    if (everything().occurrencesOf(term.words, 1).count > 0) continue;
    const used = nearestIn(collection, spellings.near(term.spelling as string));
    if (used === undefined || found.some(({ words }) => words.join(" ") === stemOf(used))) continue;
    const words = [stemOf(used)];
    Object.assign(term, { words, ...collection.occurrencesOf(words, most) });
    corrected.push([term.spelling as string, used]);
  }
  return { terms: found, corrected };
}

function nearestIn(collection: Collection, groups: string[][]): string | undefined {
  for (const group of groups) {
    const counted = group.map((word) => ({ word, count: collection.occurrencesOf([stemOf(word)], SAMPLE).count }));
    const [commonest] = counted.sort((a, b) => b.count - a.count);
    if (commonest?.count) return commonest.word;
  }
  return undefined;
}
