import type { Range } from "../backend.js";
import type { Connection } from "./connection.js";

/** Reading through this many keys takes about 15 ms, so a smaller store spares its writes the indexes. */
export const INDEXED_FROM_KEYS = 200_000;

/** An agent with this share of the keys soon fills a page anyway, so it is left out until it has only half of that. */
const COMMON_SHARE = 0.05;

const AGENT_INDEX = "SELECT sql FROM file.sqlite_schema WHERE name = 'entries_by_agent'";
const KEYS = "SELECT total(keys) FROM tallies";
const AGENTS_FROM = "SELECT agent, keys FROM tallies WHERE keys >= ? ORDER BY agent";

export const isUserKeyIn = (key: string) => `unicode(${key}) <> 1`;
const isNot = (agent: string) => `agent <> CAST(x'${Buffer.from(agent).toString("hex")}' AS TEXT)`;

/** What the index by agent asks of an entry, or nothing if there is no index. */
const agentConditions = (db: Connection) => db.value<string>(AGENT_INDEX)?.split(" WHERE ")[1]?.split(" AND ") ?? [];

/** Indexes user keys by agent and by type, once there are many. Call it in a transaction. */
export function indexIfLarge(db: Connection): void {
  const total = db.value(KEYS) as number;
  if (total < INDEXED_FROM_KEYS) return;
  const present = agentConditions(db);
  const common = db
    .sql(AGENTS_FROM)
    .all<[string, number]>((total * COMMON_SHARE) / 2)
    .filter(([agent, keys]) => keys >= total * COMMON_SHARE || present.includes(isNot(agent)));
  const wanted = [isUserKeyIn("key"), ...common.map(([agent]) => isNot(agent))].join(" AND ");
  if (wanted === present.join(" AND ")) return;
  db.exec(`DROP INDEX IF EXISTS file.entries_by_agent;
    CREATE INDEX file.entries_by_agent ON entries (agent, key) WHERE ${wanted};
    CREATE INDEX IF NOT EXISTS file.entries_by_type ON entries (type, key, agent)
      WHERE type IS NOT NULL AND ${isUserKeyIn("key")}`);
}

/**
 * The planner uses a partial index only for a query that repeats its conditions. These are for a query of user keys
 * by an agent, a type or both, and change none of its results.
 */
export function indexConditions(
  db: Connection,
  table: string,
  { agent, type }: Pick<Range, "agent" | "type">,
): string[] {
  if (type !== undefined) return [isUserKeyIn(`${table}.key`)];
  if (agent === undefined) return [];
  const [hasIndex, ...others] = agentConditions(db);
  if (!hasIndex || others.includes(isNot(agent))) return [];
  return [isUserKeyIn(`${table}.key`), ...others.map((condition) => `${table}.${condition}`)];
}
