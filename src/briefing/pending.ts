import { inboxKeys } from "../fleet/mail/message.js";
import { claimable } from "../fleet/tasks/claims/claimable.js";
import type { Engine } from "../memory/calls/engine.js";
import { keyPart } from "../storage/key-space.js";

/** Counting stops here, so that a long backlog costs no more than a short one. */
export const MOST_PENDING = 10;

/** Counts unacknowledged messages, and the tasks and reviews that a claim could take. */
export async function countPending(engine: Engine, agent: string) {
  const [inbox, tasks] = await Promise.all([
    engine.store.scan({ ...inboxKeys.range(keyPart(agent)), limit: MOST_PENDING }),
    claimable(engine, agent, MOST_PENDING),
  ]);
  return { mail: inbox.entries.length, claimable: tasks.length };
}
