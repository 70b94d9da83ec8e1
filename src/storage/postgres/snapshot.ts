import { limits } from "../../limits.js";
import type { Snapshot, SnapshotItem } from "../backend.js";
import { keyAfter } from "../key-space.js";
import { type Database, ignore, type Query } from "./database.js";
import { type ChangeRow, changesOf } from "./rows.js";

const PAGE_ROWS = limits.snapshotRows;

type StoredRow = [number, number, number | null, boolean, string, string, string | null, string];

/** Each iteration is a read-only transaction of its own. */
export function isolatedSnapshot(database: Database): Snapshot {
  return {
    async *[Symbol.asyncIterator]() {
      const { query, end } = await database.begin("read");
      try {
        await query("SELECT current_head()");
        yield* snapshotWithin(database, query);
      } finally {
        await end();
      }
    },
  };
}

/** What an open transaction sees. It must hold the write lock, or be a repeatable read. */
export function snapshotWithin(database: Database, query: Query): Snapshot {
  async function* itemsOf(select: string, order: string): AsyncGenerator<SnapshotItem[]> {
    for (let first = ""; ; ) {
      const rows = await query<[string, string]>(
        `SELECT ${order}, to_json(item) FROM (${select} AND ${order} >= $1 ORDER BY ${order} LIMIT ${PAGE_ROWS}) item
        ORDER BY ${order}`,
        [first],
      );
      const last = rows.at(-1);
      if (!last) return;
      yield rows.map(([, item]) => JSON.parse(item));
      first = keyAfter(last[0]);
    }
  }

  /** Empties the driver's own array, which would keep the rows from being collected while they are young. */
  const page = async <Row extends unknown[]>(name: string, values: unknown[]) =>
    (await query<Row>(database.callOf(name, values.length), values)).splice(0);

  /** The server finds the next page while this process works through the last. */
  async function* readingAhead<Row, Place>(
    first: Place,
    read: (from: Place) => Promise<Row[]>,
    next: (last: Row) => Place,
  ) {
    for (let reading = read(first); ; ) {
      const rows = await reading;
      const last = rows.at(-1);
      if (!last) return;
      reading = read(next(last));
      reading.catch(ignore);
      yield rows;
    }
  }

  async function* entries(): AsyncGenerator<SnapshotItem[]> {
    const read = (first: string) => page<StoredRow>("read_stored", [first, PAGE_ROWS]);
    for await (const rows of readingAhead("", read, (last) => keyAfter(last[4]))) {
      yield rows.map(([revision, time, expiresAt, quiet, key, agent, type, value]) => {
        return { kind: "entry", quiet, key, value, revision, agent, time, expiresAt, type };
      });
    }
  }

  async function* log(floor: number): AsyncGenerator<SnapshotItem[]> {
    const read = async (after: number) =>
      changesOf(await page<ChangeRow>("read_changes", [after, PAGE_ROWS, null, null])).changes;
    for await (const changes of readingAhead(floor, read, (last) => last.revision)) {
      yield changes.map((change) => Object.assign(change, { kind: "change" as const }));
    }
  }

  return {
    async *[Symbol.asyncIterator]() {
      const heads = await query(`SELECT revision, floor, created FROM store_head`);
      const [revision, floor, created] = heads[0] as [number, number, number];
      yield [{ kind: "header", revision, floor, created }];
      yield* itemsOf(
        `SELECT 'tally' AS kind, agent, writes, reads, first_seen AS "firstSeen", last_active AS "lastActive"
        FROM tallies WHERE agent <> '' AND first_seen IS NOT NULL`,
        "agent",
      );
      yield* itemsOf(`SELECT 'counter' AS kind, name, value FROM counters WHERE value <> 0`, "name");
      yield* entries();
      yield* log(floor);
    },
  };
}
