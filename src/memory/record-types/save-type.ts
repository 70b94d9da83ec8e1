import { authorOf, type Call } from "../calls/call.js";
import { transact } from "../calls/transact.js";
import { holdKeyOf, type Lookup } from "./registry.js";
import type { Trial } from "./trial.js";

/** Also how long a type's writers wait if the process that registers it dies. */
const HOLD_MS = 2000;

/**
 * Stores a new version. False, with the type as it was, when the plan must be made again: someone else registered
 * first, or a record written during the trial fails it.
 *
 * No check can see a new key, so the last records are tried under a hold. Taking it rewrites the type's entry, which
 * every typed write checks, and `Registry.load` waits while it lasts. It expires, and then this commit fails.
 */
export async function saveType(
  call: Call,
  { key, revision }: Lookup,
  texts: { before: string; after: string },
  trial: Trial | undefined,
  result: unknown,
  attempt: number,
): Promise<boolean> {
  const { store, registry } = call.engine;
  const hold = holdKeyOf(key);
  const release = { key: hold, value: null, quiet: true };
  const agent = authorOf(call);
  let held = 0;
  if (trial) {
    await trial.catchUp();
    if (trial.failed > 0) return false;
    const ttl = HOLD_MS * (1 + attempt);
    const writes = [
      { key, value: texts.before },
      { key: hold, value: "1", quiet: true, ttl },
    ];
    const taken = await store.commit({ agent, checks: [{ key, revision }], writes });
    if (!taken.ok) return false;
    held = taken.revision;
  }
  let saved = false;
  try {
    await trial?.catchUp();
    if (trial?.failed) return false;
    const committed = await transact(call, async (tx) => {
      const [entry, holding] = await tx.get([key, hold]);
      if ((entry?.revision ?? 0) !== (held || revision) || (holding?.revision ?? 0) !== held) return undefined;
      tx.write({ key, value: texts.after });
      if (held) tx.write(release);
      return result;
    });
    saved = committed.result !== undefined;
    return saved;
  } finally {
    registry.forget(key);
    if (held && !saved) await store.commit({ agent, checks: [{ key: hold, revision: held }], writes: [release] });
  }
}
