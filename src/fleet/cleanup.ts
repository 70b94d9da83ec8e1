import { type Call, OPERATOR } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import type { Transaction } from "../memory/calls/transaction.js";
import type { Store } from "../storage/store.js";
import { removeLogsOfRemovedTasks } from "./logs/log-entries.js";
import { takeFromInboxes } from "./mail/inboxes.js";
import { unreadBy } from "./mail/mailbox.js";
import { listingKeys, messageKey, messageKeys, parseMessage, type StoredMessage, threadOf } from "./mail/message.js";
import { latestFirst } from "./sort-keys.js";
import { guardKey, holdUpKeys, loadDependants, setEdge, setHoldUp } from "./tasks/entries/dependencies.js";
import { subtaskLinks } from "./tasks/entries/links.js";
import { deleteTask, loadTasks, readTasks } from "./tasks/entries/task-entries.js";
import { addresseesIn, indexKeys, indexRow } from "./tasks/entries/task-index.js";
import { dependenciesOf, idOf, isFinished, type Task } from "./tasks/task.js";
import { dropIdleHoldUps } from "./tasks/views/stuck.js";

const BATCH = 500;

/** Removes finished tasks and acknowledged mail of at least this age, unless something open depends on them. */
export async function removeFinished(request: Call, ageMs: number): Promise<{ tasks: number; messages: number }> {
  // Many commits, each of which is safe to repeat, so none carries the request's id.
  const call = { ...request, requestId: undefined };
  const { store } = call.engine;
  const cutoff = (await store.head()).now - ageMs;
  const commit = async (body: (tx: Transaction) => Promise<number>) => (await transact(call, body, "")).result;

  let tasks = 0;
  // Completed tasks go last: a failed or cancelled dependant that stays may be retried, and needs them.
  for (const lane of ["cancelled", "failed", "completed"] as const) {
    for (const addressee of await addresseesIn(store, lane)) {
      const { start, end } = indexKeys.range(lane, addressee);
      for await (const page of store.pages({ start: start + latestFirst(cutoff), end }, BATCH)) {
        const ids = page.map((entry) => indexRow(entry).id);
        tasks += await commit((tx) => removeTasks(tx, ids, cutoff));
      }
    }
  }
  await removeLogsOfRemovedTasks(call);
  for await (const page of store.pages(holdUpKeys.range(), BATCH)) {
    await transact(
      call,
      (tx) =>
        dropIdleHoldUps(
          tx,
          page.map(({ value }) => JSON.parse(value)),
        ),
      "",
    );
  }

  const liveThreads = await findLiveThreads(store, cutoff);
  let messages = 0;
  for await (const page of storedMessages(store)) {
    const old = page.filter((message) => message.time <= cutoff && !liveThreads.has(threadOf(message)));
    messages += await commit((tx) => removeMessages(tx, old));
  }
  return { tasks, messages };
}

async function removeTasks(tx: Transaction, ids: string[], cutoff: number): Promise<number> {
  await tx.get(ids.map(guardKey));
  const removable: Task[] = [];
  for (const task of await loadTasks(tx, ids)) {
    if (!task || !isFinished(task) || task.finished > cutoff) continue;
    const dependants = (await loadTasks(tx, await loadDependants(tx, idOf(task)))).filter(
      (other) => other !== undefined,
    );
    const needsIt = (other: Task) => (task.state === "completed" ? other.state !== "completed" : !isFinished(other));
    // A parent that may still run will ask for its subtasks' results, and they count against it.
    const [parent] = task.assignment.parent === undefined ? [] : await loadTasks(tx, [task.assignment.parent]);
    if (!dependants.some(needsIt) && !task.subtasks && !(parent && needsIt(parent))) removable.push(task);
  }
  for (const task of removable) {
    const id = idOf(task);
    deleteTask(tx, task);
    await takeFromInboxes(tx, OPERATOR, Object.values(task.told ?? {}));
    if (task.assignment.parent !== undefined) subtaskLinks.set(tx, task.assignment.parent, id, false);
    const ids = dependenciesOf(task.assignment);
    for (const [at, dependency] of (await loadTasks(tx, ids)).entries()) {
      setEdge(tx, ids[at] as string, id, false);
      if (!dependency) setHoldUp(tx, ids[at] as string, true);
    }
    // Dependants that stay keep their edges. As a hold-up, a removed task loses its guard once they have gone too.
    if ((await tx.values([guardKey(id)]))[0] !== undefined) setHoldUp(tx, id, true);
  }
  return removable.length;
}

async function* storedMessages(store: Store): AsyncGenerator<StoredMessage[]> {
  for await (const page of store.pages(messageKeys.range(), BATCH)) {
    yield page.map(({ value }) => parseMessage(value) as StoredMessage);
  }
}

/** A thread stays whole while any of it is recent, unacknowledged, or about an open task. */
async function findLiveThreads(store: Store, cutoff: number): Promise<Set<string>> {
  const live = new Set<string>();
  for await (const page of storedMessages(store)) {
    const unread = await unreadBy(store, page);
    const { tasks } = await readTasks(store, [...new Set(page.flatMap(({ record }) => record.task_id ?? []))]);
    const open = new Set(tasks.flatMap((task) => (task && !isFinished(task) ? [idOf(task)] : [])));
    for (const [at, message] of page.entries()) {
      const isLive = message.time > cutoff || unread[at]?.length || open.has(message.record.task_id ?? "");
      if (isLive) live.add(threadOf(message));
    }
  }
  return live;
}

async function removeMessages(tx: Transaction, messages: StoredMessage[]): Promise<number> {
  const entries = await tx.get(messages.map(({ record }) => messageKey(record.message_id)));
  // With an age of 0, a message may have arrived since the threads were looked at.
  const unread = await unreadBy(tx.store, messages);
  const present = messages.filter(
    (message, at) => !unread[at]?.length && parseMessage(entries[at]?.value)?.order === message.order,
  );
  for (const message of present) {
    tx.write({ key: messageKey(message.record.message_id), value: null });
    for (const key of listingKeys(message)) tx.writeQuietly(key, null);
  }
  return present.length;
}
