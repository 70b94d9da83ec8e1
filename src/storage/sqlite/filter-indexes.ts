import type { Connection } from "./connection.js";

/** Reading through this many keys takes about 15 ms, so a smaller store spares its writes the indexes. */
export const INDEXED_FROM_KEYS = 200_000;

/** The planner uses a partial index only for a query that repeats its condition. */
export const isIndexed = (key: string): string => `unicode(${key}) <> 1`;

const IS_DUE = `SELECT total(keys) >= ${INDEXED_FROM_KEYS} FROM tallies`;
const CREATE = `
CREATE INDEX IF NOT EXISTS file.entries_by_agent ON entries (agent, key) WHERE ${isIndexed("key")};
CREATE INDEX IF NOT EXISTS file.entries_by_type ON entries (type, key, agent)
  WHERE type IS NOT NULL AND ${isIndexed("key")}`;

/** Indexes user keys by agent and by type, once there are many. Call it in a transaction. */
export function indexIfLarge(db: Connection): void {
  if (db.value(IS_DUE)) db.exec(CREATE);
}
