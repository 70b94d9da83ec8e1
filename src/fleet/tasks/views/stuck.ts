// Tasks that wait, directly or not, for one that is missing, failed or cancelled.
import type { Transaction } from "../../../memory/calls/transaction.js";
import type { Store } from "../../../storage/store.js";
import { guardKey, holdUpKeys, loadDependants, setHoldUp } from "../entries/dependencies.js";
import { dependantLinks } from "../entries/links.js";
import { loadTasks, mapTasks } from "../entries/task-entries.js";
import { isDeadEnd, type UnmetDependency } from "../rules/explain.js";
import { dependenciesOf, idOf, isFinished, type Task } from "../task.js";

/** Tasks that one walk reads, which keeps the time flat in a very large graph. */
const MOST_WALKED = 5000;

const waitsFor = (task: Task | undefined) =>
  task?.state === "waiting" && task.unmet ? dependenciesOf(task.assignment) : [];

/** What a walk needs of a task. */
export const waiterOf = (task: Task): [id: string, dependencies: string[]] => [idOf(task), waitsFor(task)];

/** For each of these that is stuck, the task that it is stuck on. */
export async function deadEndsOf(
  store: Store,
  waiters: ReturnType<typeof waiterOf>[],
): Promise<Map<string, UnmetDependency>> {
  const stuck = new Map<string, UnmetDependency>();
  let level = waiters.filter(([, dependencies]) => dependencies.length > 0);
  if (level.length === 0 || (await store.scan({ ...holdUpKeys.range(), limit: 1 })).entries.length === 0) return stuck;
  const waitingOn = new Map<string, string[]>();
  const found: [string, UnmetDependency][] = [];
  for (const seen = new Set<string>(); level.length > 0 && seen.size < MOST_WALKED + waiters.length; ) {
    const next: string[] = [];
    for (const [id, dependencies] of level) {
      for (const dependency of dependencies) {
        if (!waitingOn.get(dependency)?.push(id)) waitingOn.set(dependency, [id]);
        if (!seen.has(dependency) && seen.add(dependency)) next.push(dependency);
      }
    }
    level = await mapTasks(store, next, (task, _, task_id) => {
      const state = { task_id, state: task?.state ?? "missing" } as const;
      if (isDeadEnd(state)) found.push([task_id, state]);
      return [task_id, waitsFor(task)];
    });
  }
  // Back down the same edges, nearest dead end first.
  for (const [id, deadEnd] of found) {
    for (const waiter of waitingOn.get(id) ?? []) {
      if (!stuck.has(waiter) && stuck.set(waiter, deadEnd)) found.push([waiter, deadEnd]);
    }
  }
  return stuck;
}

/** Each task that others depend on and that will not complete, with the first `most` that wait for it, if any do. */
export async function* holdUps(store: Store, most: number): AsyncGenerator<{ id: string; waiting: string[] }> {
  for await (const page of store.pages(holdUpKeys.range())) {
    for (const { value } of page) {
      const id: string = JSON.parse(value);
      yield { id, waiting: await waitingFor(store, id, most) };
    }
  }
}

async function waitingFor(store: Store, id: string, most: number): Promise<string[]> {
  const waiting: string[] = [];
  for await (const ids of dependantLinks.pages(store, id, Math.min(most, 1000))) {
    waiting.push(...(await mapTasks(store, ids, (task, _, each) => (task?.state === "waiting" ? [each] : []))).flat());
    if (waiting.length >= most) break;
  }
  return waiting;
}

/** Drops hold-ups that no open task is behind, so that the search for stuck work does not grow with old plans. */
export async function dropIdleHoldUps(tx: Transaction, ids: readonly string[]): Promise<void> {
  await tx.get(ids.map(guardKey));
  for (const id of ids) {
    const dependants = await loadDependants(tx, id);
    if ((await loadTasks(tx, dependants)).some((task) => task && !isFinished(task))) continue;
    setHoldUp(tx, id, false);
    if (dependants.length === 0) tx.writeQuietly(guardKey(id), null);
  }
}

/** The first stuck tasks of the fleet, those next to their cause first. */
export async function stuckIds(store: Store, limit: number): Promise<string[]> {
  const stuck = new Set<string>();
  for await (const { waiting } of holdUps(store, limit)) {
    for (const id of waiting) stuck.add(id);
    if (stuck.size >= limit) break;
  }
  for (const id of stuck) {
    if (stuck.size >= limit) break;
    for (const next of await waitingFor(store, id, limit)) stuck.add(next);
  }
  return [...stuck].slice(0, limit);
}
