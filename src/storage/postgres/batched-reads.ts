import { hasCode } from "../../errors.js";
import type { Entry, Page, Picked, PickRequest, Range, Read } from "../backend.js";
import { plainArray, textArray } from "./arrays.js";
import type { Database } from "./database.js";
import type { RestoreGuard } from "./restore-guard.js";
import { isFull, rowLimit } from "./rows.js";
import type { ServerClock } from "./server-clock.js";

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
type Pick = Asked<PickRequest, Picked>;

type Row = [number, string | null, string, number, string, number, number | null, string | null];

/** Reads that arrive together share a round trip. None joins a query already sent, whose snapshot may be stale. */
export class BatchedReads {
  /** Set by the backend whenever it commits. */
  isWriting = true;
  private readonly gets: Get[] = [];
  private readonly scans: Scan[] = [];
  private readonly picks: Pick[] = [];
  /** Names this client's reservations. */
  private readonly holder = Math.floor(Math.random() * 2 ** 31);
  private inFlight = 0;
  private scheduled = false;

  constructor(
    private readonly database: Database,
    private readonly guard: RestoreGuard,
    private readonly clockOffset: () => number,
    private readonly clock: ServerClock,
  ) {}

  get(question: readonly string[]): Promise<Read> {
    this.schedule();
    return new Promise((resolve, reject) => this.gets.push({ question, resolve, reject }));
  }

  scan(question: Range): Promise<Page> {
    this.schedule();
    return new Promise((resolve, reject) => this.scans.push({ question, resolve, reject }));
  }

  pick(question: PickRequest): Promise<Picked> {
    this.schedule();
    return new Promise((resolve, reject) => this.picks.push({ question, resolve, reject }));
  }

  private schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      while (this.inFlight < MOST_IN_FLIGHT && this.gets.length + this.scans.length + this.picks.length > 0) {
        const gets = this.gets.splice(0, Math.min(this.batchSize(), MOST_PER_BATCH));
        this.isWriting = false;
        this.inFlight++;
        void this.answer(gets, this.scans.splice(0, MOST_PER_BATCH), this.picks.shift()).then(() => {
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

  private async answer(gets: Get[], scans: Scan[], pick?: Pick): Promise<void> {
    try {
      await this.fetch(gets, scans, pick);
    } catch (error) {
      const all = [...gets, ...scans, ...(pick ? [pick] : [])];
      if (hasCode(error, "invalid") && all.length > 1) {
        // One caller's bad argument must not fail the others.
        if (pick) await this.answer([], [], pick);
        for (const get of gets) await this.answer([get], []);
        for (const scan of scans) await this.answer([], [scan]);
      } else for (const { reject } of all) reject(error);
    }
  }

  private async fetch(gets: Get[], scans: Scan[], pick: Pick | undefined): Promise<void> {
    const { database } = this;
    const places = new Map<string, number>();
    for (const { question } of gets) for (const key of question) if (!places.has(key)) places.set(key, places.size);
    const keys = [...places.keys()];
    const values = [this.clockOffset(), textArray(keys), ...(scans.length > 0 ? scanArguments(scans) : [])];
    const picking = pick ? [values[0], ...pickArguments(pick.question, this.holder)] : [];
    const statement = (where: string) =>
      database.callOf("read_entries", values.length) +
      where +
      (pick ? ` UNION ALL ${database.callOf("pick", picking.length, values.length)}${where}` : "");
    const noteTime = this.clock.timeReply();
    const rows = await this.guard.query<Row>(statement, [...values, ...picking]);

    const now = (rows[0] as Row)[5];
    noteTime(now);
    if (pick) {
      const picked = pickedOf(rows.splice(rows.findLastIndex(([asked]) => asked === 0)));
      noteTime(picked.now);
      pick.resolve(picked);
    }
    const found = new Array<Entry | undefined>(keys.length);
    const pages = scans.map((): Entry[] => []);
    for (let at = 1; at < rows.length; at++) {
      const row = rows[at] as Row;
      const [asked, scanned] = row;
      const entry = entryOf(scanned ?? (keys[asked - 1] as string), row);
      this.guard.saw(entry.revision, now, entry.time);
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

const entryOf = (key: string, [, , value, revision, agent, time, expiresAt, type]: Row): Entry => ({
  key,
  value,
  revision,
  agent,
  time,
  expiresAt,
  type,
});

const pickArguments = ({ ranges, count, kept, reserve, prefixes }: PickRequest, holder: number) => [
  reserve ? holder : null,
  textArray(ranges.map(({ start }) => start)),
  textArray(ranges.map(({ end }) => end)),
  count,
  textArray(kept.map(({ key }) => key)),
  plainArray(kept.map(({ revision }) => revision)),
  textArray(prefixes),
];

function pickedOf(rows: Row[]): Picked {
  const last = rows.at(-1) as Row;
  const picked: Picked = { chosen: [], keys: [], entries: [], now: last[5], rivals: last[3] };
  for (const row of rows.slice(1, -1)) {
    const key = row[1] as string;
    if (row[0] === 1) picked.chosen.push(entryOf(key, row));
    else {
      picked.keys.push(key);
      picked.entries.push(row[2] === null ? undefined : entryOf(key, row));
    }
  }
  return picked;
}
