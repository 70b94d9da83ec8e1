import type { Call } from "../../../memory/calls/call.js";
import * as out from "../../../schemas/output.js";
import type { Store } from "../../../storage/store.js";
import { formatTime } from "../../../time/iso.js";
import { PAUSE_KEY, stopOf } from "../../controls/stops.js";
import { shortened } from "../../refusal.js";
import { allowedOperations } from "../changes/permissions.js";
import { HandoverItem, readHandover } from "../entries/handover.js";
import { dependantLinks, subtaskLinks } from "../entries/links.js";
import { mapTasks, noSuchTask, parseTask, readTimelinePart, taskKey } from "../entries/task-entries.js";
import { type Explanation, explain, isDeadEnd, reasons, type UnmetDependency } from "../rules/explain.js";
import { describeStop } from "../rules/refusals.js";
import { addresseeOf, dependenciesOf, idOf, type Task, taskStates } from "../task.js";
import { TimelineEvent } from "../task-event.js";
import { TaskView, taskFields, viewTask } from "../task-view.js";
import { markRetired } from "./retired-findings.js";
import { deadEndsOf, waiterOf } from "./stuck.js";

const MOST_LINKED = 1000;

/** Listings show the start of a title; `task.show` has all of it. */
export const listedTitle = (task: Task): string => shortened(task.assignment.title, 500);

const NextStep = out.object(
  { operation: out.string, input: out.optional(out.record(out.union(out.string, out.number, out.boolean))) },
  "NextStep",
);

export const explanationFields = {
  why: out.noted(out.string, "Where the task stands and what would move it, in a sentence or two"),
  reason: out.literal(...reasons),
  next: out.array(NextStep),
  allowed: out.noted(out.strings, "The operations that manage a task and that this caller may use on it now"),
};

const { task_id, title, state, assigned_to, holder } = taskFields;

export const TaskDetail = out.object(
  {
    task: TaskView,
    ...explanationFields,
    waiting_on: out.array(out.object({ task_id, state: out.literal(...taskStates, "missing") }, "UnmetDependency")),
    dependants: out.noted(out.strings, "The first 1,000 tasks that depend on this one"),
    subtasks: out.noted(
      out.array(out.object({ task_id, title, state, assigned_to, holder }, "Subtask")),
      "The first 1,000",
    ),
    handover: out.array(HandoverItem),
    timeline: out.noted(out.array(TimelineEvent), "The latest events that fit"),
    cursor: out.noted(out.nullable(out.integer), "Pass it back for the events before these"),
  },
  "TaskDetail",
);
export type TaskDetail = out.Type<typeof TaskDetail>;

export async function showTask(call: Call, id: string, cursor?: number): Promise<TaskDetail> {
  const { store } = call.engine;
  const { entries, now } = await store.get([taskKey(id), PAUSE_KEY]);
  const task = parseTask(entries[0]?.value);
  if (!task) throw noSuchTask(id);
  const [{ unmet, ...explanation }, dependants, subtasks, handover, { events, earlier }] = await Promise.all([
    explainStored(store, task, now),
    dependantLinks.read(store, id, MOST_LINKED),
    task.subtasks === undefined ? [] : readSubtasks(store, id),
    readHandover(store, task),
    readTimelinePart(store, task, cursor),
  ]);
  const isUnclaimed = explanation.reason === "ready" || explanation.reason === "awaiting_review";
  const stop = isUnclaimed && (await stopOf(call.engine, entries[1]?.value, addresseeOf(task), now));
  if (stop) {
    const [text, { next = [] }] = describeStop(addresseeOf(task), stop);
    explanation.why += ` ${text}`;
    explanation.next.push(...next);
  }
  const timeline = events.map(({ time, ...event }) => ({ timestamp: formatTime(time), ...event }));
  await markRetired(store, timeline);
  return {
    task: viewTask(task, now, explanation.reason === "stuck"),
    ...explanation,
    allowed: allowedOperations(call.caller, task, now),
    waiting_on: unmet,
    dependants,
    subtasks,
    handover,
    timeline,
    cursor: earlier,
  };
}

async function readSubtasks(store: Store, id: string): Promise<TaskDetail["subtasks"]> {
  const rows = await mapTasks(store, await subtaskLinks.read(store, id, MOST_LINKED), (task, _, task_id) => {
    if (!task) return [];
    return [
      {
        task_id,
        title: listedTitle(task),
        state: task.state,
        assigned_to: task.assignment.assigned_to,
        holder: task.holder ?? null,
      },
    ];
  });
  return rows.flat();
}

/** `unmet` has first those that will never complete by themselves. */
export async function explainStored(
  store: Store,
  task: Task,
  now: number,
): Promise<Explanation & { unmet: UnmetDependency[] }> {
  const ids = task.state === "waiting" && task.unmet ? dependenciesOf(task.assignment) : [];
  const all = await mapTasks(store, ids, (each, _, task_id) => ({
    task_id,
    state: each?.state ?? ("missing" as const),
  }));
  const unmet = all
    .filter(({ state }) => state !== "completed")
    .sort((a, b) => Number(isDeadEnd(b)) - Number(isDeadEnd(a)));
  const deadEnd = unmet.find(isDeadEnd) ?? (await deadEndsOf(store, [waiterOf(task)])).get(idOf(task));
  return { ...explain(task, { unmet, deadEnd }, now), unmet };
}
