import { randomUUID } from "node:crypto";
import { limits } from "../../limits.js";
import type {
  Backend,
  BackendOptions,
  ChangePage,
  ChangeQuery,
  Commit,
  CommitResult,
  Head,
  Location,
  Page,
  Picked,
  PickRequest,
  Range,
  Read,
  ReadCount,
  Snapshot,
  Summary,
} from "../backend.js";
import { fillPage } from "../fill-page.js";
import { refusalsOfEmptyStore } from "../replaced-store.js";
import { plainArray, textArray } from "./arrays.js";
import { BatchedReads } from "./batched-reads.js";
import { CommitListener } from "./commit-listener.js";
import type { Database } from "./database.js";
import { FORMAT } from "./format.js";
import { layOut, type Outcomes, resultsOf } from "./group-layout.js";
import { inspect } from "./inspect.js";
import { load, seal } from "./moving.js";
import { type GuardedOptions, type Origin, RestoreGuard } from "./restore-guard.js";
import { type ChangeRow, changesOf, isFull, rowLimit } from "./rows.js";
import { ServerClock } from "./server-clock.js";
import { upgrade } from "./set-up.js";
import { isolatedSnapshot } from "./snapshot.js";
import { BackgroundVacuum, compact } from "./vacuum.js";

export class PostgresBackend implements Backend {
  private readonly guard: RestoreGuard;
  private readonly clock: ServerClock;
  private readonly reads: BatchedReads;
  private readonly listener: CommitListener;
  /** `writer` and `turn` identify a group of commits, so that the server applies a retried one once. */
  private readonly writer = randomUUID();
  private turn = 0;
  private readonly vacuum: BackgroundVacuum;

  constructor(
    private readonly database: Database,
    private readonly options: BackendOptions,
    origin: Origin,
  ) {
    this.listener = new CommitListener(database);
    this.guard = new RestoreGuard(database, origin, options.notify, this.listener.listenAnew);
    const clockOffset = () => clockOffsetOf(options);
    this.clock = new ServerClock(clockOffset);
    this.reads = new BatchedReads(database, this.guard, clockOffset, this.clock);
    this.vacuum = new BackgroundVacuum(database);
  }

  get(keys: readonly string[]): Promise<Read> {
    return this.reads.get(keys);
  }

  async getPage(keys: readonly string[]): Promise<Read> {
    const fits = keys.length * limits.valueBytes <= limits.pageBytes;
    const { entries, now } = await this.get(fits ? keys : keys.slice(0, await this.countWithinPage(keys)));
    return { entries: fillPage(entries, (entry) => entry), now };
  }

  /** The server knows each value's size without reading it. */
  private async countWithinPage(keys: readonly string[]): Promise<number> {
    const sizes = `SELECT n, sum((SELECT octet_length(value) FROM ${this.database.address.quotedSchema}.entries e
      WHERE e.key = asked.key)) OVER (ORDER BY n) AS bytes FROM unnest($1::text[]) WITH ORDINALITY asked (key, n)`;
    const firstPast = `SELECT min(n)::integer FROM (${sizes}) sizes WHERE bytes > ${limits.pageBytes}`;
    const [row] = await this.database.query<[number | null]>(firstPast, [textArray(keys)]);
    return row?.[0] ?? keys.length;
  }

  scan(range: Range): Promise<Page> {
    return this.reads.scan(range);
  }

  async commit(group: readonly Commit[]): Promise<CommitResult[]> {
    if (this.database.format < FORMAT) await upgrade(this.database);
    const values = [this.writer, ++this.turn, ...this.writeSettings(), ...layOut(group)];
    const noteTime = this.clock.timeReply();
    const refusals = refusalsOfEmptyStore(group);
    const options = { write: "repeatable", ifEmptied: refusals ? "skip" : "renumber" } as const;
    const [row] = await this.call<[string, string | null]>("commit_group", values, options);
    if (!row) return refusals as CommitResult[];
    const [answer, vacuumDue] = row;
    this.reads.isWriting = true;
    if (vacuumDue) this.vacuum.start(vacuumDue);
    const outcomes: Outcomes = JSON.parse(answer);
    noteTime(outcomes[0]);
    const results = resultsOf(group, outcomes);
    for (const [at, result] of results.entries()) {
      const isLogged = result.ok && group[at]?.writes.some(({ quiet }) => !quiet);
      this.guard.saw(result.revision, outcomes[0], isLogged ? result.time : 0);
    }
    return results;
  }

