// An upper bound on tokens, for the byte-pair encodings cl100k and o200k, without their megabytes of tables.
// It rests on how they work and not on averages, so no text can exceed it:
// - A token is at least one byte.
// - A space and the letters after it are encoded apart from their neighbours, so a word that is a token costs one.
// - Two single letters never stay side by side if the pair is a token, so at worst singles and pairs alternate.
// - Digits are cut into threes, and every three is a token.
import { commonWords } from "./common-words.js";

/** The pairs of small letters that are not a token in both. Every letter after a space is. */
export const looseLetterPairs: ReadonlySet<string> = new Set(
  `bq fj fz gj gk gq hj jg jv jw jx jy jz kq kx kz lq mz nq oq qf qg qj qk qo qv qy qz rj tj tq uq vq vz wq wv wz
   xg xh xj xk xq xu xv xw yf yj yq yv zg zj zq zr zv`.split(/\s+/),
);

// Only runs with ASCII on both sides, as what else counts as a letter or digit varies with the Unicode version.
const wordOrNumber = /(?: |(?<![a-z\P{ASCII}]))[a-z]+(?![A-Za-z'\P{ASCII}])|(?<![\d\P{ASCII}])\d+(?![\d\P{ASCII}])/gu;

const alternating = (length: number) => Math.floor((2 * length + 1) / 3);

function runBound(run: string): number {
  if (/\d/.test(run)) return Math.ceil(run.length / 3);
  if (run[0] === " " && commonWords.has(run.slice(1))) return 1;
  let tokens = 0;
  let start = 0;
  for (let at = 1; at < run.length; at++) {
    if (!looseLetterPairs.has(run.slice(at - 1, at + 1))) continue;
    // A token may start on this side of the pair and end on the other.
    tokens += alternating(at - start + 1);
    start = at;
  }
  return Math.min(run.length, tokens + alternating(run.length - start));
}

export function tokenBound(text: string): number {
  let tokens = Buffer.byteLength(text);
  for (const run of text.match(wordOrNumber) ?? []) tokens -= run.length - runBound(run);
  return tokens;
}
