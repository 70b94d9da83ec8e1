// Which tasks are an agent's, whether they were addressed to it by name or through a role.
import type { Store } from "../../../storage/store.js";
import { mapTasks, readTimeline } from "../entries/task-entries.js";
import { addresseeOf, type Task } from "../task.js";

const namesOn = (task: Task) => [task.assignment.assigned_to, addresseeOf(task), task.holder, task.worker];

/** A failed task no longer names who held it, but its timeline does. */
async function lastHolderOf(store: Store, task: Task): Promise<string | undefined> {
  return (await readTimeline(store, task)).findLast(({ event }) => event === "claimed" || event === "taken_over")
    ?.agent;
}

/** Those that are assigned to the agent or await its review, and those that it holds, submitted or failed. */
export async function involving<Found extends { id: string }>(
  store: Store,
  agent: string,
  found: Found[],
): Promise<Found[]> {
  const isInvolved = async (task: Task | undefined) =>
    task !== undefined &&
    (namesOn(task).includes(agent) || (task.state === "failed" && (await lastHolderOf(store, task)) === agent));
  const ids = found.map(({ id }) => id);
  const verdicts = await Promise.all(await mapTasks(store, ids, isInvolved));
  return found.filter((_, at) => verdicts[at]);
}
