import fc from "fast-check";
import { expect, test } from "vitest";
import { commonWords } from "../../src/briefing/common-words.js";
import { looseLetterPairs, tokenBound } from "../../src/briefing/token-bound.js";
import { anyText, realTokens } from "./samples.js";

test("every word, pair of letters and group of digits that the bound takes for one token is one", () => {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const pairs = [" ", ...letters].flatMap((a) => letters.map((b) => a + b));
  const digits = [1, 2, 3].flatMap((width) =>
    Array.from({ length: 10 ** width }, (_, n) => `${n}`.padStart(width, "0")),
  );
  const tokens = [...[...commonWords].map((word) => ` ${word}`), ...digits];
  expect(tokens.filter((token) => realTokens(token) !== 1)).toEqual([]);
  expect(pairs.filter((pair) => realTokens(pair) !== 1)).toEqual([...looseLetterPairs]);
});

test("no text takes more tokens than its bound", () => {
  const short = anyText.chain((text) => fc.nat(12).map((length) => text.slice(0, length)));
  const texts = fc.array(fc.oneof(anyText, short), { maxLength: 3 }).map((parts) => parts.join("").toWellFormed());
  fc.assert(
    fc.property(texts, (text) => realTokens(text) <= tokenBound(text)),
    { seed: 7, numRuns: 1500 },
  );
});
