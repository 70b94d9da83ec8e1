import type { Document } from "../document.js";

/** About 200 tokens of English. Small models are trained on no more. */
const PASSAGE_CHARACTERS = 1000;
/** Of a longer text, only the words are searched. */
const MOST_PASSAGES = 32;
const HEADING_CHARACTERS = 200;

/** The pieces of a document that each get a vector. Each starts with its title. */
export function passagesOf({ title, body }: Pick<Document, "title" | "body">): string[] {
  // Ids and numbers in a name mean nothing to a model.
  const words = title.slice(0, HEADING_CHARACTERS).split(/[\s/_:-]+/);
  const heading = words.filter((word) => /\p{L}/u.test(word) && !/\d/.test(word)).join(" ");
  const text = body.slice(0, PASSAGE_CHARACTERS * MOST_PASSAGES);
  const length = text.length / Math.ceil(text.length / PASSAGE_CHARACTERS);
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const roughEnd = Math.round((pieces.length + 1) * length);
    const end = roughEnd + text.slice(roughEnd, roughEnd + 100).search(/[.;!?\n。]\s?/) + 1;
    pieces.push(text.slice(start, end).trim());
    start = end;
  }
  if (pieces.length === 0) return [heading.toWellFormed() || "-"];
  return pieces.map((piece) => (heading ? `${heading}: ${piece}` : piece || "-").toWellFormed());
}
