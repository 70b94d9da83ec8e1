import type { Transaction } from "../../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../../storage/key-space.js";
import type { Task } from "../task.js";
import { dependantLinks } from "./links.js";

/** Rewritten by whoever changes a task's dependants. No guard means no dependants, which spares most tasks a scan. */
export const guardKeys = new KeySpace("guard");

/** How many dependencies a task still lacks; apart from it, so that counting down does not rewrite it. */
const unmetKeys = new KeySpace("unmet");

/** Tasks that others depend on and that are missing, failed or cancelled: where stuck work starts. */
export const holdUpKeys = new KeySpace("hold-up");

export const guardKey = (id: string): string => guardKeys.key(keyPart(id));

export function setEdge(tx: Transaction, dependency: string, dependant: string, present: boolean): void {
  dependantLinks.set(tx, dependency, dependant, present);
  tx.writeQuietly(guardKey(dependency), "1");
}

export function setUnmet(tx: Transaction, id: string, count: number): void {
  tx.writeQuietly(unmetKeys.key(keyPart(id)), count > 0 ? String(count) : null);
}

export const holdsUp = (task: Task | undefined): boolean =>
  !task || task.state === "failed" || task.state === "cancelled";

export function setHoldUp(tx: Transaction, id: string, present: boolean): void {
  tx.writeQuietly(holdUpKeys.key(keyPart(id)), present ? JSON.stringify(id) : null);
}

/** For a decision: the commit lands only if no dependant has been added or removed meanwhile. */
export async function loadDependants(tx: Transaction, id: string): Promise<string[]> {
  const [guard] = await tx.values([guardKey(id)]);
  return guard === undefined ? [] : dependantLinks.load(tx, id);
}

/** In the commit that completes a task: the dependants for which it was the last one lacking. */
export async function countDownDependants(tx: Transaction, completed: string): Promise<string[]> {
  const dependants = await loadDependants(tx, completed);
  if (dependants.length === 0) return [];
  const counts = await tx.values(dependants.map((id) => unmetKeys.key(keyPart(id))));
  for (const [at, id] of dependants.entries()) if (counts[at] !== undefined) setUnmet(tx, id, Number(counts[at]) - 1);
  return dependants.filter((_, at) => counts[at] === "1");
}
