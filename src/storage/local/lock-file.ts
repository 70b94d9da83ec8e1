import { type Database, openDatabase } from "./sqlite-binding.js";
import { shareWithFolder } from "./store-folder.js";

const fs = process.getBuiltinModule("node:fs");

export interface LockFile {
  database: Database;
  path: string;
  inode: number;
}

/** An empty SQLite file. A transaction on it is Node's only way to a lock of the kernel's. */
export function openLockFile(path: string): LockFile {
  const isNew = !fs.existsSync(path);
  const database = openDatabase(path, { isOnlyALock: true });
  try {
    if (isNew) shareWithFolder(path);
    // On a file that it cannot write, SQLite would begin the transaction and lock nothing.
    fs.accessSync(path, fs.constants.W_OK);
    database.exec("PRAGMA journal_mode = MEMORY");
    return { database, path, inode: fs.statSync(path).ino };
  } catch (error) {
    database.close();
    throw error;
  }
}
