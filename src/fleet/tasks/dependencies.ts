import type { Transaction } from "../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { idOf, type Task } from "./task.js";
import { loadTasks, saveTask } from "./task-entries.js";
import { type Actor, step } from "./transitions.js";

/** Dependency, then dependant. The value is the dependant's id. */
const edgeKeys = new KeySpace("dependant");

/**
 * A check cannot see an insert into a scanned range, so whoever changes a task's edges rewrites its guard and
 * whoever scans them checks it. No guard means no dependants, which spares most tasks the scan.
 */
const guardKeys = new KeySpace("guard");

/** How many dependencies a waiting task still lacks; apart from it, so that counting down does not rewrite it. */
const unmetKeys = new KeySpace("unmet");

/** Tasks that others depend on and that are missing, failed or cancelled: where the board looks for stuck work. */
export const holdUpKeys = new KeySpace("hold-up");

export const guardKey = (id: string): string => guardKeys.key(keyPart(id));

/** Each transaction's own changes to edges, by dependency, which a scan of the store does not see. */
const pendingEdges = new WeakMap<Transaction, Map<string, [dependant: string, present: boolean][]>>();

export function setEdge(tx: Transaction, dependency: string, dependant: string, present: boolean): void {
  tx.writeQuietly(edgeKeys.key(keyPart(dependency), keyPart(dependant)), present ? JSON.stringify(dependant) : null);
  tx.writeQuietly(guardKey(dependency), "1");
  const pending = pendingEdges.get(tx) ?? new Map();
  const changes = pending.get(dependency) ?? [];
  changes.push([dependant, present]);
  pendingEdges.set(tx, pending.set(dependency, changes));
}

export function setUnmet(tx: Transaction, id: string, count: number): void {
  tx.writeQuietly(unmetKeys.key(keyPart(id)), count > 0 ? String(count) : null);
}

export const holdsUp = (task: Task | undefined): boolean =>
  !task || task.state === "failed" || task.state === "cancelled";

export function setHoldUp(tx: Transaction, id: string, present: boolean): void {
  tx.writeQuietly(holdUpKeys.key(keyPart(id)), present ? JSON.stringify(id) : null);
}

/** For showing: the first dependants of a task. */
export async function readDependants(store: Store, id: string, limit: number): Promise<string[]> {
  const { entries } = await store.scan({ ...edgeKeys.range(keyPart(id)), limit });
  return entries.map(({ value }) => JSON.parse(value));
}

/** For a decision: the commit lands only if no dependant has been added or removed meanwhile. */
export async function loadDependants(tx: Transaction, id: string): Promise<string[]> {
  const [guard] = await tx.values([guardKey(id)]);
  if (guard === undefined) return [];
  const dependants = new Set<string>();
  for await (const page of tx.store.pages(edgeKeys.range(keyPart(id)))) {
    for (const { value } of page) dependants.add(JSON.parse(value));
  }
  for (const [dependant, present] of pendingEdges.get(tx)?.get(id) ?? []) {
    if (present) dependants.add(dependant);
    else dependants.delete(dependant);
  }
  return [...dependants];
}

/** In the commit that completes a task: makes ready each dependant for which it was the last one lacking. */
export async function releaseDependants(tx: Transaction, completed: Task, actor: Actor): Promise<void> {
  const dependants = await loadDependants(tx, idOf(completed));
  if (dependants.length === 0) return;
  const counts = await tx.values(dependants.map((id) => unmetKeys.key(keyPart(id))));
  for (const [at, id] of dependants.entries()) if (counts[at] !== undefined) setUnmet(tx, id, Number(counts[at]) - 1);
  const freed = dependants.filter((_, at) => counts[at] === "1");
  for (const task of await loadTasks(tx, freed)) {
    // Absent only if another process has changed things since the counts were read, and then the commit fails.
    if (task) saveTask(tx, task, step(task, actor, { state: "ready" }, { event: "ready" }));
  }
}
