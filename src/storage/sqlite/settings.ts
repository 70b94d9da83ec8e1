import type { BackendOptions } from "../backend.js";
import type { Connection } from "./connection.js";

/** The size at which the WAL is merged into the database. */
const WAL_BYTES = 16 * 1024 * 1024;
export const WAL_PAGES = WAL_BYTES / 4096;

/** NORMAL skips the fsync of a commit, and keeps those that stop a power cut from damaging the file. */
export function setDurability(db: Connection, durability: BackendOptions["durability"]): void {
  db.exec(`PRAGMA file.synchronous = ${durability === "disk" ? "EXTRA" : "NORMAL"}; PRAGMA fullfsync = ON`);
}

/** `StoreHandle` merges the WAL itself, so that it can tell its own changes to the database from others. */
export function tune(db: Connection, durability: BackendOptions["durability"]): void {
  setDurability(db, durability);
  db.exec(`PRAGMA file.cache_size = -16384; PRAGMA wal_autocheckpoint = 0;
    PRAGMA file.journal_size_limit = ${WAL_BYTES * 1.25}`);
}
