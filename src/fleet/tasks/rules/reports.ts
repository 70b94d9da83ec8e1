// What a holder's reports do to a task.
import { invalid } from "../../../errors.js";
import { type JsonObject, setField } from "../../../json/value.js";
import { type BuilderOutput, recordSchemas, type StatusUpdate } from "../../../schemas/records.js";
import { stagesOf, type Task } from "../task.js";
import type { Branch } from "../task-event.js";
import { claim, fence, leaseFrom, spendAttempt } from "./attempts.js";
import { whyNotTheirs } from "./availability.js";
import { refuse, refuseClaim, refuseState, stepOn } from "./refusals.js";
import { type Actor, type Changes, finish, move, type NewEvent, queue, step } from "./step.js";

/** A report from an agent that does not hold the task claims it, so that scripts need never call claim. */
export function hold(task: Task, actor: Actor, attempt: number | undefined): Task {
  if (task.holder === actor.agent) return task;
  if (attempt !== undefined) throw refuseState(task, actor.now);
  // The agent that was dropped is carrying on, not being replaced.
  return claim(task.dropped === actor.agent ? { ...task, dropped: undefined } : task, actor);
}

/** As `step`, renewing the lease if one is running. */
function renewing(task: Task, actor: Actor, changes: Changes, event?: NewEvent): Task {
  if (task.leaseEnd === undefined) return step(task, actor, changes, event);
  const { state, holder } = task;
  return move(task, actor, { state, holder, leaseEnd: leaseFrom(actor.now, task) }, changes, event);
}

function extraFields(report: StatusUpdate): JsonObject | undefined {
  let extra: JsonObject | undefined;
  for (const field in report) {
    if (Object.hasOwn(recordSchemas.status_update.properties, field)) continue;
    extra ??= {};
    setField(extra, field, report[field as keyof StatusUpdate]);
  }
  return extra;
}

export function update(current: Task, actor: Actor, report: StatusUpdate): Task {
  const { status, attempt, retry_after } = report;
  const { agent: holder, now } = actor;
  if (retry_after !== undefined && status !== "failed") {
    const message = 'retry_after goes only with status "failed". Leave it out, or change the status.';
    throw invalid("The update is not valid", [{ path: "retry_after", message }]);
  }
  fence(current, actor, attempt);
  const message = report.message || undefined;
  const progress_pct = report.progress_pct < 0 ? undefined : report.progress_pct;
  const blockers = report.blockers?.length ? report.blockers : undefined;
  const artifacts = report.artifacts?.length ? report.artifacts : undefined;
  const extra = extraFields(report);
  const facts = { message, progress_pct, blockers, artifacts, extra };
  if (current.state === "in_review") {
    if (current.holder !== holder) throw refuseState(current, now);
    if (status !== "in_progress") {
      const details = { reason: "in_review", next: [stepOn(current, "task.audit"), stepOn(current, "task.release")] };
      throw refuse(current, "is in review: give your verdict with an audit, or release it.", details);
    }
    // The task's own message and progress stay the worker's, since they are what is being reviewed.
    const isNews = Object.values(facts).some((fact) => fact !== undefined);
    return renewing(current, actor, {}, isNews ? { event: "progress", ...facts } : undefined);
  }
  const task = hold(current, actor, attempt);
  if (task !== current && current.rework && status !== "in_progress") {
    const details = { reason: "rework", next: [stepOn(current, "task.claim")] };
    throw refuse(current, "failed its audit. Claim it, or report in_progress, and fix the findings first.", details);
  }

  const changes: Changes = {
    message: status === "in_progress" ? (message ?? task.message) : message,
    progress: progress_pct ?? task.progress,
    blockers,
    artifacts: artifacts ?? task.artifacts,
  };
  if (task.defers) changes.awaitsSubmit = status === "completed" || undefined;
  if (status === "blocked") {
    const isRepeat = task.state === status && message === task.message && `${blockers}` === `${task.blockers}`;
    // The question is asked once.
    const event = isRepeat && !extra ? undefined : ({ event: isRepeat ? "progress" : status, ...facts } as const);
    if (task.timeoutAt !== undefined) Object.assign(changes, { timeoutAt: undefined, timeLeft: task.timeoutAt - now });
    return move(task, actor, { state: status, holder }, changes, event);
  }
  if (status === "failed") {
    if (retry_after === undefined) return finish(task, actor, status, changes, facts);
    const failed = step(task, actor, changes, { event: "attempt_failed", ...facts });
    const cause = message ? `It failed (${message})` : "It failed";
    return spendAttempt(failed, actor, cause, now + Math.ceil(retry_after * 1000));
  }
  if (status === "completed" && !task.defers) return submit(task, actor, changes, facts);

  // A heartbeat renews the lease and leaves the timeline alone.
  const isNews = task.state === "blocked" || changes.message !== task.message || changes.progress !== task.progress;
  const event = isNews || artifacts || extra ? ({ event: "progress", ...facts } as const) : undefined;
  if (task.timeLeft !== undefined) Object.assign(changes, { timeoutAt: now + task.timeLeft, timeLeft: undefined });
  const leaseEnd = leaseFrom(now, { leaseMs: task.leaseMs, timeoutAt: changes.timeoutAt ?? task.timeoutAt });
  return move(task, actor, { state: "in_progress", holder, leaseEnd }, changes, event);
}

