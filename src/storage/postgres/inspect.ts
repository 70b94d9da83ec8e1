import { hasCode } from "../../errors.js";
import type { Database } from "./database.js";

const RESTORE = "Export the store and import it into a new one, or restore a backup.";

/** Each condition that is true is a problem. */
const problems: [condition: string, sentence: string][] = [
  [
    "current_setting('fsync') = 'off'",
    "The server runs with fsync off, so a power cut can lose or damage data. Turn fsync on in postgresql.conf.",
  ],
  [
    "NOT current_setting('autovacuum')::boolean",
    "The server runs with autovacuum off, so the store's tables will grow and slow down. Turn it on in postgresql.conf.",
  ],
  [
    `(SELECT (count(*), coalesce(sum(logged_bytes(key, value)), 0)) <> (head.log_rows, head.log_bytes)
      OR min(revision) <= head.floor OR max(revision) > head.revision FROM changes)`,
    `The log does not match the store's own account of it, as after an edit by hand. ${RESTORE}`,
  ],
  [
    "EXISTS (SELECT FROM entries WHERE revision > head.revision)",
    `An entry has a revision that the store has not reached. ${RESTORE}`,
  ],
  [
    `EXISTS (SELECT FROM (SELECT agent, count(*) FROM entries WHERE ascii(key) <> 1 GROUP BY agent) held
      FULL JOIN tallies USING (agent) WHERE coalesce(held.count, 0) <> coalesce(tallies.keys, 0))`,
    `The agents' key counts do not match the entries, as after an edit by hand. ${RESTORE}`,
  ],
  [
    // Counting characters makes the server read each value whole, which finds damaged pages.
    "EXISTS (SELECT FROM entries WHERE length(value) = 0) OR EXISTS (SELECT FROM changes WHERE length(value) = 0)",
    `A value is empty, which JSON never is. ${RESTORE}`,
  ],
];

export async function inspect(database: Database): Promise<string[]> {
  const { query, end } = await database.begin("read");
  try {
    const [found = []] = await query(`SELECT ${problems.map(([condition]) => condition)} FROM current_head() head`);
    return problems.filter((_, index) => found[index]).map(([, sentence]) => sentence);
  } catch (error) {
    if (hasCode(error, "corrupt")) return [error.message];
    throw error;
  } finally {
    await end();
  }
}
