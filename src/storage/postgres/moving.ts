import { randomUUID } from "node:crypto";
import type { Location, Snapshot, SnapshotItem } from "../backend.js";
import { withoutSecrets } from "../location.js";
import { MovedStoreError, targetNotEmpty } from "../storage-errors.js";
import { plainArray, textArray } from "./arrays.js";
import { type Database, ignore, type Query } from "./database.js";
import { snapshotWithin } from "./snapshot.js";

/** For each kind of item: its table, and each column's type and the field that fills it. */
const destinations = {
  tally: [
    "tallies",
    "agent text, writes bigint, reads bigint, first_seen bigint firstSeen, last_active bigint lastActive",
  ],
  counter: ["counters", "name text, value bigint"],
  entry: [
    "entries",
    "key text, value text, revision bigint, agent text, written_at bigint time, expires_at bigint expiresAt, type text, quiet boolean",
  ],
  change: [
    "changes",
    "key text, value text, revision bigint, agent text, written_at bigint time, expires_at bigint expiresAt, type text, op text, hash text",
  ],
} as const;

export async function load(database: Database, snapshot: Snapshot, verify?: (loaded: Snapshot) => Promise<void>) {
  const id = randomUUID();
  const fill = async (query: Query) => {
    const [used] = await query<[boolean]>("SELECT EXISTS (SELECT FROM entries) OR EXISTS (SELECT FROM changes)");
    if (used?.[0]) throw targetNotEmpty(`The store at ${database.address.shown}`);
    await query("DELETE FROM tallies; DELETE FROM counters");
    await insertAll(query, snapshot);
    await query(`INSERT INTO tallies (agent, keys) SELECT agent, count(*) FROM entries WHERE ascii(key) <> 1 GROUP BY 1
      ON CONFLICT (agent) DO UPDATE SET keys = excluded.keys`);
    await query(
      `UPDATE store_head SET id = $1, last_change = (SELECT written_at FROM changes ORDER BY revision DESC LIMIT 1),
        (log_rows, log_bytes) = (SELECT count(*), coalesce(sum(logged_bytes(key, value)), 0) FROM changes)`,
      [id],
    );
    await query("LOCK entries IN SHARE MODE; SELECT index_if_large()");
    await verify?.(snapshotWithin(database, query));
  };
  await underLock(database, fill, (found) => found === id);
}

export async function seal(database: Database, target: Location, copy: (snapshot: Snapshot) => Promise<void>) {
  const pointer = JSON.stringify(
    target.backend === "postgres" ? { ...target, url: withoutSecrets(target.url) } : target,
  );
  const move = async (query: Query) => {
    await copy(snapshotWithin(database, query));
    await query("UPDATE store_head SET moved_to = $1", [pointer]);
  };
  await underLock(
    database,
    move,
    (found) => found instanceof MovedStoreError && JSON.stringify(found.target) === pointer,
  );
}

/** If the reply to COMMIT is lost, `landed` decides from the store's id, or from the error of asking for it. */
async function underLock(
  database: Database,
  work: (query: Query) => Promise<void>,
  landed: (found: unknown) => boolean,
) {
  const lock = database.callOf("lock_store", 0);
  const { query, end } = await database.begin("write");
  try {
    await query(lock);
    await work(query);
    await query("SELECT pg_notify('memory_sync_' || channel(), '')");
    await query("COMMIT").catch(async (error) => {
      const found = await database.query<[string]>(lock).then(
        (rows) => rows[0]?.[0],
        (refusal: unknown) => refusal,
      );
      if (!landed(found)) throw error;
    });
  } finally {
    await end();
  }
}

/** The server stores one page while this process makes the next. */
async function insertAll(query: Query, snapshot: Snapshot): Promise<void> {
  let storing: Promise<unknown> | undefined;
  try {
    for await (const page of snapshot) {
      for (const [text, values] of statementsFor(page)) {
        await storing;
        storing = query(text, values);
        storing.catch(ignore);
      }
    }
  } finally {
    await storing;
  }
}

function* statementsFor(page: SnapshotItem[]): Generator<Parameters<Query>> {
  const header = page.find((item) => item.kind === "header");
  if (header) {
    const { revision, floor, created } = header;
    yield ["UPDATE store_head SET revision = $1, floor = $2, created = $3", [revision, floor, created]];
  }
  for (const [kind, [table, layout]] of Object.entries(destinations)) {
    const items = page.filter((item) => item.kind === kind) as unknown as Record<string, never>[];
    if (items.length === 0) continue;
    const columns = layout.split(", ").map((column) => column.split(" ") as [string, string, string?]);
    yield [
      `INSERT INTO ${table} (${columns.map(([name]) => name)})
      SELECT ${columns.map(([, type], index) => `unnest($${index + 1}::${type}[])`)}`,
      columns.map(([name, type, field = name]) =>
        (type === "text" ? textArray : plainArray)(items.map((item) => item[field])),
      ),
    ];
  }
}
