import { eachPlace, type Query } from "./query.js";

const LENGTH = 200;
const LEAD = 50;
const MOST_PLACES = 50;

/** One line from the part of a text that holds the most of the terms, or from its start if it holds none. */
export function snippetOf(text: string, query: Query): string {
  if (text.length <= LENGTH) return oneLine(text);
  let start = Math.min(Math.max(0, bestPlace(text, query) - LEAD), text.length - LENGTH);
  let end = start + LENGTH;
  // Cut between words where there is a space nearby.
  if (start > 0) start += text.slice(start, start + 20).search(/\s/) + 1;
  const cutWord = end < text.length ? /\s\S*$/.exec(text.slice(end - 20, end)) : null;
  if (cutWord) end -= cutWord[0].length;
  return `${start > 0 ? "..." : ""}${oneLine(text.slice(start, end))}${end < text.length ? "..." : ""}`;
}

export const titleOf = (text: string): string =>
  text.length > LENGTH ? `${oneLine(text.slice(0, LENGTH))}...` : oneLine(text);

/** Also drops the half of a character that a cut left behind. */
const oneLine = (text: string) => text.replace(/[\s\p{Cc}\p{Cs}]+/gu, " ").trim();

function bestPlace(text: string, query: Query): number {
  const near: { at: number; term: object }[] = [];
  let best = { at: 0, terms: 0 };
  let seen = 0;
  eachPlace(query, text, (term, at) => {
    near.push({ at, term });
    while (at - (near[0]?.at ?? 0) > LENGTH - LEAD - 30) near.shift();
    const terms = new Set(near.map((place) => place.term)).size;
    if (terms > best.terms) best = { at: near[0]?.at ?? 0, terms };
    return terms === query.terms.length || ++seen >= MOST_PLACES;
  });
  return best.at;
}
