import { limits } from "../../../limits.js";
import { agentOf, type Call } from "../../../memory/calls/call.js";
import { cursorAt, foreignCursor, placeIn } from "../../cursor.js";
import { claimable } from "../claims/claimable.js";
import { laneRows, placeOf } from "../entries/lanes.js";
import { subtaskLinks } from "../entries/links.js";
import { parseTask, taskKey } from "../entries/task-entries.js";
import { type IndexRow, type Lane, lanesOf } from "../entries/task-index.js";
import type { Task, TaskState } from "../task.js";
import { type Problem, problemOf, type TaskView, viewTask } from "../task-view.js";
import { needingAttention } from "./attention.js";
import { involving } from "./involvement.js";
import { deadEndsOf, waiterOf } from "./stuck.js";

export interface TaskFilter {
  state?: TaskState | undefined;
  assigned_to?: string | undefined;
  assigned_by?: string | undefined;
  holder?: string | undefined;
  involving?: string | undefined;
  parent?: string | undefined;
  attention?: Problem | undefined;
}

export interface TaskQuery extends TaskFilter {
  claimable?: boolean | undefined;
  limit?: number | undefined;
  cursor?: string | undefined;
}

/** Work under way first, finished work last. */
export const listedStates: readonly TaskState[] = [
  "in_progress",
  "blocked",
  "in_review",
  "ready",
  "waiting",
  "failed",
  "completed",
  "cancelled",
];

const heldLanes: Lane[] = ["in_progress", "blocked", "reviewing"];

/** `isStuck` is what the search that found the task says of it. */
export function matches(task: Task, filter: TaskFilter, now: number, isStuck = filter.attention === "stuck"): boolean {
  const { assigned_to, assigned_by, parent } = task.assignment;
  const facts = {
    state: task.state,
    assigned_to,
    assigned_by,
    holder: task.holder,
    parent,
    attention: filter.attention && problemOf(task, now, isStuck),
  };
  return Object.entries(facts).every(([name, value]) => (filter[name as keyof TaskFilter] ?? value) === value);
}

/** A task that may match, and the cursor's place after it. */
type Found = { id: string; place: string };

const mayMatch = (row: IndexRow, { assigned_to, assigned_by, holder }: TaskFilter) =>
  (holder ?? row.holder) === row.holder &&
  (assigned_by === undefined || (row.assignedBy ?? assigned_by) === assigned_by) &&
  (assigned_to === undefined || (row.assignedTo ?? assigned_to) === assigned_to);

/** The only assignees whose tasks in this lane may match. Undefined if anyone's may. */
async function assigneesIn({ engine }: Call, lane: Lane, filter: TaskFilter): Promise<string[] | undefined> {
  if (filter.assigned_to !== undefined) return [filter.assigned_to];
  if (filter.involving === undefined || heldLanes.includes(lane)) return undefined;
  // Queues can be very long, and what waits in a role's is no one member's.
  const isDone = lane === "completed" || lane === "failed";
  return isDone ? [...new Set(await engine.roster.namesOf(filter.involving))] : [filter.involving];
}

/** Pages of tasks that may match, in the order of listing, from the narrowest index that the filter allows. */
export async function* findTasks(
  call: Call,
  query: TaskQuery,
  states: readonly TaskState[],
  size: number,
): AsyncGenerator<Found[]> {
  const { store } = call.engine;
  const from = query.cursor === undefined ? undefined : placeIn("tasks", query.cursor);
  const { parent, attention } = query;
  const narrowed = (found: Found[]) =>
    query.involving === undefined ? found : involving(store, query.involving, found);
  // These two are states, which have lanes.
  const state = attention === "blocked" || attention === "failed" ? attention : undefined;
  const problem = state ? undefined : attention;
  // The search for stuck tasks is long, and can only find waiting ones.
  if (problem === "stuck" && !states.includes("waiting")) return;
  if (query.claimable || parent !== undefined || problem) {
    const skipped = Number(from ?? 0);
    if (!Number.isSafeInteger(skipped)) throw foreignCursor();
    let ids: string[];
    if (query.claimable) ids = (await claimable(call.engine, agentOf(call), skipped + size)).map(({ id }) => id);
    // The same number for every page, or their order would differ.
    else if (problem)
      ids = (await needingAttention(store, Math.max(size, limits.graphTasks), problem)).map(({ id }) => id);
    else ids = await subtaskLinks.read(store, parent as string, limits.graphTasks);
    yield narrowed(ids.map((id, at) => ({ id, place: `${at + 1}` })).slice(skipped));
    return;
  }
  const lanes = states
    .filter((each) => (state ?? each) === each)
    .flatMap(lanesOf)
    .filter((lane) => query.holder === undefined || heldLanes.includes(lane));
  const [, first = lanes[0], place = ""] = /^(\w+) ([^\0]+)$/.exec(from ?? "") ?? [];
  if (from !== undefined && (!place || !lanes.includes(first as Lane))) throw foreignCursor();
  for (const lane of lanes.slice(lanes.indexOf(first as Lane))) {
    const assignees = await assigneesIn(call, lane, query);
    for (let after = lane === first ? place : "", limit = size; ; limit = Math.max(limit, 1000)) {
      const rows = await laneRows(store, lane, { limit, after, assignees });
      const likely = rows.filter((row) => mayMatch(row, query));
      yield narrowed(likely.map((row) => ({ id: row.id, place: `${lane} ${placeOf(row)}` })));
      if (rows.length < limit) break;
      after = placeOf(rows.at(-1) as IndexRow);
    }
  }
}

export async function listTasks(call: Call, query: TaskQuery): Promise<{ tasks: TaskView[]; cursor: string | null }> {
  const { store } = call.engine;
  const { state, limit = 100 } = query;
  const listed = new Map<string, Task>();
  let [size, now, last, more] = [0, 0, "", false];
  search: for await (const found of findTasks(call, query, state ? [state] : listedStates, limit + 1)) {
    for (let at = 0; at < found.length; ) {
      more = listed.size === limit || size >= limits.pageBytes;
      if (more) break search;
      const page = await store.getPage(found.slice(at, at + limit - listed.size).map(({ id }) => taskKey(id)));
      now = page.now;
      for (const entry of page.entries) {
        const { id, place } = found[at++] as Found;
        const task = parseTask(entry?.value);
        last = place;
        // A task may have moved since the scan.
        if (task && matches(task, query, now) && listed.set(id, task)) size += entry?.value.length ?? 0;
      }
    }
  }
  const stuck = await deadEndsOf(store, [...listed.values()].map(waiterOf));
  const tasks = Array.from(listed, ([id, task]) => viewTask(task, now, stuck.has(id)));
  return { tasks, cursor: more ? cursorAt("tasks", last) : null };
}
