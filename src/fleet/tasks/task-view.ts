import { setField } from "../../json/value.js";
import * as out from "../../schemas/output.js";
import { recordSchemas, type TaskAssignment } from "../../schemas/records.js";
import { formatTime } from "../../time/iso.js";
import { availableAt } from "./rules/availability.js";
import { addresseeOf, hasLapsed, isOverdue, maxAttemptsOf, stagesOf, type Task, taskStates } from "./task.js";
import { Audit, Branch, Output, Usage } from "./task-event.js";

/** Most urgent first. "stuck" is waiting, directly or not, for a task that is missing, failed or cancelled. */
export const problems = ["lapsed", "blocked", "stuck", "overdue", "failed"] as const;
export type Problem = (typeof problems)[number];

const { nullable, noted, string, strings, integer, time } = out;

export const taskFields = {
  task_id: string,
  state: out.literal(...taskStates),
  title: string,
  description: string,
  assigned_by: string,
  assigned_to: string,
  priority: out.literal(...recordSchemas.task_assignment.properties.priority.enum),
  deadline: nullable(string),
  context_keys: strings,
  dependencies: strings,
  review_by: nullable(out.union(string, strings)),
  max_attempts: integer,
  not_before: nullable(string),
  repeat: nullable(out.union(string, out.number)),
  timezone: nullable(string),
  timeout: nullable(out.number),
  parent: nullable(string),
  available_at: noted(nullable(time), "When its lease, delay, back-off or schedule lets it be claimed"),
  open_subtasks: integer,
  holder: nullable(string),
  attempt: noted(integer, "The number of the latest claim"),
  attempts_used: noted(integer, "Attempts at the work that went wrong, which max_attempts bounds"),
  lease_expires_at: nullable(time),
  timeout_at: nullable(time),
  awaits_submit: noted(out.boolean, "It was reported completed, and its worker has yet to submit it"),
  lapsed: noted(out.boolean, "Its lease has run out, so the next claim takes it over"),
  overdue: out.boolean,
  attention: nullable(out.literal(...problems)),
  stages: noted(strings, "Who must pass it, in order"),
  stage: noted(nullable(integer), "While it is in review: the index of its stage"),
  reviewer: noted(nullable(string), "While it is in review: whose turn it is"),
  worker: noted(nullable(string), "Who last reported it completed"),
  progress_pct: out.number,
  message: nullable(string),
  blockers: strings,
  artifacts: strings,
  output: nullable(Output),
  branch: nullable(Branch),
  audit: nullable(Audit),
  usage: Usage,
  created_at: time,
  updated_at: time,
};

/** A task as callers see it: its assignment, the assigner's own fields included, and where it stands. */
export const TaskView = out.open(out.object(taskFields, "Task"));
export type TaskView = out.Type<typeof TaskView>;

export function problemOf(task: Task, now: number, isStuck: boolean): Problem | null {
  if (hasLapsed(task, now)) return "lapsed";
  if (task.state === "blocked" || task.state === "failed") return task.state;
  if (isStuck && task.state === "waiting") return "stuck";
  return isOverdue(task, now) ? "overdue" : null;
}

const timeOrNull = (ms: number | undefined) => (ms === undefined ? null : formatTime(ms));

export function viewTask(task: Task, now: number, isStuck = false): TaskView {
  const { assignment, reviewers } = task;
  const inReview = task.state === "in_review";
  const lease_expires_at = timeOrNull(task.leaseEnd);
  const view: TaskView = {
    task_id: assignment.task_id,
    state: task.state,
    title: assignment.title,
    description: assignment.description,
    assigned_by: assignment.assigned_by,
    assigned_to: assignment.assigned_to,
    priority: assignment.priority,
    deadline: assignment.deadline ?? null,
    context_keys: assignment.context_keys ?? [],
    dependencies: assignment.dependencies ?? [],
    review_by: (reviewers?.length === 1 ? reviewers[0] : reviewers) ?? null,
    max_attempts: maxAttemptsOf(task),
    not_before: assignment.not_before ?? null,
    repeat: assignment.repeat ?? null,
    timezone: task.run?.zone ?? null,
    timeout: assignment.timeout ?? null,
    parent: assignment.parent ?? null,
    available_at: lease_expires_at ?? timeOrNull(availableAt(task)),
    open_subtasks: task.subtasks ?? 0,
    holder: task.holder ?? null,
    attempt: task.attempt,
    attempts_used: task.spent ?? 0,
    lease_expires_at,
    timeout_at: timeOrNull(task.timeoutAt),
    awaits_submit: task.awaitsSubmit ?? false,
    lapsed: hasLapsed(task, now),
    overdue: isOverdue(task, now),
    attention: problemOf(task, now, isStuck),
    stages: stagesOf(task),
    stage: inReview ? (task.stage ?? 0) : null,
    reviewer: inReview ? addresseeOf(task) : null,
    worker: task.worker ?? null,
    progress_pct: task.progress ?? -1,
    message: task.message ?? null,
    blockers: task.blockers ?? [],
    artifacts: task.artifacts ?? [],
    output: task.output ?? null,
    branch: task.branch ?? null,
    audit: task.audit ?? null,
    usage: task.usage ?? { tokens: 0, cost_usd: 0 },
    created_at: formatTime(task.created),
    updated_at: formatTime(task.updated),
  };
  for (const field in assignment) {
    if (Object.hasOwn(recordSchemas.task_assignment.properties, field)) continue;
    // An assigner's own `output`, say, must reach the worker too.
    let name = field;
    while (Object.hasOwn(view, name)) name = `assignment_${name}`;
    setField(view, name, assignment[field as keyof TaskAssignment]);
  }
  return view;
}

/** The fields that the assigner added. */
export const ownFields = (view: TaskView): Record<string, unknown> =>
  Object.fromEntries(Object.entries(view).filter(([name]) => !Object.hasOwn(taskFields, name)));
