import { createReadStream } from "node:fs";
import { MemorySyncError, messageOf } from "../../errors.js";
import type { Snapshot } from "../../storage/backend.js";
import type { Pieces } from "../../text/lines.js";
import type { Call } from "../calls/call.js";
import { stopped } from "./progress.js";
import { readExport } from "./read-export.js";
import { placeOf } from "./results.js";
import { Target } from "./target.js";
import { verifiedLoad } from "./verified-load.js";

/** Fills an empty store from an export in a file (by its absolute path) or a stream. All or nothing. */
export async function importStore(call: Call, from: string | Pieces) {
  const { store } = call.engine;
  // Follows the pointer of a store that was migrated.
  await store.head();
  const target = new Target(store.location, store.options);
  const subject = typeof from === "string" ? from : "The input";
  const pages = readExport(piecesOf(from, subject, call.signal), subject)[Symbol.asyncIterator]();
  try {
    await target.refuseUnlessEmpty();
    // Before a store is made for what may not be an export at all.
    const first = await pages.next();
    const snapshot = (async function* (): Snapshot {
      for (let page = first; !page.done; page = await pages.next()) yield page.value;
    })();
    const loaded = await verifiedLoad(call, snapshot, { backend: await target.open(), name: target.location.backend });
    await target.close();
    await store.head();
    store.wakeUps.wake();
    return { to: placeOf(target.location), ...loaded };
  } catch (error) {
    await pages.return?.();
    await target.discard();
    throw error;
  }
}

async function* piecesOf(from: string | Pieces, subject: string, signal: AbortSignal | undefined): Pieces {
  try {
    const stream = typeof from === "string" ? createReadStream(from, { highWaterMark: 64 * 1024 }) : from;
    const pieces = stream[Symbol.asyncIterator]();
    const next = () => unlessStopped(pieces.next(), signal);
    try {
      for (let piece = await next(); !piece.done; piece = await next()) yield piece.value;
    } finally {
      // Not awaited: it queues behind a read that may never end.
      pieces.return?.().catch(() => {});
    }
  } catch (cause) {
    if (cause instanceof MemorySyncError) throw cause;
    const message = `${subject} cannot be read: ${messageOf(cause)}. Nothing was imported.`;
    throw new MemorySyncError("usage", message, {}, { cause });
  }
}

/** A pipe may stay silent for ever, and Ctrl-C must still work. */
function unlessStopped<T>(waiting: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(stopped());
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    waiting.then(resolve, reject).finally(() => signal?.removeEventListener("abort", stop));
  });
}
