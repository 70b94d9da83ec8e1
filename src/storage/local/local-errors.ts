import { MemorySyncError, messageOf } from "../../errors.js";

export type Fault = "busy" | "full" | "read-only" | "damaged" | "io";

const systemFaults: Record<string, Fault> = {
  ENOSPC: "full",
  EDQUOT: "full",
  EFBIG: "full",
  EROFS: "read-only",
  EACCES: "read-only",
  EPERM: "read-only",
};

// By SQLite's fixed wording, because one binding leaves the result code off some of its errors.
const sqliteFaults: [RegExp, Fault][] = [
  [/database is locked|locking protocol/, "busy"],
  [/disk is full/, "full"],
  [/readonly database|unable to open database|access permission denied/, "read-only"],
  [/malformed|not a database|unsupported file format/, "damaged"],
  [/disk I\/O error/, "io"],
];

/** What kind of trouble an error from `node:fs` or SQLite reports, if it is a known one. */
export function faultOf(error: unknown): Fault | undefined {
  const code = (error as { code?: string } | undefined)?.code;
  if (code !== "ERR_SQLITE_ERROR") return systemFaults[code ?? ""];
  return sqliteFaults.find(([wording]) => wording.test(messageOf(error)))?.[1];
}

/** The store may still be read. */
export const isUnwritable = (error: unknown): boolean => ["read-only", "full", "io"].includes(faultOf(error) ?? "");

/** Makes `retryWhileBusy` try again, as SQLite's own refusal does. */
export const lockedError = (holder?: number): Error =>
  Object.assign(new Error("database is locked"), { code: "ERR_SQLITE_ERROR", holder });

/** An error from `node:fs` or SQLite about the file or folder `place`, as one that says what to do. */
export function localError(error: unknown, place: string): MemorySyncError {
  if (error instanceof MemorySyncError) return error;
  const reason = messageOf(error);
  const unavailable = (message: string) => new MemorySyncError("unavailable", message, {}, { cause: error });
  switch (faultOf(error)) {
    case "full":
      return unavailable(
        `No room to write ${place}: the disk is full or a size limit was reached (${reason}). Earlier data is whole. Free some space and try again.`,
      );
    case "read-only":
      return unavailable(
        `${place} is read-only or closed to this user (${reason}). Nothing was changed. Check the permissions of the folder and its files, and how it is mounted.`,
      );
    case "io":
      return unavailable(
        `The disk refused an operation on ${place} (${reason}). Check whether the disk is full or failing, or a quota or file size limit was reached, and try again.`,
      );
    case "damaged":
      return damagedStore(place, reason);
    default:
      return unavailable(`Could not use ${place}: ${reason}.`);
  }
}

export function damagedStore(place: string, reason: string): MemorySyncError {
  const message = `${place} is damaged (${reason}). It was left as it is. Restore it from a backup, or move it away to start an empty store.`;
  return new MemorySyncError("corrupt", message);
}