/** The holder is done. The task goes to its first stage, or is completed, or first waits for its subtasks. */
function submit(task: Task, actor: Actor, changes: Changes, facts: Omit<NewEvent, "event">): Task {
  if (task.subtasks) return queue(task, actor, changes, { event: "waiting", ...facts });
  const done = { worker: actor.agent, rework: undefined, ...changes };
  if (!task.reviewers && !done.branch && !task.branch) return finish(task, actor, "completed", done, facts);
  return queue(task, actor, { ...done, ...FIRST_STAGE }, { event: "submitted", ...facts }, true);
}

export const FIRST_STAGE: Changes = {
  stage: undefined,
  escalated: undefined,
  reviewsSpent: undefined,
  warnings: undefined,
};

/** Ends an attempt whose `completed` was kept until its work had been committed. */
export function submitDeferred(task: Task, actor: Actor, attempt: number, branch: Branch | undefined): Task {
  fence(task, actor, attempt);
  if (task.holder !== actor.agent) throw refuseState(task, actor.now);
  if (!task.awaitsSubmit) {
    const why = "has no result that waits to be submitted. Claim it with defer_submit, and report it completed first.";
    throw refuse(task, why, { reason: "not_reported" });
  }
  return submit({ ...task, branch }, actor, {}, { message: task.message, artifacts: task.artifacts, branch });
}

/** Unlike a progress report, this cannot undo a `blocked` that the holder reported a moment before. */
export function renew(task: Task, actor: Actor, attempt: number): Task {
  fence(task, actor, attempt);
  if (task.holder !== actor.agent) throw refuseState(task, actor.now);
  // It says that the holder is alive, which is no news of the task.
  return task.state === "blocked" ? task : { ...renewing(task, actor, {}), updated: task.updated };
}

export function attachOutput(task: Task, actor: Actor, output: BuilderOutput): Task {
  fence(task, actor, output.attempt);
  const isHolder = task.holder === actor.agent && task.state !== "in_review";
  // Scripts often report completion first. Once a reviewer has started, what it reviews must not change.
  const isUnreviewed =
    task.state === "in_review" ? !task.holder && !task.stage : task.state === "completed" && !stagesOf(task).length;
  if (!isHolder && !(isUnreviewed && task.worker === actor.agent)) {
    if (task.state !== "ready" || output.attempt !== undefined) throw refuseState(task, actor.now);
    const obstacle = whyNotTheirs(task, actor);
    if (obstacle) throw refuseClaim(task, actor.agent, actor.now, obstacle);
  }
  return renewing(task, actor, { output }, { event: "output", output });
}
