import { stripVTControlCharacters } from "node:util";
import { messageOf } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { limits } from "../../limits.js";
import {
  isBadNews,
  looksLikeBadNews,
  looksLikeRecord,
  looksNamed,
  type PrintedRecord,
  recognizeRecord,
} from "./recognize-record.js";

export interface StdoutListener {
  text(text: string): void;
  record(record: PrintedRecord): void;
  /** Something that was meant as a record cannot be read. */
  broken(why: string): void;
  /** Bare JSON that looks like a record was taken as text. */
  quoted(): void;
}

const startsJson = /^\s*(\{|\[\s*(\{|$))/;

const codeFence = /^\s*(`{3,}|~{3,}) ?[\w-]*\s*$/;

/** A line of text longer than this is passed on in pieces. */
const LONG_LINE = 65_536;

/**
 * Splits a command's stdout into records and other text. A record starts a line and may run over several. Once there
 * has been text, bare JSON may be a quotation, so it counts only if it is bad news and nothing follows it but the end
 * of its code fence.
 */
export class StdoutReader {
  private line = "";
  /** The lines of a JSON value that has not closed yet. */
  private open = "";
  private depth = 0;
  /** `line` continues one whose start has been passed on. */
  private isMidLine = false;
  private hasText = false;
  /** A code fence before any text, kept back until it is known whether a record follows. */
  private fence = "";
  private isInFence = false;
  /** Bad news that nothing has followed so far, and the blank lines and fence after it. */
  private lastWord: { text: string; after: string; take(): void } | undefined;

  constructor(private readonly listener: StdoutListener) {}

  write(chunk: string): void {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      this.readLine(this.line + chunk.slice(start, end + 1));
      [this.line, this.isMidLine] = ["", false];
      start = end + 1;
    }
    this.line += chunk.slice(start);
    const { line, open } = this;
    // Looking at a long line copies it, so that is done only once.
    const hasGrownLong = line.length > LONG_LINE && line.length - chunk.length <= LONG_LINE;
    const isLongText = hasGrownLong && !open && !startsJson.test(stripVTControlCharacters(line));
    if (this.isMidLine || isLongText || line.length + open.length > limits.valueBytes) this.flush();
  }

  end(): void {
    this.flush();
    this.listener.text(this.fence + (this.lastWord?.after ?? ""));
    this.lastWord?.take();
  }

  private flush(): void {
    this.readLine(this.line);
    this.isMidLine ||= this.line !== "";
    this.line = "";
    this.close();
  }

  private readLine(raw: string): void {
    // JSON has no raw escape character, so this takes away only a terminal's colours.
    let line = raw.includes("\x1b") ? stripVTControlCharacters(raw) : raw;
    // A stray brace in a log line must not swallow the records after it.
    if (line.startsWith("{") && !this.open.trimStart().startsWith("[")) this.close();
    while (this.open || (!this.isMidLine && startsJson.test(line))) {
      const end = this.scan(line);
      this.open += line.slice(0, end);
      if (this.depth > 0) return;
      this.close();
      line = line.slice(end).trimStart();
    }
    this.text(line);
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
    const { listener } = this;
    const { records, problem } = parse(text);
    const asText = text.endsWith("\n") ? text : `${text}\n`;
    const take = () => {
      if (problem) listener.broken(problem);
      else for (const record of records) listener.record(record);
    };
    if (!problem && records.length === 0) {
      this.text(asText);
      return;
    }
    this.dropLastWord();
    if (this.fence) [this.fence, this.isInFence] = ["", true];
    if (!this.hasText || records.some(({ isNamed }) => isNamed) || (problem && looksNamed(text))) take();
    else if (!(problem ? looksLikeBadNews(text) : records.some(isBadNews))) this.quote(asText);
    else this.lastWord = { text: asText, after: "", take };
  }

  private text(text: string): void {
    const isBlank = text.trim() === "";
    // A model that is told to print only JSON still puts it in a fence.
    const isFence = !this.hasText && !this.fence && codeFence.test(text);
    if (this.lastWord && (isBlank || codeFence.test(text)) && this.lastWord.after.length < LONG_LINE) {
      this.lastWord.after += text;
    } else if (isFence && this.isInFence) this.isInFence = false;
    else if (isFence || (this.fence && isBlank)) this.fence += text;
    else {
      if (!isBlank) this.dropLastWord();
      this.hasText ||= !isBlank;
      this.listener.text(this.fence + text);
      this.fence = "";
    }
  }

  private quote(text: string): void {
    this.listener.quoted();
    this.listener.text(text);
  }

  private dropLastWord(): void {
    if (this.lastWord) this.quote(this.lastWord.text + this.lastWord.after);
    this.lastWord = undefined;
  }
}

/** Neither records nor a problem: it is JSON of some other kind, or only starts like JSON. */
function parse(text: string): { records: PrintedRecord[]; problem?: string | undefined } {
  try {
    const values = [parseUserJson(text.trim(), "It")].flat();
    const records = values.flatMap((value) => recognizeRecord(value) ?? []);
    const isMixed = records.length > 0 && records.length < values.length;
    return { records, problem: isMixed ? "It is in a list with other things." : undefined };
  } catch (error) {
    return { records: [], problem: looksLikeRecord(text) ? messageOf(error) : undefined };
  }
}
