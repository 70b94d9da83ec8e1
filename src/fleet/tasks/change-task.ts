import type { Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { notifyAssigner } from "../mail/notices.js";
import { contextRevisions } from "./context.js";
import { guardKey, holdsUp, releaseDependants, setHoldUp, setUnmet } from "./dependencies.js";
import { addresseeOf, isFinished, type Task } from "./task.js";
import { noSuchTask, parseTask, saveTask, taskKey } from "./task-entries.js";
import type { Actor } from "./transitions.js";

export type Transition = (task: Task, actor: Actor) => Task | Promise<Task>;

interface Target {
  id: string;
  agent: string;
  /** Finishing needs the task's guard, and asking for it with the task saves a round trip. */
  mayFinish?: boolean;
}

/** Applies a transition, with all that must happen in the same commit: notices, dependants and indexes. */
export async function changeTask(
  call: Call,
  tx: Transaction,
  { id, agent, mayFinish }: Target,
  transition: Transition,
): Promise<Task> {
  const [stored] = await tx.values(mayFinish ? [taskKey(id), guardKey(id)] : [taskKey(id)]);
  const before = parseTask(stored);
  if (!before) throw noSuchTask(id);
  const needsRoles = before.holder !== agent || before.leaseEnd === undefined || before.leaseEnd <= tx.now;
  const names = needsRoles && addresseeOf(before) !== agent ? await call.engine.roster.namesOf(agent) : [agent];
  const actor = { agent, names, now: tx.now };
  const after = await transition(before, actor);
  if (after === before) return before;

  const isNewWork = after.attempt > before.attempt && before.state !== "in_review";
  if (isNewWork && after.assignment.context_keys?.length) after.seen ??= await contextRevisions(tx.store, after);
  saveTask(tx, before, after);
  notifyAssigner(tx, after, after.events.slice(before.events.length));
  if (before.state === "waiting" && after.state !== "waiting") setUnmet(tx, id, 0);
  if (before.state === after.state || !(isFinished(before) || isFinished(after))) return after;

  const [guard] = await tx.values([guardKey(id)]);
  if (guard === undefined) return after;
  if (after.state === "completed") await releaseDependants(tx, after, actor);
  else setHoldUp(tx, id, holdsUp(after));
  return after;
}
