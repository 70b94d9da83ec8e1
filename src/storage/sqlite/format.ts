import { MemorySyncError } from "../../errors.js";
import { newerFormat } from "../storage-errors.js";
import type { Connection } from "./connection.js";
import { indexIfLarge } from "./filter-indexes.js";

export const FORMAT = 2;
const APPLICATION_ID = 0x6d73796e; // "msyn"

export const ORIGINAL_TABLES = ["events", "shared_data", "agents"];

/** "original" is a store of memory_sync.py, and "blank" a database that is still being created. */
export type Layout = "current" | "original" | "blank";

/** Throws for a newer format and for another program's database. */
export function layoutOf(db: Connection, file: string): Layout {
  const application = db.value("PRAGMA file.application_id");
  if (application === APPLICATION_ID) {
    readFormat(db, file);
    return "current";
  }
  const tables = db.sql("SELECT name FROM file.sqlite_schema WHERE type = 'table'").all<[string]>().flat();
  if (application === 0 && tables.length === 0) return "blank";
  if (ORIGINAL_TABLES.every((name) => tables.includes(name))) return "original";
  const message = `${file} is a SQLite database, but not a memory-sync store. It was left as it is. Move it away or use another folder.`;
  throw new MemorySyncError("corrupt", message);
}

/** Refuses a newer format, and has the connection word its statements for an older one. */
export function readFormat(db: Connection, file: string): number {
  const found = db.value("PRAGMA file.user_version") as number;
  if (found > FORMAT) throw newerFormat(file, found, FORMAT);
  db.nameQuietColumn(found === 1 ? "value" : "quiet_value");
  return found;
}

/**
 * Call it in the transaction of the first write. A process that knows only format 1 reads single keys without
 * asking for the format, so a column is renamed to make its prepared statement fail.
 */
export function upgradeFormat(db: Connection): void {
  // A rename checks every view, and those that stop memory_sync.py are broken on purpose.
  for (const name of ORIGINAL_TABLES) db.exec(`DROP VIEW file.${name}`);
  db.exec(`ALTER TABLE entries RENAME value TO quiet_value; ALTER TABLE store ADD renumbered INTEGER;
    PRAGMA file.user_version = ${FORMAT}`);
  shutOutOriginal(db);
  db.nameQuietColumn("quiet_value");
  indexIfLarge(db);
}

// `docs/backend-sqlite.md` describes these tables. Values come last, so that other columns are read without them.
const TABLES = `
CREATE TABLE file.store (id TEXT NOT NULL, created INTEGER NOT NULL, revision INTEGER NOT NULL, floor INTEGER NOT NULL,
  folded INTEGER NOT NULL, changes INTEGER NOT NULL, bytes INTEGER NOT NULL, last_change INTEGER, moved_to TEXT,
  renumbered INTEGER);
CREATE TABLE file.log (revision INTEGER PRIMARY KEY, op TEXT NOT NULL, key TEXT NOT NULL, agent TEXT NOT NULL,
  time INTEGER NOT NULL, expires_at INTEGER, type TEXT, previous INTEGER, replaced TEXT, hash TEXT, value TEXT);
CREATE TABLE file.entries (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, log_row INTEGER NOT NULL, expires_at INTEGER,
  agent TEXT NOT NULL, type TEXT, quiet_value TEXT) WITHOUT ROWID;
CREATE INDEX file.entries_by_expiry ON entries (log_row = 0, expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE file.chain_ends (key TEXT, revision INTEGER, PRIMARY KEY (key, revision)) WITHOUT ROWID;
CREATE TABLE file.tallies (agent TEXT PRIMARY KEY, keys INTEGER NOT NULL, writes INTEGER NOT NULL, reads INTEGER NOT NULL,
  first_seen INTEGER, last_active INTEGER) WITHOUT ROWID;
CREATE TABLE file.counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
PRAGMA file.application_id = ${APPLICATION_ID};
PRAGMA file.user_version = ${FORMAT};`;

/** The original creates its tables "if not exists". These views hold their names, and fail whatever touches them. */
export function shutOutOriginal(db: Connection): void {
  for (const name of ORIGINAL_TABLES) {
    db.exec(`CREATE VIEW file.${name} AS SELECT * FROM "use memory-sync, not memory_sync.py, on this store"`);
  }
}

export function createTables(db: Connection, now: number): void {
  db.exec(TABLES);
  db.sql("INSERT INTO store VALUES (?, ?, 0, 0, 0, 0, 0, NULL, NULL, NULL)").run(newStoreId(db), now);
}

export const newStoreId = (db: Connection): string => db.value("SELECT lower(hex(randomblob(16)))") as string;

/** Renaming `entries` breaks every process's prepared reads, so that they need not ask whether the store moved. */
export function markMoved(db: Connection, target: string): void {
  db.sql("UPDATE store SET moved_to = ?").run(target);
  // The modern rename checks every view, and those that stop the original are broken on purpose.
  db.exec("PRAGMA legacy_alter_table = ON; ALTER TABLE entries RENAME TO moved_entries");
}

export function unmarkMoved(db: Connection): void {
  if (db.value("SELECT moved_to FROM store") === null) return;
  db.exec("UPDATE store SET moved_to = NULL");
  db.exec("PRAGMA legacy_alter_table = ON; ALTER TABLE moved_entries RENAME TO entries");
}
