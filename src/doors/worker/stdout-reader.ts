import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { limits } from "../../limits.js";
import { looksLikeRecord, type PrintedRecord, recognizeRecord } from "./recognize-record.js";

export interface StdoutListener {
  text(text: string): void;
  record(record: PrintedRecord): void;
  /** Something that was meant as a record cannot be read. */
  broken(why: string): void;
}

const startsJson = /^\s*(\{|\[\s*(\{|$))/;

/** Splits a command's stdout into records and other text. A record starts a line and may run over several. */
export class StdoutReader {
  private line = "";
  /** The lines of a JSON value that has not closed yet. */
  private open = "";
  private depth = 0;

  constructor(private readonly listener: StdoutListener) {}

  write(chunk: string): void {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      this.readLine(this.line + chunk.slice(start, end + 1));
      this.line = "";
      start = end + 1;
    }
    this.line += chunk.slice(start);
    if (this.line.length + this.open.length > limits.valueBytes) this.end();
  }

  end(): void {
    this.readLine(this.line);
    this.line = "";
    this.close();
  }

  private readLine(raw: string): void {
    // JSON has no raw escape character, so this takes away only a terminal's colours.
    let line = raw.includes("\x1b") ? stripVTControlCharacters(raw) : raw;
    // A stray brace in a log line must not swallow the records after it.
    if (line.startsWith("{") && !this.open.trimStart().startsWith("[")) this.close();
    while (this.open || startsJson.test(line)) {
      const end = this.scan(line);
      this.open += line.slice(0, end);
      if (this.depth > 0) return;
      this.close();
      line = line.slice(end).trimStart();
    }
    this.listener.text(line);
  }

  /** Where the open value closes in this line; its length if it does not. */
  private scan(line: string): number {
    let inString = false;
    for (let at = 0; at < line.length; at++) {
      const character = line[at];
      if (character === '"') inString = !inString;
      else if (inString) at += character === "\\" ? 1 : 0;
      else if (character === "{" || character === "[") this.depth++;
      else if ((character === "}" || character === "]") && --this.depth === 0) return at + 1;
    }
    return line.length;
  }

  private close(): void {
    const text = this.open;
    [this.open, this.depth] = ["", 0];
    if (text === "") return;
    let records: (PrintedRecord | undefined)[] = [];
    try {
      records = [parseUserJson(text.trim(), "It")].flat().map(recognizeRecord);
    } catch (error) {
      if (looksLikeRecord(text)) this.listener.broken(messageOf(error));
    }
    const found = records.filter((record) => record !== undefined);
    if (found.length > 0 && found.length < records.length) this.listener.broken("It is in a list with other things.");
    else if (found.length > 0) for (const record of found) this.listener.record(record);
    else this.listener.text(text.endsWith("\n") ? text : `${text}\n`);
  }
}
