import { hashOf } from "../postings/segment.js";
import type { Matches, View } from "../postings/view.js";

// BM25. Notes are short, and a longer one mostly says more, so length counts for less than the usual 0.75.
const K1 = 1.2;
const B = 0.5;

/** A term's matches in each view, and how rare it is. */
export interface Occurrences {
  matches: (Matches | undefined)[];
  /** How many documents hold it: an estimate, if they were not all read. */
  count: number;
  /** They were all read. */
  isWhole: boolean;
  rarity: number;
}

/** The documents that one search ranks. */
export class Collection {
  readonly size: number;
  private readonly perWord: number;

  constructor(readonly views: View[]) {
    this.size = views.reduce((sum, { count }) => sum + count, 0);
    this.perWord = (K1 * B * this.size) / views.reduce((sum, { words }) => sum + words, 0);
  }

  /** With `most`, it stops at that many of the last indexed, and takes the rest to be like them. */
  occurrencesOf(words: string[], most = Number.POSITIVE_INFINITY): Occurrences {
    const matches: Occurrences["matches"] = [];
    let [found, read] = [0, 0];
    for (let at = this.views.length - 1; at >= 0 && found < most; at--) {
      const view = this.views[at] as View;
      matches[at] = view.matchesOf(words, most - found);
      const { documents } = matches[at] as Matches;
      found += documents.length;
      read += view.count * (found < most ? 1 : 1 - (documents[0] as number) / view.allowed.length);
    }
    const count = found < most ? found : Math.min(this.size, (found * this.size) / read);
    return { matches, count, isWhole: found < most, rarity: Math.log(1 + (this.size - count + 0.5) / (count + 0.5)) };
  }

  /** About how many postings would be read for a word, whether they are in the collection or not. */
  costOf(word: string): number {
    const hash = hashOf(word);
    return this.views.reduce((sum, { segment }) => sum + segment.roughCountOf(hash), 0);
  }

  /** What a term's frequency in a document is worth: less for each repeat, and in a longer text. */
  worthOf(frequency: number, length: number): number {
    return (frequency * (K1 + 1)) / (frequency + K1 * (1 - B) + this.perWord * length);
  }
}
