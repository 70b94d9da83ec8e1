import ranks from "gpt-tokenizer/bpeRanks/cl100k_base";
import { GptEncoding } from "gpt-tokenizer/GptEncoding";

const asText = { disallowedSpecial: new Set<string>() };
let encoding: GptEncoding | undefined;

/** In cl100k. Its tables are built on first use, since the OpenClaw plugin loads all its code at once. */
export function countTokens(text: string): number {
  if (!encoding) {
    encoding = GptEncoding.getEncodingApi("cl100k_base", () => ranks);
    // It keeps whole words, which can be long, for as long as a server runs.
    encoding.setMergeCacheSize(1000);
  }
  return encoding.countTokens(text, asText);
}
