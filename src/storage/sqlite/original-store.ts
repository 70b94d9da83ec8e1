import { dirname } from "node:path";
import { renameOver } from "../local/rename-over.js";
import { syncFolder } from "../local/sync-folder.js";
import { Connection } from "./connection.js";
import { createTables, layoutOf, ORIGINAL_TABLES, shutOutOriginal } from "./format.js";
import { loadOriginalRows } from "./original-rows.js";
import { Session } from "./session.js";
import { tune } from "./settings.js";

const fs = process.getBuiltinModule("node:fs");

function fill(session: Session, original: Connection): void {
  createTables(session.db, 0);
  // Revisions outlive the upgrade, so the id must too, and every process must arrive at the same one.
  loadOriginalRows(original, session.refresh(), (created) => `script-${fs.statSync(session.file).ino}-${created}`);
}

/** The original's store in the current format, in a private temporary database. Call it in a transaction. */
export function copyOfOriginalStore(original: Connection, file: string): Session {
  const copy = new Session(new Connection(""), file);
  try {
    tune(copy.db, "process");
    copy.db.transaction("BEGIN", () => fill(copy, original));
    return copy;
  } catch (error) {
    copy.db.close();
    throw error;
  }
}

/** Upgrades in one transaction. Returns the backup's path, or undefined if another process was first. */
export function upgradeOriginalStore(db: Connection, file: string): string | undefined {
  // Dropping a table would otherwise check rows that are about to go too.
  db.exec("PRAGMA foreign_keys = OFF");
  let backup: string | undefined;
  try {
    db.transaction("BEGIN IMMEDIATE", () => {
      if (layoutOf(db, file) !== "original") return;
      backup = backUp(file);
      fill(new Session(db, file), db);
      for (const table of ORIGINAL_TABLES) db.exec(`DROP TABLE ${table}`);
      shutOutOriginal(db);
    });
  } catch (error) {
    // A backup for each failed try would fill the disk, and the store itself is as it was.
    if (backup && layoutOf(db, file) === "original") fs.rmSync(backup);
    throw error;
  }
  return backup;
}

/** The caller holds the write lock, so the copy is exact. An earlier backup is never replaced. */
function backUp(file: string): string {
  let backup = `${file}.backup`;
  for (let number = 2; fs.existsSync(backup); number++) backup = `${file}.backup-${number}`;
  const partial = `${file}.backup-partial`;
  const reader = new Connection(file, { readOnly: true });
  try {
    // Made here, so that the copy is never open to more people than the store.
    fs.rmSync(partial, { force: true });
    fs.writeFileSync(partial, "", { mode: fs.statSync(file).mode });
    reader.sql("VACUUM file INTO ?").run(partial);
    renameOver(partial, backup);
    syncFolder(dirname(file));
    return backup;
  } finally {
    reader.close();
    fs.rmSync(partial, { force: true });
  }
}