  estimateTime(): number | undefined {
    return this.clock.estimate();
  }

  async pick(request: PickRequest): Promise<Picked | undefined> {
    return this.database.format < FORMAT ? undefined : this.reads.pick(request);
  }

  async changes({ after, limit, start, end }: ChangeQuery): Promise<ChangePage> {
    const { head, changes } = await this.readLog("read_changes", [after, rowLimit(limit), start, end]);
    const last = changes.at(-1)?.revision ?? after;
    const more = last < head && isFull(changes, limit);
    return { changes, cursor: more ? last : head, more };
  }

  async history(key: string, { before, limit }: { before?: number; limit: number }) {
    const { changes } = await this.readLog("read_history", [key, before, rowLimit(limit + 1)]);
    return { changes: changes.slice(0, limit), more: isFull(changes, limit + 1) };
  }

  subscribe(listener: () => void): () => void {
    return this.listener.subscribe(listener);
  }

  async head(): Promise<Head> {
    const values = [clockOffsetOf(this.options)];
    const [id, revision, floor, now] = await this.one<[string, number, number, number]>("read_head", values);
    this.guard.saw(revision, now);
    return { id, revision, floor, now };
  }

  async summary(): Promise<Summary> {
    const [text] = await this.one<[string]>("summary", [clockOffsetOf(this.options)]);
    const summary: Summary = JSON.parse(text);
    this.guard.saw(summary.revision, summary.now);
    return summary;
  }

  async countReads(counts: readonly ReadCount[]): Promise<void> {
    const values = [
      textArray(counts.map(({ agent }) => agent)),
      plainArray(counts.map(({ reads }) => reads)),
      plainArray(counts.map(({ lastActive }) => Math.round(lastActive))),
    ];
    await this.database.call("count_reads", values, { write: "once" });
  }

  snapshot(): Snapshot {
    return isolatedSnapshot(this.database);
  }

  async load(snapshot: Snapshot, verify?: (loaded: Snapshot) => Promise<void>): Promise<void> {
    await upgrade(this.database);
    return load(this.database, snapshot, verify);
  }

  seal(target: Location, copy: (snapshot: Snapshot) => Promise<void>): Promise<void> {
    return seal(this.database, target, copy);
  }

  async unseal(): Promise<void> {
    const clear = `UPDATE ${this.database.address.quotedSchema}.store_head SET moved_to = NULL`;
    await this.database.query(clear, [], { write: "once" });
  }

  async sweep(): Promise<number> {
    for (let total = 0; ; ) {
      const [userKeys, more] = await this.one<[number, boolean]>("sweep", this.writeSettings());
      total += userKeys;
      if (!more) return total;
    }
  }

  compact(): Promise<void> {
    return compact(this.database);
  }

  inspect(): Promise<string[]> {
    return inspect(this.database);
  }

  close(): Promise<void> {
    this.listener.close();
    return this.database.close();
  }

  private async readLog(name: string, values: unknown[]) {
    const { database, guard } = this;
    const clock = `(SELECT ${database.address.quotedSchema}.clock($${values.length + 1}))`;
    const sql = (where: string) => `SELECT *, ${clock} FROM (${database.callOf(name, values.length)}${where}) log`;
    const rows = await guard.query<[...ChangeRow, now: number]>(sql, [...values, clockOffsetOf(this.options)]);
    const [log, now] = [changesOf(rows), rows[0]?.[9] as number];
    guard.saw(log.head, now);
    for (const { revision, time } of log.changes) guard.saw(revision, now, time);
    return log;
  }

  private writeSettings(): unknown[] {
    const { durability, history = limits.history.postgres } = this.options;
    return [clockOffsetOf(this.options), durability === "disk", history, limits.historyBytes.postgres];
  }

  private call<Row extends unknown[]>(name: string, values: unknown[], options?: GuardedOptions): Promise<Row[]> {
    return this.guard.query((where) => this.database.callOf(name, values.length) + where, values, options);
  }

  private async one<Row extends unknown[]>(name: string, values: unknown[]): Promise<Row> {
    return (await this.call<Row>(name, values))[0] as Row;
  }
}

export const clockOffsetOf = (options: BackendOptions): number => Math.round(options.clockOffset?.() ?? 0);
