import ranks from "gpt-tokenizer/bpeRanks/cl100k_base";
import { GptEncoding } from "gpt-tokenizer/GptEncoding";

const asText = { disallowedSpecial: new Set<string>() };
/** Counting takes time in the square of a word's length, so a longer run than this is counted in parts. */
const longRun = /\p{L}{256}|\s{256}|[^\s\p{L}\p{N}]{256}/gu;
/** More than joining two parts can add. */
const TOKENS_PER_JOINT = 2;
let encoding: GptEncoding | undefined;

/** No token reaches across the start of a space that follows a word. */
const beforeSpace = /(?<=[^\s\x85])(?= )/;
const MOST_REMEMBERED = { words: 20_000, length: 100 };
const remembered = new Map<string, number>();

/** In cl100k. Fitting a briefing counts the same words many times over, so each one's count is remembered. */
export function countTokens(text: string): number {
  let tokens = 0;
  for (const word of text.split(beforeSpace)) {
    const known = remembered.get(word);
    const count = known ?? countAfresh(word);
    tokens += count;
    if (known !== undefined || word.length > MOST_REMEMBERED.length) continue;
    if (remembered.size >= MOST_REMEMBERED.words) remembered.clear();
    // A copy, because a slice would keep the whole of its text in memory.
    remembered.set(structuredClone(word), count);
  }
  return tokens;
}

/** The tables are built on first use, since the OpenClaw plugin loads all its code at once. */
function countAfresh(text: string): number {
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
