// How an attempt starts, how it stands, and how it ends without a result.
import { MemorySyncError } from "../../../errors.js";
import { quoted } from "../../refusal.js";
import { DEFAULT_LEASE_MS, hasLapsed, idOf, isLanding, type Loss, type Task } from "../task.js";
import { isOnLastAttempt, obstacleTo } from "./availability.js";
import { describeState, refuse, refuseClaim } from "./refusals.js";
import { type Actor, type Changes, finish, move, type NewEvent, queue, step } from "./step.js";

const LOSSES_KEPT = 20;

/** "reported": its holder gave a result. "lost": it ended without one. */
export type Standing = { standing: "held" | "blocked" | "reported" } | { standing: "lost"; reason: Loss | "removed" };

/** The one answer to "is this attempt still mine?". A lapsed attempt is held until something takes it over. */
export function standingOf(task: Task | undefined, agent: string, attempt: number): Standing {
  if (!task || attempt > task.attempt) return { standing: "lost", reason: "removed" };
  if (attempt === task.attempt && task.holder !== undefined) {
    // The same id and number under another name is a task that was removed and assigned again.
    if (task.holder !== agent) return { standing: "lost", reason: "removed" };
    return { standing: task.state === "blocked" ? "blocked" : task.awaitsSubmit ? "reported" : "held" };
  }
  const { lost = [] } = task;
  const isForgotten = lost.length === LOSSES_KEPT && lost.every(([each]) => each > attempt);
  const reason = isForgotten ? "lapsed" : lost.find(([each]) => each === attempt)?.[1];
  return reason ? { standing: "lost", reason } : { standing: "reported" };
}

/** Stops a replaced worker. Not a `Refusal`: its report must not be stored under a key either. */
export function fence(task: Task, { agent, now }: Actor, attempt: number | undefined): void {
  if (attempt !== undefined && attempt > task.attempt) {
    throw refuse(task, `has had no attempt ${attempt}. Use the number that your claim returned.`);
  }
  const isStale =
    attempt === undefined ? task.unclosed?.includes(agent) : attempt < task.attempt || task.dropped !== undefined;
  if (!isStale) return;
  const name = `task ${quoted(idOf(task))}`;
  const [state, details] = describeState(task, now);
  const next = task.holder === agent ? `If that is not ${task.attempt}, stop work on it.` : `The task ${state}`;
  const message =
    attempt === undefined
      ? `An earlier attempt of ${agent} on ${name} was superseded, so this report must name its attempt: the number that your claim returned. ${next}`
      : `Attempt ${attempt} on ${name} was superseded, so stop work on it. The task ${state}`;
  throw new MemorySyncError("conflict", message, { ...details, reason: "superseded" });
}

/** A lease from now, which never outlasts the attempt's timeout. */
export const leaseFrom = (now: number, { leaseMs = DEFAULT_LEASE_MS, timeoutAt = Infinity }: Changes): number =>
  Math.min(now + leaseMs, timeoutAt);

export interface Terms {
  leaseMs?: number | undefined;
  deferSubmit?: boolean | undefined;
}

