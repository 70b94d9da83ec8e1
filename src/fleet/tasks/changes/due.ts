// There is no daemon, so whichever call meets a task whose time has come deals with it.
import { unlessUnavailable } from "../../../errors.js";
import { type Call, onTheSide } from "../../../memory/calls/call.js";
import { transact } from "../../../memory/calls/transact.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import type { KeySpace } from "../../../storage/key-space.js";
import { earliestFirst, timeOfEarliestFirst } from "../../sort-keys.js";
import { loadTasks } from "../entries/task-entries.js";
import { delayKeys } from "../entries/task-index.js";
import { type Actor, FLEET, requeue } from "../rules/step.js";
import type { Task } from "../task.js";
import { applyChange } from "./change-task.js";

const BATCH = 200;

export type ClockRule = (task: Task, actor: Actor, tx: Transaction) => Task;

/** Applies a rule as the fleet itself, in commits of its own. */
export async function byTheClock(call: Call, ids: readonly string[], rule: ClockRule): Promise<void> {
  for (let at = 0; at < ids.length; at += BATCH) {
    call.signal?.throwIfAborted();
    const batch = ids.slice(at, at + BATCH);
    await transact(onTheSide(call), async (tx) => {
      await loadTasks(tx, batch);
      const actor = { agent: FLEET, names: [], now: tx.now };
      for (const id of batch) {
        // One at a time, since a change to one can reach the next.
        const [task] = await loadTasks(tx, [id]);
        const next = task && rule(task, actor, tx);
        if (task && next && next !== task) await applyChange(tx, task, next, actor);
      }
    });
  }
}

/** Applies a rule to each task of a timed index whose time has come. `next` is the time of the first that is left. */
export async function whenDue(
  call: Call,
  index: KeySpace,
  rule: ClockRule,
): Promise<{ now: number; next: number; found: boolean }> {
  const { store } = call.engine;
  const { start, end } = index.range();
  const timeOf = (key: string | undefined) => (key ? timeOfEarliestFirst(key.slice(start.length)) : Infinity);
  const { entries, now } = await store.scan({ start, end, limit: 1 });
  if (timeOf(entries[0]?.key) > now) return { now, next: timeOf(entries[0]?.key), found: false };
  const notYet = start + earliestFirst(now + 1);
  for await (const page of store.pages({ start, end: notYet })) {
    await byTheClock(
      call,
      page.map(({ value }) => JSON.parse(value)),
      rule,
    );
  }
  return { now, next: timeOf((await store.scan({ start: notYet, end, limit: 1 })).entries[0]?.key), found: true };
}

const undelay: ClockRule = (task, actor) =>
  task.notBefore !== undefined && task.notBefore <= actor.now ? requeue(task, actor, { notBefore: undefined }) : task;

/** Queues every task whose delay is over, so that it takes its place in the order of claiming. */
export const releaseDue = (call: Call) => whenDue(call, delayKeys, undelay);

/** For calls that only show tasks, which must still work on a store that cannot be written. */
export const catchUp = (call: Call) => releaseDue(call).catch(unlessUnavailable);

/** Catches up beside a cheap `read`, with which it shares a round trip, and reads again if that changed anything. */
export async function caughtUp<T>(call: Call, read: () => Promise<T>): Promise<T> {
  const [due, result] = await Promise.all([catchUp(call), read()]);
  return due?.found ? read() : result;
}
