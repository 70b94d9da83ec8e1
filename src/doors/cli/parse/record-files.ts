import { visit } from "jsonc-parser";
import { MemorySyncError } from "../../../errors.js";
import { parseUserJson } from "../../../json/parse.js";
import type { Json } from "../../../json/value.js";
import { limits } from "../../../limits.js";
import { linesOf } from "../../../text/lines.js";
import type { Terminal } from "../terminal.js";
import { bytesOf, nameOfSource } from "./sources.js";
import { isJson } from "./value-text.js";

export interface RecordInFile {
  /** Where it starts. */
  line: number;
  /** Throws for broken JSON, which is that record's problem and need not end the reading. */
  parse(): Json;
}

/** The records of a file: JSON Lines, read a line at a time; or one JSON document, which may be a list of them. */
export async function* recordsIn(word: string, terminal: Terminal): AsyncGenerator<RecordInFile> {
  const file = word.replace(/^@/, "");
  const subject = nameOfSource(file);
  const document: string[] = [];
  let isLines: boolean | undefined;
  let [line, size] = [0, 0];
  for await (const { lines } of linesOf(bytesOf(file, terminal), subject, limits.transactionBytes)) {
    for (const text of lines) {
      line++;
      const isBlank = text.trim() === "";
      if (!isBlank) isLines ??= startsJsonLines(text.trim(), file);
      if (isLines) {
        if (!isBlank) yield { line, parse: () => parseUserJson(text, "The line") };
        continue;
      }
      size += text.length + 1;
      if (size > limits.transactionBytes) {
        throw new MemorySyncError(
          "too_large",
          `${subject} is over 64 MiB. Write it as JSON Lines, which may be any size.`,
        );
      }
      document.push(text);
    }
  }
  if (isLines === undefined) throw new MemorySyncError("invalid", `${subject} is empty, so there is nothing to check.`);
  if (!isLines) yield* recordsOfDocument(document.join("\n"));
}

/** The file's name counts only when its first record is broken. */
function startsJsonLines(line: string, file: string): boolean {
  if (line.startsWith("[") || line === "{") return false;
  return isJson(line) || /\.(jsonl|ndjson)$/i.test(file);
}

function recordsOfDocument(text: string): RecordInFile[] {
  let value: Json;
  try {
    value = parseUserJson(text, "The file");
  } catch (error) {
    const parse = () => {
      throw error;
    };
    return [{ line: Number(/\(line (\d+)/.exec(String(error))?.[1] ?? 1), parse }];
  }
  const records = Array.isArray(value) ? value : [value];
  const starts: number[] = [];
  const note = (line: number, path: () => unknown[]) => {
    if (path().length === (records === value ? 1 : 0)) starts.push(line + 1);
  };
  const begin = (_offset: number, _length: number, line: number, _column: number, path: () => unknown[]) =>
    note(line, path);
  visit(text, { onObjectBegin: begin, onArrayBegin: begin, onLiteralValue: (_value, ...place) => begin(...place) });
  return records.map((record, at) => ({ line: starts[at] ?? 1, parse: () => record }));
}
