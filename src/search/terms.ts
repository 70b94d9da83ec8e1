import { MemorySyncError } from "../errors.js";
import { limits } from "../limits.js";
import { indexedText, type Word, wordsOf } from "./words.js";

/** Words that must stand together. With `open`, the last is one character that may start a pair. */
interface Phrase {
  words: string[];
  open: boolean;
}

/** What to look for. Nothing that a caller types is an operator. */
export interface Terms {
  phrases: Phrase[];
  need: "all" | "any";
}

function phraseOf(words: Word[]): Phrase {
  // The pair before it already holds that character, and the text may run on after it.
  const kept = words.at(-1)?.part === "end" ? words.slice(0, -1) : words;
  return { words: kept.map((word) => word.text), open: kept.at(-1)?.part === "alone" };
}

const distinct = (phrases: Phrase[]) => [...new Map(phrases.map((phrase) => [ftsPhrase(phrase), phrase])).values()];

/** Each run between spaces is a phrase, so `POL-358` does not find a "pol" and a "358" that stand apart. */
export function allOf(query: string): Terms {
  const runs = query.split(/\s+/).map((run) => phraseOf([...wordsOf(run)]));
  const phrases = distinct(runs.filter(({ words }) => words.length > 0));
  if (phrases.length > limits.searchWords) {
    const message = `The query has ${phrases.length} words; the limit is ${limits.searchWords}. A result must hold every word, so use a few telling ones.`;
    throw new MemorySyncError("too_large", message);
  }
  return { phrases, need: "all" };
}

const fillers = new Set(
  indexedText(
    `about after all also and any are been before but can could did does each for from has have how into its may more
    must not only other our out over please should some than that the their them then there these they this those use
    was were what when where which while who why will with would you your an as at be by do if in is it no of on or so to we`,
  ).split(" "),
);

/** The first telling words of a text, any of which will do. */
export function anyOf(text: string): Terms {
  const telling = [...wordsOf(text.slice(0, limits.searchCharacters))].filter(
    (word) => word.text.length > 1 && word.part !== "end" && !fillers.has(word.text),
  );
  return { phrases: distinct(telling.map((word) => phraseOf([word]))).slice(0, limits.searchWords), need: "any" };
}

// A word holds no quote.
export const ftsPhrase = ({ words, open }: Phrase): string => `"${words.join(" ")}"${open ? "*" : ""}`;

export const ftsQuery = ({ phrases, need }: Terms): string =>
  phrases.map(ftsPhrase).join(need === "all" ? " AND " : " OR ");

/** What the index would answer for these texts. */
export function occurIn({ phrases, need }: Terms, texts: string[]): boolean {
  const spaced = texts.map((text) => ` ${indexedText(text)} `).join("\n");
  const occurs = ({ words, open }: Phrase) => spaced.includes(` ${words.join(" ")}${open ? "" : " "}`);
  return need === "all" ? phrases.every(occurs) : phrases.some(occurs);
}

/** Where each phrase starts in a text, in the order that they end. */
export function* placesIn({ phrases }: Terms, text: string): Generator<{ at: number; phrase: Phrase }> {
  const longest = Math.max(...phrases.map(({ words }) => words.length));
  const recent: Word[] = [];
  for (const word of wordsOf(text)) {
    if (recent.push(word) > longest) recent.shift();
    for (const phrase of phrases) {
      const { words, open } = phrase;
      const last = words.at(-1) as string;
      if (open ? !word.text.startsWith(last) : word.text !== last) continue;
      const start = recent.length - words.length;
      const isWhole = start >= 0 && words.slice(0, -1).every((part, index) => recent[start + index]?.text === part);
      if (isWhole) yield { at: (recent[start] as Word).at, phrase };
    }
  }
}
