import { MemorySyncError } from "../../errors.js";
import type { Snapshot, SnapshotItem } from "../../storage/backend.js";
import { isUserKey } from "../../storage/key-space.js";
import type { CallOptions } from "../calls/call.js";

/** Progress counts keys and changes only, as a store knows those totals in advance. */
const isCounted = (item: SnapshotItem) => item.kind === "change" || (item.kind === "entry" && isUserKey(item.key));

export const stopped = () => new MemorySyncError("unavailable", "Stopped before the end. Nothing was changed.");

/** The same snapshot, reporting each page that is taken, and failing once the caller has given up. */
export async function* withProgress(snapshot: Snapshot, call: CallOptions, step: string, total?: number): Snapshot {
  let done = 0;
  for await (const page of snapshot) {
    if (call.signal?.aborted) throw stopped();
    for (const item of page) if (isCounted(item)) done++;
    call.onProgress?.({ step, done, total: total === undefined ? undefined : Math.max(done, total) });
    yield page;
  }
}
