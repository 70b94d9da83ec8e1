// What follows from assignments, new or changed: their times, reviewers and links to other tasks.
import { MemorySyncError } from "../../../errors.js";
import { limits } from "../../../limits.js";
import type { Call } from "../../../memory/calls/call.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { checkAgentName } from "../../../memory/keys/names.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { parseDeadline, parseTime } from "../../../time/iso.js";
import { refuseField } from "../../refusal.js";
import { isSameRecord } from "../../same-record.js";
import { holdsUp, setEdge, setHoldUp, setUnmet } from "../entries/dependencies.js";
import { loadTasks } from "../entries/task-entries.js";
import type { Plan } from "../rules/revise.js";
import { dependenciesOf, type Task } from "../task.js";
import { refuseCycles } from "./cycles.js";
import { type Review, reviewOf } from "./reviewers.js";
import { checkParents } from "./subtasks.js";

export interface Change {
  assignment: TaskAssignment;
  before: Task | undefined;
}

const keeps = ({ assignment, before }: Change, ...fields: (keyof TaskAssignment)[]) =>
  before !== undefined && fields.every((field) => isSameRecord(before.assignment[field], assignment[field]));

function checkNames({ assignment }: Change): void {
  checkAgentName(assignment.assigned_by);
  for (const id of [assignment.task_id, ...(assignment.dependencies ?? [])]) {
    if (id.length * 3 <= limits.taskIdBytes || Buffer.byteLength(id) <= limits.taskIdBytes) continue;
    throw new MemorySyncError("too_large", `A task's id is at most ${limits.taskIdBytes} bytes. Use a shorter one.`);
  }
}

async function timesOf(change: Change, now: number): Promise<Pick<Plan, "due" | "notBefore" | "run">> {
  const { assignment, before } = change;
  const { deadline, not_before, repeat, timezone, parent } = assignment;
  // A time without an offset was fixed in its writer's zone, which an editor's must not move.
  const due = keeps(change, "deadline") ? before?.due : deadline ? parseDeadline(deadline) : undefined;
  if (repeat === undefined && timezone !== undefined)
    throw refuseField("timezone", "is the zone of repeat. Give both, or neither.");
  if (repeat !== undefined && parent !== undefined) {
    throw refuseField("repeat", "cannot go with parent, which would wait for ever. Leave out one of them.");
  }
  if (keeps(change, "not_before", "repeat", "timezone")) return { due, notBefore: before?.notBefore, run: before?.run };
  const notBefore = not_before ? parseTime(not_before) : undefined;
  // Only a new not_before brings a waiting run forward.
  const waiting = keeps(change, "not_before") && before?.run ? before : undefined;
  if (repeat === undefined) return { due, notBefore: waiting ? waiting.notBefore : notBefore, run: undefined };
  const { firstRun, afterLastRun } = await import("./schedule.js");
  const from = Math.max(now, notBefore ?? now, (waiting && afterLastRun(waiting, repeat)) ?? now);
  const run = firstRun(assignment, from, before?.run);
  // A run that has begun is not held back; the new schedule starts with the run after it.
  if (before?.attempt)
    return { due, notBefore: notBefore ?? before.notBefore, run: { ...run, at: Math.min(run.at, now), started: now } };
  return { due, notBefore: run.at, run };
}

/** Refuses before it adds anything to the transaction. */
export async function planTasks(call: Call, tx: Transaction, changes: readonly Change[]): Promise<Plan[]> {
  const reviews = new Map<string, Review>();
  const plans: Plan[] = [];
  for (const change of changes) {
    const { assignment, before } = change;
    if (!keeps(change, "dependencies")) checkNames(change);
    let review: Review = { reviewers: undefined, soleReviewers: undefined };
    if (keeps(change, "assigned_to", "review_by"))
      review = { reviewers: before?.reviewers, soleReviewers: before?.soleReviewers };
    else if (assignment.review_by !== undefined || call.engine.settings.reviewBy !== undefined) {
      const pair = JSON.stringify([assignment.assigned_to, assignment.review_by]);
      review = reviews.get(pair) ?? (await reviewOf(call.engine, tx, assignment));
      reviews.set(pair, review);
    }
    const { due, notBefore, run } = await timesOf(change, tx.now);
    const { reviewers, soleReviewers } = review;
    plans.push({ assignment, unmet: before?.unmet, reviewers, soleReviewers, due, notBefore, run });
  }

  const isLinked = ({ assignment, before }: Change) => before || assignment.dependencies?.length || assignment.parent;
  if (changes.some(isLinked)) await link(call, tx, changes, plans);
  for (const { assignment, before } of changes) if (!before) setHoldUp(tx, assignment.task_id, false);
  return plans;
}

/** Checks new dependencies and parents, adds the dependencies' edges, and notes in each plan whether one is unmet. */
async function link(call: Call, tx: Transaction, changes: readonly Change[], plans: Plan[]): Promise<void> {
  const relinked = changes.filter((change) => !keeps(change, "dependencies", "parent"));
  const planned = new Map(changes.map(({ assignment }) => [assignment.task_id, assignment]));
  const needed = [...new Set(relinked.flatMap(({ assignment }) => dependenciesOf(assignment)))];
  const adopted = relinked
    .filter((change) => !keeps(change, "parent"))
    .map(({ assignment }) => assignment)
    .filter(({ parent }) => parent !== undefined);
  if (needed.length + adopted.length > 0) await refuseCycles(tx, planned, adopted);
  if (adopted.length > 0) await checkParents(call, tx, adopted, planned);

  const outside = needed.filter((id) => !planned.has(id));
  const completed = new Set<string>();
  for (const [at, task] of (outside.length > 0 ? await loadTasks(tx, outside) : []).entries()) {
    if (task?.state === "completed") completed.add(outside[at] as string);
    if (holdsUp(task)) setHoldUp(tx, outside[at] as string, true);
  }
  for (const [at, change] of changes.entries()) {
    const { assignment, before } = change;
    const id = assignment.task_id;
    if (keeps(change, "dependencies", "parent")) continue;
    const dependencies = dependenciesOf(assignment);
    const unmet = dependencies.filter((dependency) => !completed.has(dependency)).length;
    for (const dependency of before ? dependenciesOf(before.assignment) : []) setEdge(tx, dependency, id, false);
    for (const dependency of dependencies) setEdge(tx, dependency, id, true);
    if (unmet > 0 || before?.unmet) setUnmet(tx, id, unmet);
    (plans[at] as Plan).unmet = unmet > 0 || undefined;
  }
}
