import { faultOf } from "../../../storage/local/local-errors.js";
import { openDatabase } from "../../../storage/local/sqlite-binding.js";

export interface ProcessLock {
  release(): void;
}

/**
 * Undefined while another holder has it. It is the kernel's lock, taken through SQLite, so it ends with its process,
 * and neither a reused process id nor a container can make a dead holder look alive.
 */
export function tryLock(file: string): ProcessLock | undefined {
  const database = openDatabase(file);
  try {
    database.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (error) {
    database.close();
    if (faultOf(error) === "busy") return undefined;
    throw error;
  }
  let isHeld = true;
  return {
    release() {
      if (isHeld) database.close();
      isHeld = false;
    },
  };
}
