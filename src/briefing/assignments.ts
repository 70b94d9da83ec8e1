// How the tasks that an agent assigned stand.
import type { NextStep } from "../errors.js";
import { laneRows } from "../fleet/tasks/entries/lanes.js";
import { type Lane, openCounterOf } from "../fleet/tasks/entries/task-index.js";
import { idOf, type Task } from "../fleet/tasks/task.js";
import { type Problem, problemOf, problems } from "../fleet/tasks/task-view.js";
import { explainStored } from "../fleet/tasks/views/show-task.js";
import { deadEndsOf, waiterOf } from "../fleet/tasks/views/stuck.js";
import type { Store } from "../storage/store.js";
import { BoundedReader } from "./bounded-reader.js";

export interface Assignment {
  task: Task;
  /** Present when it needs attention. */
  trouble?: { problem: Problem; why: string; next: NextStep[] };
}

export interface Assignments {
  open: number;
  /** Open and failed ones, those that need attention first. */
  listed: Assignment[];
  /** There are others. */
  more: boolean;
}

export const NO_ASSIGNMENTS: Assignments = { open: 0, listed: [], more: false };

const openLanes: Lane[] = ["blocked", "in_progress", "reviewing", "waiting", "review", "review_later", "ready"];

/** No index goes by assigner. Each lane has its lapsed and overdue tasks at the front, so only that is looked at. */
const ROWS_OF_A_LANE = 500;

export async function readAssignments(store: Store, agent: string, most: number): Promise<Assignments> {
  const { counters } = await store.read((backend) => backend.summary());
  const open = counters[openCounterOf(agent)] ?? 0;
  const lanes = await Promise.all(
    [...(open > 0 ? openLanes : []), "failed" as const].map(async (lane) => {
      // Most of a lane is often one assigner's, and then its first rows are enough.
      for (let limit = most + 1; ; limit = ROWS_OF_A_LANE) {
        const rows = await laneRows(store, lane, { limit });
        const own = rows.filter(({ assignedBy }) => assignedBy === agent);
        if (own.length > most || rows.length < limit || limit === ROWS_OF_A_LANE) return own.slice(0, most + 1);
      }
    }),
  );
  const ids = new Set(lanes.flat().map(({ id }) => id));
  if (ids.size === 0) return { open, listed: [], more: open > 0 };
  const [{ tasks: found }, { now }] = await Promise.all([new BoundedReader(store).tasks([...ids]), store.head()]);
  const stuck = await deadEndsOf(store, found.map(waiterOf));
  const placeOf = (problem: Problem | null) => (problem ? problems.indexOf(problem) : problems.length);
  const first = found
    .map((task) => ({ task, problem: problemOf(task, now, stuck.has(idOf(task))) }))
    .sort((a, b) => placeOf(a.problem) - placeOf(b.problem))
    .slice(0, most);
  const listed = await Promise.all(
    first.map(async ({ task, problem }) =>
      problem ? { task, trouble: { problem, ...(await explainStored(store, task, now)) } } : { task },
    ),
  );
  const openListed = first.filter(({ problem }) => problem !== "failed").length;
  return { open, listed, more: ids.size > first.length || open > openListed };
}
