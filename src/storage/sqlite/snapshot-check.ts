import { MemorySyncError } from "../../errors.js";
import type { Session } from "./session.js";
import type { StoreHandle } from "./store-handle.js";
import { walProgress } from "./wal-guard.js";

export function changedDuringCopy(file: string): MemorySyncError {
  const message = `${file} changed during the copy: this user cannot lock it, or this process lost its lock by opening the store's files. Try again.`;
  return new MemorySyncError("unavailable", message);
}

/**
 * Only the kernel's lock keeps a merge of the WAL from overtaking a long read, and it can be lost (see `Marker`).
 * Call this as the read begins, and what it returns after each page. `outside` is not in the transaction.
 */
export function snapshotCheck(reading: StoreHandle, session: Session, outside: StoreHandle): () => void {
  const storeRow = () => String(session.db.sql("SELECT * FROM store").get());
  const progress = () => walProgress(outside.fileConnection());
  // A copy of the original's store is private, and nothing overtakes it.
  if (session.db !== reading.connection) return () => {};
  const [row, pages] = [storeRow(), reading.isFrozen ? 0 : progress().pages];
  const isOvertaken = () => {
    try {
      // If the WAL has started over, the row no longer reads as it did.
      session.db.exec("PRAGMA shrink_memory");
      return progress().merged > pages || storeRow() !== row;
    } catch {
      return true;
    }
  };
  let hasFailed = false;
  return () => {
    const change = reading.lookDuringTransaction();
    hasFailed ||= change === "replaced" || (change === "written" && isOvertaken());
    if (hasFailed) throw changedDuringCopy(reading.file);
  };
}
