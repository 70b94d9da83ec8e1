import { MemorySyncError } from "../../errors.js";
import type { Turn } from "../../storage/local/turn.js";
import { authorOf, type Call } from "./call.js";
import { Conflicts } from "./conflicts.js";
import { KeyQueue } from "./key-queue.js";
import { type Abridge, type Committed, isReceiptKey, replay, withReceipt } from "./receipts.js";
import { Transaction } from "./transaction.js";

/**
 * Runs `body` and commits what it wrote, again from the start whenever something that it read has changed.
 * With a request id the result (plain JSON) is kept, and a repeat of the request gets it back.
 * An operation passes its request id to one `transact` at most.
 */
export async function transact<T>(
  call: Call,
  body: (tx: Transaction) => Promise<T>,
  agent = authorOf(call),
  abridge?: Abridge<T>,
): Promise<Committed<T>> {
  const { store, registry, roster } = call.engine;
  let conflicts: Conflicts | undefined;
  let turn: Turn | undefined;
  try {
    for (let mayGuess = true; ; mayGuess = false) {
      turn?.leave();
      // A side commit is part of the turn of the call that it serves.
      turn = store.turn?.isContended && !call.isSide ? store.turn : undefined;
      if (turn) await turn.enter();
      const tx = new Transaction(store, agent, mayGuess);
      let result: T;
      try {
        result = await body(tx);
      } catch (error) {
        if (tx.guessed) continue;
        // What refuses a repeated request is often the first request's own success.
        const first = await replay(call, abridge);
        if (first) return first;
        throw error;
      }
      const commit = tx.toCommit();
      if (!commit && tx.guessed) continue;
      if (!commit) return (await replay(call, abridge)) ?? { result, revision: 0 };

      roster.introduce(commit);
      // After the reads, so that nothing written since a caller lost its access can be claimed by it.
      if (call.waiting) await call.waiting.confirmAccess();
      const outcome = await store.commit(withReceipt(call, commit, result, abridge));
      if (outcome.ok) {
        roster.introduced(agent);
        return { result, revision: outcome.revision };
      }

      turn?.leave();
      turn = undefined;
      const first = isReceiptKey(outcome.key) && (await replay(call, abridge));
      if (first) return first;
      roster.forget(outcome.key);
      if (registry.forget(outcome.key)) continue;
      const hasRival = !store.hasTaken(outcome.revision);
      if (tx.guessed?.includes(outcome.key)) {
        if (hasRival) store.guesses?.shun(outcome.key);
        continue;
      }
      if (hasRival) await store.noteRival();
      // The call that a side commit serves may be at the head of the shared queue, waiting for it.
      conflicts ??= new Conflicts(call.isSide ? new KeyQueue() : call.engine.service(KeyQueue));
      if (!(await conflicts.waitAfter(outcome.key))) {
        throw new MemorySyncError("conflict", "Other writers kept changing what this call depends on. Try again.");
      }
    }
  } finally {
    turn?.leave();
    conflicts?.end();
  }
}
