// Whether an agent can take a task now. Claims, counts, briefings, lists and dispatch all ask here.
import { addresseeOf, hasLapsed, isFinished, isLanding, maxAttemptsOf, type Task } from "../task.js";
import type { Actor } from "./step.js";

/** Why an agent may claim nothing at all. */
export type Stop = { reason: "paused"; target: string } | { reason: "budget"; scope: string; until: number };

/** Why nobody can take a task. `until` is there when time alone will change that. */
export type Unavailability =
  | { reason: "dependencies" | "subtasks" | "blocked" | "attempts_used" | "completed" | "failed" | "cancelled" }
  | { reason: "not_due" | "held"; until: number };

export type Obstacle = Unavailability | Stop | { reason: "not_addressee" | "own_work" | "sole_reviewer" };

/** The one clock on a task: when its lease, delay, back-off or schedule makes it available. */
export const availableAt = (task: Task): number | undefined =>
  isFinished(task) ? undefined : task.holder === undefined ? task.notBefore : task.leaseEnd;

/**
 * Whether one more attempt that goes wrong is the last, for the work or for this stage of its review.
 * Landing has no last one, since nobody's verdict can stand in for a merge.
 */
export const isOnLastAttempt = (task: Task): boolean =>
  !isLanding(task) && ((task.state === "in_review" ? task.reviewsSpent : task.spent) ?? 0) + 1 >= maxAttemptsOf(task);

/** Its last lease has run out, and nothing has recorded that yet. */
export const isExhausted = (task: Task, now: number): boolean => hasLapsed(task, now) && isOnLastAttempt(task);

/** The agents that may not take it, though it is addressed to them. */
export const barredFrom = (task: Task): string[] =>
  task.state !== "in_review" ? (task.soleReviewers ?? []) : isLanding(task) ? [] : [task.worker as string];

export function whyUnavailable(task: Task, now: number): Unavailability | undefined {
  if (isFinished(task) || task.state === "blocked") return { reason: task.state };
  if (task.leaseEnd !== undefined && task.leaseEnd > now) return { reason: "held", until: task.leaseEnd };
  if (isExhausted(task, now)) return { reason: "attempts_used" };
  if (task.state !== "in_review" && task.unmet) return { reason: "dependencies" };
  if (task.state !== "in_review" && task.subtasks) return { reason: "subtasks" };
  return task.notBefore !== undefined && task.notBefore > now
    ? { reason: "not_due", until: task.notBefore }
    : undefined;
}

export function whyNotTheirs(task: Task, { agent, names }: Actor): Obstacle | undefined {
  if (barredFrom(task).includes(agent)) return { reason: task.state === "in_review" ? "own_work" : "sole_reviewer" };
  return names.includes(addresseeOf(task)) ? undefined : { reason: "not_addressee" };
}

/** Undefined when the actor can claim the task now. */
export const obstacleTo = (task: Task, actor: Actor): Obstacle | undefined =>
  whyUnavailable(task, actor.now) ?? whyNotTheirs(task, actor) ?? actor.stop;
