import { type ErrorCode, hasCode, MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { show } from "../../schemas/issues.js";
import type { Snapshot, SnapshotItem } from "../../storage/backend.js";
import { compareKeys } from "../../storage/key-space.js";
import { linesOf, type Pieces } from "../../text/lines.js";
import { type Line, LineProblem, parseLine } from "./export-line.js";
import { usualLine } from "./usual-line.js";

const PAGE = { items: limits.snapshotRows, characters: 4 * 1024 * 1024 };

/** An export as a snapshot. It throws, naming the line, before its end unless the whole file is sound. */
export async function* readExport(pieces: Pieces, subject: string): Snapshot {
  const sequence = new Sequence();
  let page: SnapshotItem[] = [];
  let characters = 0;
  let number = 0;
  let isUnfinished = false;
  try {
    for await (const { lines, isLast } of linesOf(pieces, subject, limits.exportLineCharacters)) {
      for (const text of lines) {
        number++;
        const trimmed = text.trim();
        if (trimmed === "") continue;
        isUnfinished = isLast;
        const line = usualLine(trimmed) ?? parseLine(trimmed);
        isUnfinished = false;
        sequence.add(line);
        if (line.kind === "end") continue;
        characters += text.length;
        if (page.push(line) < PAGE.items && characters < PAGE.characters) continue;
        yield page;
        page = [];
        characters = 0;
      }
    }
  } catch (error) {
    if (hasCode(error, "invalid") || hasCode(error, "too_large")) throw refusal(error.code, error.message);
    if (!(error instanceof LineProblem)) throw error;
    const problem = `${subject}, line ${number}: ${error.message}.`;
    if (sequence.lines === 0) throw refusal("invalid", `${problem} It is not a file that memory-sync export wrote.`);
    throw refusal("invalid", isUnfinished && !sequence.isClosed ? `${problem} The file seems cut off.` : problem);
  }
  if (sequence.lines === 0) throw refusal("invalid", `${subject} is empty.`);
  if (!sequence.isClosed)
    throw refusal("invalid", `${subject} is cut off after line ${number}: it has no closing line.`);
  yield page;
}

const refusal = (code: ErrorCode, problem: string) => new MemorySyncError(code, `${problem} Nothing was imported.`);

const ORDER: Line["kind"][] = ["header", "tally", "counter", "entry", "change", "end"];

const nameOf = (line: Line) => ("key" in line ? line.key : "name" in line ? line.name : "agent" in line && line.agent);

/** Holds lines to a snapshot's order, which also finds a repeated key without remembering them all. */
class Sequence {
  lines = 0;
  private header = { revision: 0, floor: 0 };
  private previous: Line | undefined;

  get isClosed(): boolean {
    return this.previous?.kind === "end";
  }

  add(line: Line): void {
    this.checkPlace(line, this.previous);
    this.previous = line;
    this.lines++;
    const { revision, floor } = this.header;
    if (line.kind === "header") this.header = line;
    else if (line.kind === "counter" && line.value === 0) throw new LineProblem("a count of 0 has no line");
    else if (line.kind === "end" && line.lines !== this.lines) {
      throw new LineProblem(
        `the export had ${line.lines} lines, and this file has ${this.lines}. If you changed that on purpose, correct "lines"`,
      );
    } else if ("key" in line && line.revision > revision) {
      throw new LineProblem(`revision ${line.revision} is past the header's, ${revision}`);
    } else if (line.kind === "change" && line.revision <= floor) {
      throw new LineProblem(`the header says that the log starts after revision ${floor}`);
    }
  }

  private checkPlace(line: Line, previous: Line | undefined): void {
    if (this.isClosed) throw new LineProblem("it follows the closing line");
    if ((line.kind === "header") !== (previous === undefined)) throw new LineProblem("the header comes first, once");
    if (!previous || ORDER.indexOf(line.kind) > ORDER.indexOf(previous.kind)) return;
    if (line.kind !== previous.kind) throw new LineProblem("agents, counters, entries and changes come in that order");
    if (line.kind === "change" && previous.kind === "change") {
      if (line.revision > previous.revision) return;
      throw new LineProblem(`revision ${line.revision} cannot follow ${previous.revision}`);
    }
    const [before, name] = [nameOf(previous) as string, nameOf(line) as string];
    if (name === before) throw new LineProblem(`${show(name)} appears twice`);
    if (compareKeys(before, name) > 0) throw new LineProblem(`${show(name)} sorts before ${show(before)}, above it`);
  }
}
