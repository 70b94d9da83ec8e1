import { MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { stringifyJson } from "../../json/stringify.js";
import { limits } from "../../limits.js";
import { findReceipt, isReceiptKey, withReceipt } from "../../storage/receipts.js";
import { authorOf, type Call } from "./call.js";
import { KeyQueue } from "./key-queue.js";
import { Transaction } from "./transaction.js";

export interface Committed<T> {
  result: T;
  /** That of the last logged write; 0 when nothing was written. */
  revision: number;
}

/**
 * Runs `body` and commits what it wrote, again from the start whenever something that it read has changed.
 * With a request id the result (plain JSON) is kept, and a repeat of the request gets it back.
 * An operation passes its request id to one `transact` at most.
 */
export async function transact<T>(
  call: Call,
  body: (tx: Transaction) => Promise<T>,
  agent = authorOf(call),
): Promise<Committed<T>> {
  const { store, registry, roster } = call.engine;
  const id = receiptIdOf(call);
  let endTurn: (() => void) | undefined;
  let deadline = 0;
  try {
    for (let conflicts = 0; ; conflicts++) {
      const tx = new Transaction(store, agent);
      let result: T;
      try {
        result = await body(tx);
      } catch (error) {
        // What refuses a repeated request is often the first request's own success.
        const first = id === undefined ? undefined : await replay<T>(call);
        if (first) return first;
        throw error;
      }
      const commit = tx.toCommit();
      if (!commit) return (id !== undefined && (await replay<T>(call))) || { result, revision: 0 };

      roster.introduce(commit);
      // After the reads, so that nothing written since a caller lost its access can be claimed by it.
      if (call.waiting) await call.waiting.confirmAccess();
      const outcome = await store.commit(id === undefined ? commit : withReceipt(commit, id, stringifyJson([result])));
      if (outcome.ok) {
        roster.introduced(agent);
        return { result, revision: outcome.revision };
      }

      const first = isReceiptKey(outcome.key) && (await replay<T>(call));
      if (first) return first;
      roster.forget(outcome.key);
      if (registry.forget(outcome.key)) continue;
      endTurn ??= await call.engine.service(KeyQueue).take(outcome.key);
      deadline ||= performance.now() + limits.lockWaitMs;
      if (performance.now() > deadline) {
        throw new MemorySyncError("conflict", "Other writers kept changing what this call depends on. Try again.");
      }
      if (conflicts >= 2) await backOff(conflicts);
    }
  } finally {
    endTurn?.();
  }
}

// Scoped to the agent, so that nobody can fetch another's result by guessing an id.
const receiptIdOf = (call: Call) => (call.requestId === undefined ? undefined : `${call.requestId} ${authorOf(call)}`);

/** The result of an earlier call with this call's request id. */
export async function replay<T>(call: Call): Promise<Committed<T> | undefined> {
  const id = receiptIdOf(call);
  const receipt = id === undefined ? undefined : await findReceipt(call.engine.store, id);
  return receipt && { result: parseJson<[T]>(receipt.memo)[0], revision: receipt.revision };
}

/** Random, so that processes that collided do not collide again. */
export function backOff(conflicts: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, Math.random() * Math.min(2 * conflicts, 25)));
}
