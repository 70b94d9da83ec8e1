import type { Engine } from "../memory/calls/engine.js";
import type { Store } from "../storage/store.js";
import { formatTime } from "../time/iso.js";
import { earliestFirst, priorityDigits } from "./sort-keys.js";
import { holdUpKeys, readDependants } from "./tasks/dependencies.js";
import { laneRows } from "./tasks/list-tasks.js";
import { explain, unmetDependencies } from "./tasks/show-task.js";
import { hasLapsed, idOf, type Task, type TaskState } from "./tasks/task.js";
import { readTasks } from "./tasks/task-entries.js";
import { addresseesIn, indexKeys, indexRow, taskCounts } from "./tasks/task-index.js";
import { viewTask } from "./tasks/task-view.js";

const problems = ["lapsed", "blocked", "failed", "stuck", "overdue"] as const;
type Problem = (typeof problems)[number];

export type BoardTask = ReturnType<typeof summarize>;

export interface Board {
  now: string;
  revision: number;
  counts: Record<TaskState, number>;
  /** "stuck" is waiting for a task that is missing, failed or cancelled. */
  attention: (BoardTask & { problem: Problem; why: string })[];
  /** True when more tasks need attention than are listed. */
  more: boolean;
  agents: { id: string; roles: string[]; last_active: string | null; holding: BoardTask[] }[];
}

/** Tasks that are held are few beside those that are queued; past this many the board shows the oldest leases. */
const MOST_HELD = 500;

/** The fleet at a glance, at a cost set by `limit` and not by the number of tasks. */
export async function readBoard({ store, roster }: Engine, limit: number): Promise<Board> {
  const summary = await store.read((backend) => backend.summary());
  const lanes = await Promise.all([
    ...(["in_progress", "reviewing", "blocked"] as const).map((lane) => laneRows(store, lane, { limit: MOST_HELD })),
    laneRows(store, "failed", { limit: limit + 1 }),
  ]);
  const [overdue, stuck] = await Promise.all([overdueIds(store, summary.now, limit + 1), stuckIds(store, limit + 1)]);
  const read = await readTasks(store, [...new Set([...lanes.flat().map((row) => row.id), ...stuck, ...overdue])]);
  const tasks = read.tasks.filter((task) => task !== undefined);

  const troubled = tasks.flatMap((task) => {
    const problem = problemOf(task, read.now, stuck);
    return problem ? [{ task, problem }] : [];
  });
  troubled.sort((a, b) => problems.indexOf(a.problem) - problems.indexOf(b.problem));
  const attention = troubled.slice(0, limit).map(async ({ task, problem }) => {
    return {
      ...summarize(task, read.now),
      problem,
      why: explain(task, await unmetDependencies(store, task), read.now),
    };
  });

  const lastActive = new Map(summary.agents.map((tally) => [tally.agent, formatTime(tally.lastActive)]));
  const agents = [...(await roster.agents(summary))].map(([id, roles]) => {
    const holding = tasks.filter((task) => task.holder === id).map((task) => summarize(task, read.now));
    return { id, roles: [...roles], last_active: lastActive.get(id) ?? null, holding };
  });
  return {
    now: formatTime(read.now),
    revision: summary.revision,
    counts: taskCounts(summary.counters),
    attention: await Promise.all(attention),
    more: troubled.length > limit,
    agents: agents.sort((a, b) => (a.id < b.id ? -1 : 1)),
  };
}

function summarize(task: Task, now: number) {
  const { task_id, title, state, priority, assigned_to, holder, attempt, ...view } = viewTask(task, now);
  const { progress_pct, lease_expires_at, deadline, lapsed, overdue, updated_at } = view;
  const standing = { progress_pct, lease_expires_at, deadline, lapsed, overdue, updated_at };
  return { task_id, title, state, priority, assigned_to, holder, attempt, ...standing };
}

function problemOf(task: Task, now: number, stuck: Set<string>): Problem | undefined {
  if (hasLapsed(task, now)) return "lapsed";
  if (task.state === "blocked" || task.state === "failed") return task.state;
  if (task.state === "waiting" && stuck.has(idOf(task))) return "stuck";
  return viewTask(task, now).overdue ? "overdue" : undefined;
}

/** Within a priority the queue is in order of deadline, so the overdue tasks are at its front. */
async function overdueIds(store: Store, now: number, limit: number): Promise<string[]> {
  const ids: string[] = [];
  for (const lane of ["ready", "review", "waiting"] as const) {
    for (const addressee of await addresseesIn(store, lane)) {
      const fronts = Object.values(priorityDigits).map((priority) => {
        const start = indexKeys.range(lane, addressee).start + priority;
        return store.scan({ start, end: start + earliestFirst(now), limit });
      });
      for (const { entries } of await Promise.all(fronts)) ids.push(...entries.map((entry) => indexRow(entry).id));
      if (ids.length >= limit) return ids.slice(0, limit);
    }
  }
  return ids;
}

async function stuckIds(store: Store, limit: number): Promise<Set<string>> {
  const stuck = new Set<string>();
  for await (const page of store.pages(holdUpKeys.range(), limit)) {
    for (const { value } of page) {
      const { tasks } = await readTasks(store, await readDependants(store, JSON.parse(value), MOST_HELD));
      for (const task of tasks) if (task?.state === "waiting" && stuck.add(idOf(task)).size >= limit) return stuck;
    }
  }
  return stuck;
}