/** Starts a new attempt: the work on a ready task, or the review of a submitted one. */
export function claim(current: Task, actor: Actor, { leaseMs = DEFAULT_LEASE_MS, deferSubmit }: Terms = {}): Task {
  const { agent, now } = actor;
  const obstacle = obstacleTo(current, actor);
  if (obstacle) throw refuseClaim(current, agent, now, obstacle);
  const isTakeover = hasLapsed(current, now);
  const task = isTakeover ? lapse(current, actor) : current;
  const isReview = task.state === "in_review";
  const { dropped, unclosed = [], run } = task;
  const { timeout } = task.assignment;

  const changes: Changes = { attempt: task.attempt + 1, leaseMs };
  if (timeout !== undefined && !isLanding(task)) changes.timeoutAt = now + Math.ceil(timeout * 1000);
  if (deferSubmit || task.defers) changes.defers = deferSubmit || undefined;
  if (task.notBefore !== undefined) changes.notBefore = undefined;
  if (run && run.started === undefined) changes.run = { ...run, started: now };
  if (dropped !== undefined)
    Object.assign(changes, { dropped: undefined, unclosed: [...new Set([...unclosed, dropped])] });
  if (!isReview && task.attempt > 0) {
    Object.assign(changes, { progress: undefined, blockers: undefined, message: undefined, seen: undefined });
  }
  const to = {
    state: isReview ? "in_review" : "in_progress",
    holder: agent,
    leaseEnd: leaseFrom(now, changes),
  } as const;
  if (isTakeover) return move(task, actor, to, changes, { event: "taken_over", from: current.holder });
  return move(task, actor, to, changes, { event: isReview ? "review_claimed" : "claimed" });
}

/** What an attempt at the work left behind, which must not pass for the next one's. */
export const NO_RESULTS: Changes = { output: undefined, artifacts: undefined, blockers: undefined };

export interface Ending {
  how: Loss;
  event: NewEvent;
  /** Why it counts against the task's attempts, if it does. */
  spend?: string | undefined;
  notBefore?: number | undefined;
}

/** What records that the holder, if there is one, did not finish. Whoever did not close its own attempt is fenced. */
export function lose({ holder, attempt, lost = [] }: Task, how: Loss): Changes {
  if (holder === undefined) return {};
  return {
    lost: [...lost.slice(1 - LOSSES_KEPT), [attempt, how]],
    dropped: how === "handed_back" ? undefined : holder,
  };
}

/** Ends the current attempt without a result, and queues the task again if it has attempts left. */
export function endAttempt(task: Task, actor: Actor, { how, event, spend, notBefore = task.notBefore }: Ending): Task {
  const isReview = task.state === "in_review";
  const report = isReview ? {} : { last_report: task.message, artifacts: task.artifacts };
  const ended = step(task, actor, lose(task, how), { ...report, ...event });
  if (spend !== undefined) return spendAttempt(ended, actor, spend, notBefore);
  // A parent that waits for its subtasks carries on from what it has.
  return queue(ended, actor, { ...(!isReview && !task.subtasks && NO_RESULTS), notBefore }, undefined, isReview);
}

/** Counts an attempt that went wrong. The last one fails the work, but hands a review to the operator. */
export function spendAttempt(task: Task, actor: Actor, cause: string, notBefore?: number, event?: NewEvent): Task {
  const isLast = isOnLastAttempt(task);
  if (task.state === "in_review") {
    const reviewsSpent = (task.reviewsSpent ?? 0) + 1;
    if (!isLast) return queue(task, actor, { reviewsSpent, notBefore }, event, true);
    const message = `${cause}, and ${reviewsSpent} reviews in a row have given no verdict.`;
    return queue(task, actor, { reviewsSpent: undefined, escalated: true }, { event: "escalated", message }, true);
  }
  const spent = (task.spent ?? 0) + 1;
  if (!isLast) return queue(task, actor, { ...NO_RESULTS, spent, notBefore }, event);
  const message = `${cause}, and its attempts (${spent}) are used up.`;
  return finish(task, actor, "failed", { spent, message }, { message });
}

export const hasTimedOut = ({ timeoutAt }: Task, now: number): boolean => timeoutAt !== undefined && timeoutAt <= now;

/** Takes a task from a holder whose lease or time has run out. */
export function lapse(task: Task, actor: Actor): Task {
  const agent = task.holder as string;
  const isTimeout = task.timeoutAt === task.leaseEnd;
  const spend = isTimeout ? `The attempt of ${agent} passed its timeout` : `The lease of ${agent} ran out`;
  const event = { event: "lapsed", agent, message: isTimeout ? `${spend}.` : undefined } as const;
  return endAttempt(task, actor, { how: "lapsed", event, spend });
}
