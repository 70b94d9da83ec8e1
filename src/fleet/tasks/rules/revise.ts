// How an assignment becomes a task, and what a changed one does to it.
import type { JsonObject } from "../../../json/value.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { isSameRecord } from "../../same-record.js";
import { arrival, earliestFirst, priorityDigits } from "../../sort-keys.js";
import { stagesOf, type Task, type TaskFacts } from "../task.js";
import { endAttempt, lose } from "./attempts.js";
import { FIRST_STAGE } from "./reports.js";
import { type Actor, finish, move, type NewEvent, queue, requeue, step } from "./step.js";

/** An assignment with all that follows from it, from the settings and from other tasks. */
export type Plan = Pick<
  TaskFacts,
  "assignment" | "due" | "notBefore" | "run" | "unmet" | "reviewers" | "soleReviewers"
>;

/** Sorts after every deadline. */
const NO_DEADLINE = "~".repeat(10);

export const urgencyOf = ({
  assignment,
  due,
}: {
  assignment: Pick<Plan["assignment"], "priority">;
  due?: Plan["due"];
}) => priorityDigits[assignment.priority] + (due === undefined ? NO_DEADLINE : earliestFirst(due));

export function create(plan: Plan, agent: string, now: number): Task {
  const { assignment, due, run, unmet, reviewers, soleReviewers } = plan;
  const notBefore = plan.notBefore !== undefined && plan.notBefore > now ? plan.notBefore : undefined;
  return {
    assignment,
    state: unmet || notBefore !== undefined ? "waiting" : "ready",
    attempt: 0,
    rank: urgencyOf(plan) + arrival(now),
    created: now,
    updated: now,
    events: [{ time: now, agent, event: "assigned" }],
    due,
    notBefore,
    run,
    unmet,
    reviewers,
    soleReviewers,
  };
}

export function changedFields(before: TaskAssignment, after: TaskAssignment): string[] {
  const [old, next] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...next.keys()])].filter((name) => !isSameRecord(old.get(name), next.get(name)));
}

/** `event` is "changed" for a whole record that replaces an unclaimed task. */
export function revise(before: Task, plan: Plan, actor: Actor, event: "edited" | "changed"): Task {
  const fields = changedFields(before.assignment, plan.assignment);
  const valuesIn = (assignment: TaskAssignment) => {
    const values = new Map(Object.entries(assignment));
    return Object.fromEntries(fields.map((name) => [name, values.get(name) ?? null])) as JsonObject;
  };
  const entry: NewEvent = { event, old: valuesIn(before.assignment), new: valuesIn(plan.assignment) };
  const urgency = urgencyOf(plan);
  const task = step(before, actor, { ...plan, rank: urgency + before.rank.slice(urgency.length) }, entry);

  if (task.state === "in_review") {
    if (isSameRecord(before.reviewers, task.reviewers)) return requeue(task, actor, {});
    const changes = { ...lose(task, "reassigned"), ...FIRST_STAGE };
    if (stagesOf(task).length === 0) return finish(task, actor, "completed", changes);
    return queue(task, actor, changes, undefined, true);
  }
  if (task.holder === undefined) {
    return task.state === "ready" || task.state === "waiting" ? queue(task, actor, {}) : task;
  }
  if (fields.includes("assigned_to") || task.soleReviewers?.includes(task.holder)) {
    const message = `It was given to ${task.assignment.assigned_to}.`;
    return endAttempt(task, actor, { how: "reassigned", event: { event: "released", message } });
  }
  return fields.includes("timeout") ? retime(task, before, actor) : task;
}

/** A new timeout counts from the start of the attempt, or from now if the attempt had none. */
function retime(task: Task, before: Task, actor: Actor): Task {
  const [old, next] = [before, task].map(({ assignment: { timeout } }) => timeout && Math.ceil(timeout * 1000));
  const left = task.timeLeft ?? (task.timeoutAt === undefined ? undefined : task.timeoutAt - actor.now);
  const timeLeft = next && next - (old && left !== undefined ? old - left : 0);
  if (task.leaseEnd === undefined) return step(task, actor, { timeLeft });
  const timeoutAt = timeLeft === undefined ? undefined : actor.now + timeLeft;
  // A lease that the old timeout cut short runs its full length again.
  const end = task.leaseEnd === task.timeoutAt ? actor.now + (task.leaseMs ?? 0) : task.leaseEnd;
  const leaseEnd = Math.min(end, timeoutAt ?? end);
  return move(task, actor, { state: task.state, holder: task.holder, leaseEnd }, { timeoutAt });
}
