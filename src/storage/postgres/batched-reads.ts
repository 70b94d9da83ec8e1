import { hasCode } from "../../errors.js";
import type { Entry, Page, Range, Read } from "../backend.js";
import { plainArray, textArray } from "./arrays.js";
import type { Database } from "./database.js";
import { isFull, rowLimit } from "./rows.js";

/** With two, the server answers one batch while this process works through the other. */
const MOST_IN_FLIGHT = 2;
const WORTH_HALVING = 32;
const MOST_PER_BATCH = 1000;

interface Asked<Question, Answer> {
  question: Question;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}
type Get = Asked<readonly string[], Read>;
type Scan = Asked<Range, Page>;

type Row = [number, string | null, string, number, string, number, number | null, string | null];

/** Reads that arrive together share a round trip. None joins a query already sent, whose snapshot may be stale. */
export class BatchedReads {
  /** Set by the backend whenever it commits. */
  isWriting = true;
  private readonly gets: Get[] = [];
  private readonly scans: Scan[] = [];
  private inFlight = 0;
  private scheduled = false;

  constructor(
    private readonly database: Database,
    private readonly clockOffset: () => number,
  ) {}

  get(question: readonly string[]): Promise<Read> {
    this.schedule();
    return new Promise((resolve, reject) => this.gets.push({ question, resolve, reject }));
  }

  scan(question: Range): Promise<Page> {
    this.schedule();
    return new Promise((resolve, reject) => this.scans.push({ question, resolve, reject }));
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      while (this.inFlight < MOST_IN_FLIGHT && this.gets.length + this.scans.length > 0) {
        const gets = this.gets.splice(0, Math.min(this.batchSize(), MOST_PER_BATCH));
        this.isWriting = false;
        this.inFlight++;
        void this.answer(gets, this.scans.splice(0, MOST_PER_BATCH)).then(() => {
          this.inFlight--;
          this.schedule();
        });
      }
    });
  }

  /** Sending half at a time overlaps the server's work with ours. Between writes it would also halve each commit. */
  private batchSize(): number {
    const { length } = this.gets;
    return this.inFlight === 0 && !this.isWriting && length >= WORTH_HALVING ? Math.ceil(length / 2) : length;
  }

  private async answer(gets: Get[], scans: Scan[]): Promise<void> {
    try {
      await this.fetch(gets, scans);
    } catch (error) {
      if (hasCode(error, "invalid") && gets.length + scans.length > 1) {
        // One caller's bad argument must not fail the others.
        for (const get of gets) await this.answer([get], []);
        for (const scan of scans) await this.answer([], [scan]);
      } else for (const { reject } of [...gets, ...scans]) reject(error);
    }
  }

  private async fetch(gets: Get[], scans: Scan[]): Promise<void> {
    const places = new Map<string, number>();
    for (const { question } of gets) for (const key of question) if (!places.has(key)) places.set(key, places.size);
    const keys = [...places.keys()];
    const values = [this.clockOffset(), textArray(keys), ...(scans.length > 0 ? scanArguments(scans) : [])];
    const rows = await this.database.call<Row>("read_entries", values);

    const now = (rows[0] as Row)[5];
    const found = new Array<Entry | undefined>(keys.length);
    const pages = scans.map((): Entry[] => []);
    for (let at = 1; at < rows.length; at++) {
      const [asked, scanned, value, revision, agent, time, expiresAt, type] = rows[at] as Row;
      const entry = { key: scanned ?? (keys[asked - 1] as string), value, revision, agent, time, expiresAt, type };
      if (asked > 0) found[asked - 1] = entry;
      else pages[-asked - 1]?.push(entry);
    }
    for (const { question, resolve } of gets) {
      resolve({ entries: question.map((key) => found[places.get(key) as number]), now });
    }
    for (const [index, { question, resolve }] of scans.entries()) {
      const entries = pages[index] as Entry[];
      resolve({ entries, more: isFull(entries, question.limit), now });
    }
  }
}

function scanArguments(scans: Scan[]) {
  const ranges = scans.map(({ question }) => question);
  return [
    textArray(ranges.map(({ start }) => start)),
    textArray(ranges.map(({ end }) => end)),
    plainArray(ranges.map(({ limit }) => rowLimit(limit))),
    plainArray(ranges.map(({ reverse }) => reverse)),
    textArray(ranges.map(({ agent }) => agent)),
    textArray(ranges.map(({ type }) => type)),
    plainArray(ranges.map(({ preview }) => preview)),
  ];
}
