import ranks from "gpt-tokenizer/bpeRanks/cl100k_base";
import { GptEncoding } from "gpt-tokenizer/GptEncoding";

const asText = { disallowedSpecial: new Set<string>() };
/** Counting takes time in the square of a word's length, so a longer run than this is counted in parts. */
const longRun = /\p{L}{256}|\s{256}|[^\s\p{L}\p{N}]{256}/gu;
/** More than joining two parts can add. */
const TOKENS_PER_JOINT = 2;
let encoding: GptEncoding | undefined;

/** In cl100k. Its tables are built on first use, since the OpenClaw plugin loads all its code at once. */
export function countTokens(text: string): number {
  if (!encoding) {
    encoding = GptEncoding.getEncodingApi("cl100k_base", () => ranks);
    // It keeps whole words, which can be long, for as long as a server runs.
    encoding.setMergeCacheSize(1000);
  }
  let tokens = 0;
  let from = 0;
  for (const run of text.matchAll(longRun)) {
    const to = run.index + run[0].length;
    tokens += encoding.countTokens(text.slice(from, to), asText) + TOKENS_PER_JOINT;
    from = to;
  }
  return tokens + encoding.countTokens(text.slice(from), asText);
}
