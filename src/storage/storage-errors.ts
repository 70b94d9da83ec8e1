import { MemorySyncError } from "../errors.js";
import type { Pointer } from "./backend.js";
import { describeLocation } from "./location.js";

/** Thrown by a sealed store. `Store` follows a local target; the message is for when it cannot. */
export class MovedStoreError extends MemorySyncError {
  constructor(
    readonly from: string,
    readonly target: Pointer,
  ) {
    const to = describeLocation(target);
    const flag = target.backend === "postgres" ? "--url" : "--path";
    super("unavailable", `The store at ${from} was migrated to ${to}. Use ${flag} ${to}, or update your config.`, {
      moved_to: to,
    });
  }
}

export function trimmedCursor(after: number, floor: number): MemorySyncError {
  const message = `The log no longer holds the changes after revision ${after}; it starts after ${floor}. Read the current state again, then follow changes from there.`;
  return new MemorySyncError("not_found", message, { oldest_cursor: floor });
}

export function newerFormat(place: string, found: number, known: number): MemorySyncError {
  const message = `${place} has format ${found}, and this memory-sync reads up to format ${known}. Upgrade memory-sync. The store was not touched.`;
  return new MemorySyncError("unavailable", message);
}

export function targetNotEmpty(place: string): MemorySyncError {
  return new MemorySyncError("conflict", `${place} already holds data, which was left as it is. Name an empty store.`);
}
