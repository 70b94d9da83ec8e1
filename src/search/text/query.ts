import { stopWords } from "./english.js";
import { eachWord, isSpellable, type Word, wordsOf } from "./words.js";

/** A word, or words that must stand together. */
export interface Term {
  words: string[];
  /** The number of its first word in the query. */
  first: number;
  /** For a plain word, which may be misspelt. */
  spelling?: string | undefined;
}

/** What to look for. Nothing that a caller types is an operator. */
export interface Query {
  terms: Term[];
  match: "any" | "all";
}

const formOf = (word: Word) => (word.isMarked ? (word.twin as string) : word.text);

/** Cuts the words into runs, where `joins` says that the gap between two is inside one. */
function runsOf(text: string, joins: (gap: string, before: Word, after: Word) => boolean) {
  const runs: { words: Word[]; first: number }[] = [];
  let before: Word | undefined;
  for (const [first, word] of wordsOf(text).entries()) {
    if (before && joins(text.slice(before.end, word.at), before, word)) runs.at(-1)?.words.push(word);
    else runs.push({ words: [word], first });
    before = word;
  }
  return runs;
}

function termOf(words: Word[], first: number): Term {
  const [word] = words as [Word];
  const spelling = words.length === 1 && isSpellable(word) ? word.spelling : undefined;
  return { words: words.map(formOf), first, spelling };
}

function distinct(terms: Term[]): Term[] {
  const seen = new Set<string>();
  return terms.filter(({ words }) => seen.size < seen.add(words.join(" ")).size);
}

/** Each run between spaces is a phrase, so `POL-358` does not find a "pol" and a "358" that stand apart. */
export function allOf(text: string): Query {
  const runs = runsOf(text, (gap) => !/\s/.test(gap));
  return { terms: distinct(runs.map(({ words, first }) => termOf(words, first))), match: "all" };
}

const joiner = /^[-_./\\:@=#+]+$/;
/** Prose joins words too, as in "long-running" and "read/write". */
const joinedProse = /^\p{L}+(?:(?:-\p{L}+)+|\/\p{L}+|(?:(?:-{2,}|\.{2,})\p{L}+)+)$/u;
const apostrophe = /['’]/;
const shortForms = /^(?:s|t|d|m|ll|re|ve)$/;

/**
 * A question, in which any telling word will do. An identifier, such as `POL-358` or `src/main.ts`, is one term.
 * `withParts` is for a text that was not written as a question: the words of its identifiers count on their own too.
 */
export function anyOf(text: string, { withParts = false } = {}): Query {
  const isShouted = text === text.toUpperCase();
  const isFiller = ({ spelling, at, end, isMarked }: Word) => {
    if (isMarked) return false;
    if (shortForms.test(spelling) && apostrophe.test(text[at - 1] ?? "")) return true;
    if (/^['’]t\b/i.test(text.slice(end, end + 3))) return true;
    // "IT" and "US" are names.
    return stopWords.has(spelling) && (isShouted || !/^[A-Z]{2,}$/.test(text.slice(at, end)));
  };
  const [telling, fillers]: [Term[], Term[]] = [[], []];
  for (const { words, first } of runsOf(text, (gap, a, b) => joiner.test(gap) && !a.part && !b.part)) {
    const written = text.slice(words[0]?.at, words.at(-1)?.end);
    const isIdentifier = words.length > 1 && (words.some((word) => word.isMarked) || !joinedProse.test(written));
    if (isIdentifier) telling.push(termOf(words, first));
    if (isIdentifier && (!withParts || /\d/.test(written))) continue;
    for (const [at, word] of words.entries()) {
      // The pair before it already holds that character.
      if (word.part !== "end") (isFiller(word) ? fillers : telling).push(termOf([word], first + at));
    }
  }
  return { terms: distinct(telling.length > 0 || withParts ? telling : fillers), match: "any" };
}

/** Identifiers, numbers and names with symbols, for which nothing like them will do. */
export const isExact = ({ words }: Term): boolean => words.length > 1 || /[\d+#.$-]/.test(words[0] as string);

/** Visits where each term starts in a text, in the order that they end, until `visit` gives true. */
export function eachPlace({ terms }: Query, text: string, visit: (term: Term, at: number) => unknown): void {
  const endings = new Set<string | undefined>(terms.map(({ words }) => words.at(-1)));
  const longest = Math.max(...terms.map(({ words }) => words.length));
  const recent: Word[] = [];
  eachWord(text, (word) => {
    if (recent.push(word) > longest) recent.shift();
    if (!endings.has(word.text) && !endings.has(word.twin) && word.pieces.length === 0) return false;
    return terms.some((term) => {
      const start = recent.length - term.words.length;
      const isThere = (form: string, at: number) =>
        recent[start + at]?.text === form || recent[start + at]?.twin === form;
      const isPiece = term.words.length === 1 && word.pieces.includes(term.words[0] as string);
      return (isPiece || term.words.every(isThere)) && visit(term, (recent[start] as Word).at) === true;
    });
  });
}

/** How many of the terms the index would find in these texts. */
export function countHeld(query: Query, texts: string[]): number {
  const held = new Set<Term>();
  for (const text of texts) eachPlace(query, text, (term) => held.add(term).size === query.terms.length);
  return held.size;
}
