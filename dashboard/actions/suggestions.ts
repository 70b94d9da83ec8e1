import { call } from "../api/request.js";
import { oneLine } from "../parts/agent-text.js";

export type Suggest = (signal: AbortSignal | null) => Promise<{ value: string; label?: string }[]>;

/** The agents and roles that work or mail can go to. */
export const addresseesOf = (agents: { id: string; roles: string[] }[] = []): string[] =>
  [...new Set(agents.flatMap(({ id, roles }) => [id, ...roles]))].sort();

export const addressees: Suggest = async (signal) =>
  addresseesOf((await call("agent.list", {}, signal)).agents).map((value) => ({ value }));

export const addresseesAnd =
  (...others: string[]): Suggest =>
  async (signal) => {
    const known = (await addressees(signal)).filter(({ value }) => !others.includes(value));
    return [...known, ...others.map((value) => ({ value }))];
  };

/** Open work comes first in the list, and is what a new task is likely to be linked to. */
export const taskIds: Suggest = async (signal) => {
  const { tasks } = await call("task.list", { limit: 200 }, signal);
  return tasks.map(({ task_id, title }) => ({ value: task_id, label: oneLine(title) }));
};
