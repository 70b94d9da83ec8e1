import type { Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import type { TaskAssignment } from "../../schemas/records.js";
import { parseTime } from "../../time/iso.js";
import { quoted, Refusal } from "../refusal.js";
import { isSameRecord } from "../same-record.js";
import { arrival, earliestFirst, priorityDigits } from "../sort-keys.js";
import { refuseCycles } from "./cycles.js";
import { guardKey, holdsUp, setEdge, setHoldUp, setUnmet } from "./dependencies.js";
import { type Review, reviewOf } from "./reviewer.js";
import { dependenciesOf, type Task } from "./task.js";
import { loadTasks, saveTask, taskKey } from "./task-entries.js";
import { describeState, refuse } from "./transitions.js";

interface Planned {
  assignment: TaskAssignment;
  before: Task | undefined;
  review: Review | undefined;
  dependencies: string[];
}

/** Makes or changes tasks, all or none. Resolves to each one's task, in order. */
export async function assign(call: Call, tx: Transaction, assignments: readonly TaskAssignment[]): Promise<Task[]> {
  const stored = await loadTasks(
    tx,
    assignments.map(({ task_id }) => task_id),
  );
  const tasks = new Map<string, Task>();
  const planned = new Map<string, Planned>();
  const reviews = new Map<string, Review>();
  for (const [at, assignment] of assignments.entries()) {
    const id = assignment.task_id;
    const before = stored[at];
    const twin = planned.get(id)?.assignment ?? tasks.get(id)?.assignment;
    if (twin) {
      if (!isSameRecord(twin, assignment))
        throw new Refusal("invalid", `Two different tasks have the id ${quoted(id)}.`);
    } else if (before && isSameRecord(before.assignment, assignment)) tasks.set(id, before);
    else {
      if (before) checkChangeable(call, before, assignment);
      let review: Review | undefined;
      if (assignment.review_by !== undefined || call.engine.settings.reviewBy !== undefined) {
        const pair = JSON.stringify([assignment.assigned_to, assignment.review_by]);
        review = reviews.get(pair) ?? (await reviewOf(call.engine, tx, assignment));
        reviews.set(pair, review);
      }
      planned.set(id, { assignment, before, review, dependencies: dependenciesOf(assignment) });
    }
  }

  if (planned.size > 0) await carryOut(tx, planned, tasks);
  return assignments.map(({ task_id }) => tasks.get(task_id) as Task);
}

/** Adds each planned task to `tasks` as it is saved. */
async function carryOut(tx: Transaction, planned: Map<string, Planned>, tasks: Map<string, Task>): Promise<void> {
  const needed = [...new Set([...planned.values()].flatMap((plan) => plan.dependencies))];
  const upstream = new Map<string, Task | undefined>();
  if (needed.length > 0) {
    const outside = needed.filter((id) => !planned.has(id));
    // One read for all that the search for cycles starts from.
    await tx.get([...outside.map(taskKey), ...[...planned.keys()].map(guardKey)]);
    for (const [at, task] of (await loadTasks(tx, outside)).entries()) upstream.set(outside[at] as string, task);
    await refuseCycles(tx, new Map([...planned].map(([id, plan]) => [id, plan.dependencies])));
  }

  for (const [id, task] of upstream) if (holdsUp(task)) setHoldUp(tx, id, true);
  for (const [id, plan] of planned) {
    const { before, dependencies } = plan;
    const unmet = dependencies.filter((dependency) => upstream.get(dependency)?.state !== "completed").length;
    for (const dependency of before ? dependenciesOf(before.assignment) : []) setEdge(tx, dependency, id, false);
    for (const dependency of dependencies) setEdge(tx, dependency, id, true);
    if (unmet > 0 || before?.state === "waiting") setUnmet(tx, id, unmet);
    if (!before) setHoldUp(tx, id, false);
    const task = taskFor(plan, unmet, tx.now);
    saveTask(tx, before, task);
    tasks.set(id, task);
  }
}

function checkChangeable({ caller }: Call, task: Task, changed: TaskAssignment): void {
  if (task.state === "cancelled" && task.attempt === 0) throw refuse(task, describeState(task));
  if (task.attempt > 0) {
    throw refuse(task, `has been claimed (it is ${task.state}), so it can no longer be changed. Use a new task_id.`);
  }
  const { assigned_by } = task.assignment;
  if (caller.access !== "admin" && changed.assigned_by !== assigned_by) {
    throw new Refusal("forbidden", `Task ${quoted(changed.task_id)} belongs to ${assigned_by}. Use a new task_id.`);
  }
}

/** Sorts after every deadline. */
export const NO_DEADLINE = "~".repeat(10);

function taskFor({ assignment, before, review }: Planned, unmet: number, now: number): Task {
  const due = assignment.deadline ? parseTime(assignment.deadline) : undefined;
  const urgency = priorityDigits[assignment.priority] + (due === undefined ? NO_DEADLINE : earliestFirst(due));
  const event = { time: now, agent: assignment.assigned_by, event: before ? "changed" : "assigned" } as const;
  return {
    assignment,
    state: unmet > 0 ? "waiting" : "ready",
    attempt: 0,
    rank: urgency + (before ? before.rank.slice(urgency.length) : arrival(now)),
    created: before?.created ?? now,
    updated: now,
    events: before ? [...before.events, event] : [event],
    pages: before?.pages,
    due,
    reviewer: review?.reviewer,
    soleReviewer: review?.soleReviewer,
    output: before?.output,
    audit: before?.audit,
  };
}
