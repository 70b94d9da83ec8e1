import { urgencyOf } from "../../../fleet/tasks/rules/revise.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import { compareKeys } from "../../../storage/key-space.js";
import type { AgentConnections } from "../agent-connections.js";

export interface Offer {
  agent: string;
  task: TaskView;
}

const rankOf = ({ task }: Offer) =>
  urgencyOf({ assignment: task, due: task.deadline === null ? undefined : Date.parse(task.deadline) }) +
  task.created_at;

/** Merges the agents' lists, each of which the store gives in this order. */
export const byUrgency = (a: Offer, b: Offer): number => compareKeys(rankOf(a), rankOf(b));

/** These cost no attempt, so whoever did one last is the one who asks for the next run. */
const requests = ["assigned", "changed", "edited", "answered", "released", "retried"];

export async function requestBehind(
  connections: AgentConnections,
  { agent, task }: Offer,
): Promise<{ by: string; at: string }> {
  const timeline =
    task.attempt === 0 ? [] : (await connections.call(agent, "task.show", { task_id: task.task_id })).timeline;
  const request = timeline.findLast(({ event }) => requests.includes(event));
  return { by: request?.agent ?? task.assigned_by, at: request?.timestamp ?? task.created_at };
}
