import { limits } from "../../limits.js";
import type { Snapshot, SnapshotItem } from "../backend.js";
import { keyAfter } from "../key-space.js";
import { type Database, ignore, type Query } from "./database.js";
import { type ChangeRow, changesOf } from "./rows.js";

const PAGE_ROWS = limits.snapshotRows;
const PAGE_CHARACTERS = 2 * 1024 * 1024;

type StoredItem = Extract<SnapshotItem, { key: string }>;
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

  const entries = async (after: StoredItem | undefined, limit: number): Promise<StoredItem[]> => {
    const rows = await page<StoredRow>("read_stored", [after ? keyAfter(after.key) : "", limit]);
    return rows.map(([revision, time, expiresAt, quiet, key, agent, type, value]) => {
      return { kind: "entry", quiet, key, value, revision, agent, time, expiresAt, type };
    });
  };

  const changes = async (after: number, limit: number): Promise<StoredItem[]> => {
    const { changes } = changesOf(await page<ChangeRow>("read_changes", [after, limit, null, null]));
    return changes.map((change) => Object.assign(change, { kind: "change" as const }));
  };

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
      yield* readingAhead(entries);
      yield* readingAhead((last, limit) => changes(last?.revision ?? floor, limit));
    },
  };
}

/** The server finds the next page while this process works through the last, whose size tells how many rows to ask for. */
async function* readingAhead(read: (last: StoredItem | undefined, limit: number) => Promise<StoredItem[]>): Snapshot {
  for (let reading = read(undefined, 4); ; ) {
    const items = await reading;
    if (items.length === 0) return;
    const characters = items.reduce((sum, { value }) => sum + (value?.length ?? 0), 0);
    reading = read(items.at(-1), Math.min(PAGE_ROWS, Math.ceil((items.length * PAGE_CHARACTERS) / characters)));
    reading.catch(ignore);
    yield items;
  }
}
