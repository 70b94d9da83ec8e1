import { setTimeout as sleep } from "node:timers/promises";
import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { type Database, ignore } from "./database.js";

/** While a rewrite waits for its lock, as it does behind an export, every other call waits behind it. */
const LOCK_ATTEMPT_MS = 100;
const PAUSE_MS = 900;

/**
 * Autovacuum comes by once a minute. In that time a busy queue leaves so many dead index entries that finding
 * its first live one is slow, so the server names one writer to clear them sooner.
 */
export class BackgroundVacuum {
  private readonly running = new Set<string>();

  constructor(private readonly database: Database) {}

  start(table: string): void {
    if (this.running.has(table)) return;
    this.running.add(table);
    const statement = `VACUUM (SKIP_LOCKED, TRUNCATE false) ${this.database.address.quotedSchema}.${table}`;
    void this.database
      .query(statement, [], { slow: true })
      .catch(ignore)
      .then(() => this.running.delete(table));
  }
}

/** Rewrites the two large tables. Unlike VACUUM FULL, CLUSTER runs in a transaction, where its wait can be limited. */
export async function compact(database: Database): Promise<void> {
  for (const table of ["entries", "changes"]) {
    const deadline = Date.now() + limits.lockWaitMs;
    while (!(await rewrite(database, table))) {
      if (Date.now() >= deadline) {
        const message = `The store at ${database.address.shown} is being exported, backed up or migrated. Compact it when that is done.`;
        throw new MemorySyncError("unavailable", message);
      }
      await sleep(PAUSE_MS);
    }
  }
}

async function rewrite(database: Database, table: string): Promise<boolean> {
  const { query, end } = await database.begin("write");
  try {
    await query("SELECT current_head()");
    await query(`SET LOCAL lock_timeout = ${LOCK_ATTEMPT_MS}`);
    const [attempt] = await query<[boolean]>(database.callOf("try_lock_table", 1), [table]);
    if (!attempt?.[0]) return false;
    await query(`CLUSTER ${table} USING ${table}_pkey; COMMIT`);
    return true;
  } finally {
    await end();
  }
}
