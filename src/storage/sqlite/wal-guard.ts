import type { Connection } from "./connection.js";
import { WAL_PAGES } from "./settings.js";

/** How many pages the WAL has, and how many of them are in the database too. Both are -1 without a WAL. */
export function walProgress(db: Connection): { pages: number; merged: number } {
  const [, pages, merged] = db.sql("PRAGMA file.wal_checkpoint(NOOP)").all<number[]>()[0] as number[];
  return { pages: pages as number, merged: merged as number };
}

/** Moves the WAL into the database. With `waitMs` it is emptied too, unless a reader stays in the way for that long. */
export function mergeWal(db: Connection, waitMs?: number): void {
  db.exec(`PRAGMA busy_timeout = ${waitMs ?? 0}`);
  try {
    db.exec(`PRAGMA file.wal_checkpoint(${waitMs === undefined ? "PASSIVE" : "TRUNCATE"})`);
  } catch {
    // What was committed is safe in the WAL, so a full disk here is no reason to report a failure.
  } finally {
    db.exec("PRAGMA busy_timeout = 0");
  }
}

/**
 * Says when to merge the WAL. SQLite starts it over only at a moment when nobody is using it, which busy readers can
 * put off for ever. Past twice its usual size, a merge holds writers back for a moment and waits for readers.
 */
export class WalGuard {
  private waitedAtPages = 0;

  dueMerge(db: Connection): { waitMs?: number } | undefined {
    const { pages, merged } = walProgress(db);
    if (pages < this.waitedAtPages) this.waitedAtPages = 0;
    // A snapshot can hold the WAL for minutes, and must not make every commit wait.
    if (pages >= Math.max(2 * WAL_PAGES, this.waitedAtPages + WAL_PAGES / 4)) {
      this.waitedAtPages = pages;
      return { waitMs: 25 };
    }
    return pages >= WAL_PAGES && merged < pages ? {} : undefined;
  }
}
