import { MemorySyncError } from "../../../errors.js";
import { parseUserJson } from "../../../json/parse.js";
import { checkValueSize } from "../../../json/stringify.js";
import type { Json } from "../../../json/value.js";
import type { FieldSchema } from "../../../operations/operation.js";
import { shellWord } from "../../../text/shell-words.js";
import { secondsOf, timeFromNow } from "../../../time/duration.js";
import type { Terminal } from "../terminal.js";
import { readSource } from "./sources.js";
import { isMeantAsJson, isPlainText, namesSource } from "./value-text.js";

export const typesOf = ({ type }: FieldSchema): readonly string[] => (typeof type === "string" ? [type] : (type ?? []));

export function parseDuration(text: string, flag: string): number {
  const seconds = secondsOf(text);
  if (seconds !== undefined) return seconds;
  const message = `${flag} takes seconds, or a duration such as 90s, 30m, 2h or 7d, not ${JSON.stringify(text)}.`;
  throw new MemorySyncError("invalid", message);
}

/** JSON on the line itself, in a file, or on standard input. Where only JSON will do, a file's name needs no `@`. */
export async function jsonFrom(word: string, flag: string, terminal: Terminal): Promise<Json> {
  const { text, subject } =
    /^\s*($|[{[])/.test(word) || isMeantAsJson(word) ? { text: word, subject: flag } : await readSource(word, terminal);
  return parseUserJson(text, subject);
}

/** One word as its field's type. What is not a number stays text, for the operation to refuse in its own words. */
export function fieldValue(word: string, schema: FieldSchema, flag: string, terminal: Terminal): unknown {
  const types = typesOf(schema);
  if (types.includes("null") && word === "null") return null;
  if (schema["x-duration"]) return types.includes("string") ? (secondsOf(word) ?? word) : parseDuration(word, flag);
  if (schema.format === "iso-8601") return timeFromNow(word);
  if (types.includes("string") || (types.length === 0 && schema.enum)) return word;
  if (types.includes("boolean")) return word === "true";
  if (types.includes("number") || types.includes("integer")) {
    if (/^[-+]?\d+$/.test(word) && !Number.isSafeInteger(Number(word))) return BigInt(word);
    return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(word) ? Number(word) : word;
  }
  return types.length > 0 || !isPlainText(word) ? jsonFrom(word, flag, terminal) : word;
}

/** A repeated flag, of which each is one item or a JSON list of them. */
export async function listValue(words: string[], schema: FieldSchema, flag: string, terminal: Terminal) {
  const types = typesOf(schema);
  if (types.includes("null") && `${words}` === "null") return null;
  const item = (schema.items ?? {}) as FieldSchema;
  const items: unknown[] = [];
  for (const word of words) {
    const isList = word.trimStart().startsWith("[") && isMeantAsJson(word);
    if (!isList && item.type === "string" && /^[^\s,]+(,[^\s,]+)+$/.test(word)) {
      const one = shellWord(JSON.stringify([word]));
      throw new MemorySyncError(
        "usage",
        `Repeat ${flag} for each item or, if the commas are part of one, give ${one}.`,
      );
    }
    items.push(isList ? parseUserJson(word, flag) : await fieldValue(word, item, flag, terminal));
  }
  const list = items.flat();
  return list.length === 1 && types.includes("string") ? list[0] : list;
}

/** A value as JSON text, so that `40.0` and the order of fields stay as they were written. */
export async function jsonTextOf(word: string, terminal: Terminal): Promise<string> {
  const asText = (error: unknown) => {
    if (!(error instanceof MemorySyncError) || error.code === "too_large") throw error;
    const shown = word.length > 200 ? "TEXT" : shellWord(word);
    throw new MemorySyncError(
      error.code,
      `${error.message}\nCorrect it or, to store it as text, give --text ${shown}`,
      error.details,
    );
  };
  if (!namesSource(word)) {
    if (!isMeantAsJson(word)) return JSON.stringify(word);
    await jsonFrom(word, "The value", terminal).catch(asText);
    return word;
  }
  const { text, subject } = await readSource(word, terminal).catch((error) =>
    error.code === "usage" ? asText(error) : Promise.reject(error),
  );
  const json = checkValueSize(text.replaceAll("\r\n", "\n"));
  parseUserJson(json, subject);
  return json;
}
