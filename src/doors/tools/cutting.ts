import { invalid } from "../../errors.js";
import { stringifyJson } from "../../json/stringify.js";
import { safeSlice } from "../../text/safe-slice.js";

/** About 2,000 tokens of English. */
export const REPLY_CHARACTERS = 8000;

/** The value itself if it is short. Otherwise the start of its text, and the call that gives all of it. */
export function clip(value: unknown, most: number, wholeBy: string): unknown {
  if (value === undefined) return value;
  const text = typeof value === "string" ? value : stringifyJson(value);
  if (text.length <= most) return value;
  return { starts: safeSlice(text, 0, most), characters: text.length, whole: wholeBy };
}

export function clipFields(fields: object, most: number, wholeBy: (name: string) => string): Record<string, unknown> {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, clip(value, most, wholeBy(name))]));
}

/** One part of a long reply, with the call for the next. The parts' first lines join into the whole. */
export function partOf(text: string, offset: number, callFor: (offset: number) => string): string {
  if (offset === 0 && text.length <= REPLY_CHARACTERS) return text;
  if (offset >= text.length) {
    const message = `offset is ${offset}, and the reply has only ${text.length} characters. Start again without it.`;
    throw invalid("The input is not valid", [{ path: "offset", message }]);
  }
  const part = safeSlice(text, offset, offset + REPLY_CHARACTERS);
  const end = offset + part.length;
  return end < text.length ? `${part}\nCut at ${end} of ${text.length} characters. The rest: ${callFor(end)}` : part;
}
