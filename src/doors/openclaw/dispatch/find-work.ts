import { priorityDigits } from "../../../fleet/sort-keys.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import type { InputOf } from "../../../operations/table.js";
import type { StoreLink } from "../store-link.js";

export interface Offer {
  agent: string;
  task: TaskView;
}

/** Up to `most` for each of an agent's names, of what it could claim now: ready tasks, reviews, and lapsed leases. */
export async function offersFor(link: StoreLink, agent: string, names: string[], most: number): Promise<Offer[]> {
  const list = (query: InputOf<"task.list">) => link.call(agent, "task.list", { limit: most, ...query });
  const tasks: TaskView[] = [];
  for (const assigned_to of names) {
    tasks.push(...(await list({ state: "ready", assigned_to })).tasks);
    // These come in order of lease end, so the lapsed are first.
    tasks.push(...(await list({ state: "in_progress", assigned_to })).tasks.filter(({ lapsed }) => lapsed));
  }

  const isOpenReview = ({ review_by, worker, holder, lapsed }: TaskView) =>
    names.includes(review_by as string) && worker !== agent && (holder === null || lapsed);
  let cursor: string | undefined;
  do {
    const page = await list({ state: "in_review", limit: 500, cursor });
    tasks.push(...page.tasks.filter(isOpenReview));
    cursor = page.cursor ?? undefined;
  } while (cursor !== undefined && tasks.length < most * (names.length + 1));
  return tasks.map((task) => ({ agent, task }));
}

const dueOf = ({ deadline }: TaskView) => (deadline === null ? Number.MAX_SAFE_INTEGER : Date.parse(deadline));

/** Priority, then deadline, then age, as claims go. */
export function byUrgency({ task: a }: Offer, { task: b }: Offer): number {
  const priority = Number(priorityDigits[a.priority]) - Number(priorityDigits[b.priority]);
  return priority || dueOf(a) - dueOf(b) || Date.parse(a.created_at) - Date.parse(b.created_at);
}

/** These cost no attempt, so whoever did one last is the one who asks for the next run. */
const requests = ["assigned", "changed", "released", "retried"];

export async function requestBehind(link: StoreLink, { agent, task }: Offer): Promise<{ by: string; at: string }> {
  const timeline = task.attempt === 0 ? [] : (await link.call(agent, "task.show", { task_id: task.task_id })).timeline;
  const request = timeline.findLast(({ event }) => requests.includes(event));
  return { by: request?.agent ?? task.assigned_by, at: request?.timestamp ?? task.created_at };
}
