import { limits } from "../limits.js";
import { type Call, OPERATOR } from "../memory/calls/call.js";
import * as out from "../schemas/output.js";
import { keyPart } from "../storage/key-space.js";
import { formatTime } from "../time/iso.js";
import { BudgetView, readBudgets } from "./controls/budgets.js";
import { readPauses } from "./controls/stops.js";
import { readAlerts } from "./notices/standing-notices.js";
import { allowedOperations } from "./tasks/changes/permissions.js";
import { laneRows } from "./tasks/entries/lanes.js";
import { mapTasks, readTasks } from "./tasks/entries/task-entries.js";
import { indexKeys, indexRow, openByAssigner, taskCounts } from "./tasks/entries/task-index.js";
import { type Task, type TaskState, taskStates } from "./tasks/task.js";
import { problems, type TaskView, taskFields, viewTask } from "./tasks/task-view.js";
import { MOST_HELD, needingAttention, type Troubled } from "./tasks/views/attention.js";
import { explainStored, explanationFields, listedTitle } from "./tasks/views/show-task.js";

const summarized = [
  ...([
    "task_id",
    "title",
    "state",
    "priority",
    "assigned_by",
    "assigned_to",
    "holder",
    "attempt",
    "progress_pct",
  ] as const),
  ...(["lease_expires_at", "deadline", "lapsed", "overdue", "updated_at"] as const),
];
type Summarized = (typeof summarized)[number];

const pick = <Source extends Record<Summarized, unknown>>(source: Source) =>
  Object.fromEntries(summarized.map((name) => [name, source[name]])) as Pick<Source, Summarized>;

const BoardTask = out.object(pick(taskFields), "BoardTask");
export type BoardTask = out.Type<typeof BoardTask>;

export const TaskCounts = out.object(
  Object.fromEntries(taskStates.map((state) => [state, out.integer])) as Record<TaskState, typeof out.integer>,
  "TaskCounts",
);

export const Board = out.object(
  {
    now: out.time,
    revision: out.integer,
    counts: TaskCounts,
    attention: out.array(
      out.extend(BoardTask, { problem: out.literal(...problems), ...explanationFields }, "TroubledTask"),
    ),
    more: out.noted(out.boolean, "More tasks need attention than are listed"),
    approvals: out.noted(out.array(BoardTask), "The first tasks that wait for the operator's verdict"),
    paused: out.noted(out.strings, "Agents and roles; * is the whole fleet"),
    alerts: out.noted(out.strings, "Trouble that is no one task's, such as that landing is paused"),
    floods: out.noted(
      out.array(out.object({ agent: out.string, open_tasks: out.integer }, "Flood")),
      "Assigners with very many open tasks",
    ),
    budgets: out.array(BudgetView),
    agents: out.array(
      out.object(
        { id: out.string, roles: out.strings, last_active: out.nullable(out.time), holding: out.array(BoardTask) },
        "BoardAgent",
      ),
    ),
  },
  "Board",
);
export type Board = out.Type<typeof Board>;

const summarize = (task: Task, now: number): BoardTask => ({
  ...pick<TaskView>(viewTask(task, now)),
  title: listedTitle(task),
});

/** The first `limit`, in which every kind of problem has a place. */
function shareOut(troubled: Troubled[], limit: number): Troubled[] {
  const firsts = problems.flatMap((kind) => troubled.find(({ problem }) => problem === kind) ?? []);
  const shown = new Set([...new Set([...troubled.slice(0, 1), ...firsts, ...troubled])].slice(0, limit));
  return troubled.filter((each) => shown.has(each));
}

/** The fleet at a glance, at a cost set by `limit` and not by the number of tasks. */
export async function readBoard({ engine, caller }: Call, limit: number): Promise<Board> {
  const { store, roster, settings } = engine;
  const summary = await store.read((backend) => backend.summary());
  const [troubled, unapproved, paused, budgets, ...heldLanes] = await Promise.all([
    needingAttention(store, limit + 1),
    store.scan({ ...indexKeys.range("review", keyPart(OPERATOR)), limit }),
    readPauses(store),
    readBudgets(engine, summary.now),
    ...(["in_progress", "reviewing", "blocked"] as const).map((lane) => laneRows(store, lane, { limit: MOST_HELD })),
  ]);
  const attention: Board["attention"] = [];
  // One at a time, so that large tasks are never in memory together.
  for (const { id, problem } of shareOut(troubled, limit)) {
    const {
      tasks: [task],
      now,
    } = await readTasks(store, [id]);
    if (!task) continue;
    const { unmet: _, ...explanation } = await explainStored(store, task, now);
    attention.push({ ...summarize(task, now), problem, ...explanation, allowed: allowedOperations(caller, task, now) });
  }
  const summarizeAll = async (rows: { id: string }[]) => {
    const ids = [...new Set(rows.map(({ id }) => id))];
    return (await mapTasks(store, ids, (task, now) => (task ? [summarize(task, now)] : []))).flat();
  };
  const held = await summarizeAll(heldLanes.flat());

  const lastActive = new Map(summary.agents.map((tally) => [tally.agent, formatTime(tally.lastActive)]));
  const agents = Array.from(await roster.agents(summary), ([id, roles]) => {
    const holding = held.filter((task) => task.holder === id);
    return { id, roles: [...roles], last_active: lastActive.get(id) ?? null, holding };
  });
  const flood = Math.max(1, (settings.limits?.openTasks ?? limits.agent.openTasks) / 2);
  const floods = openByAssigner(summary.counters)
    .filter(([, count]) => count >= flood)
    .sort(([, a], [, b]) => b - a);
  return {
    now: formatTime(summary.now),
    revision: summary.revision,
    counts: taskCounts(summary.counters),
    attention,
    more: troubled.length > limit,
    approvals: await summarizeAll(unapproved.entries.map(indexRow)),
    paused,
    alerts: caller.access === "admin" ? await readAlerts(store, limit) : [],
    floods: floods.map(([agent, open_tasks]) => ({ agent, open_tasks })),
    budgets,
    agents: agents.sort((a, b) => (a.id < b.id ? -1 : 1)),
  };
}
