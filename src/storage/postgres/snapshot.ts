import { limits } from "../../limits.js";
import type { Snapshot, SnapshotItem } from "../backend.js";
import { keyAfter } from "../key-space.js";
import type { Database, Query } from "./database.js";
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

  async function* entries(): AsyncGenerator<SnapshotItem[]> {
    for (let first = ""; ; ) {
      const rows = await query<StoredRow>(database.callOf("read_stored", 2), [first, PAGE_ROWS]);
      const last = rows.at(-1);
      if (!last) return;
      yield rows.map(([revision, time, expiresAt, quiet, key, agent, type, value]) => {
        return { kind: "entry", quiet, key, value, revision, agent, time, expiresAt, type };
      });
      first = keyAfter(last[4]);
    }
  }

  async function* log(floor: number): AsyncGenerator<SnapshotItem[]> {
    for (let after = floor; ; ) {
      const rows = await query<ChangeRow>(database.callOf("read_changes", 4), [after, PAGE_ROWS, null, null]);
      const { changes } = changesOf(rows);
      const last = changes.at(-1);
      if (!last) return;
      yield changes.map((change) => ({ kind: "change", ...change }));
      after = last.revision;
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
