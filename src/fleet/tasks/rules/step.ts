// How every rule makes the next task. Rules are pure: each returns that task or throws, and changes nothing.
import type { Position, Task, TaskFacts } from "../task.js";
import type { TaskEvent } from "../task-event.js";
import type { Stop } from "./availability.js";

export interface Actor {
  agent: string;
  /** Its own name and its roles. */
  names: readonly string[];
  now: number;
  /** What keeps it from claiming anything. */
  stop?: Stop | undefined;
}

export type Changes = Partial<TaskFacts>;
export type NewEvent = Omit<TaskEvent, "time" | "agent"> & { agent?: string };

/** The author of what only the clock causes. */
export const FLEET = "memory-sync";

/** A copy of the task with these changes and, if given, one more event. */
export function step(task: Task, actor: Actor, changes: Changes, event?: NewEvent): Task {
  // The first field keeps V8 off its path for cloning, which is slow when fields are then added.
  const next = { updated: 0, ...(task as Omit<Task, "updated">), ...changes } as Task;
  next.updated = actor.now;
  if (event) {
    const entry = { time: actor.now, agent: actor.agent, attempt: next.attempt || undefined, ...event };
    next.events = [...task.events, entry];
  }
  return next;
}

/** As `step`, into another state or under another lease. */
export function move(task: Task, actor: Actor, to: Position, changes: Changes, event?: NewEvent): Task {
  const next: { [Field in keyof Position]: Position[Field] } & TaskFacts = step(task, actor, changes, event);
  next.state = to.state;
  next.holder = to.holder;
  next.leaseEnd = to.leaseEnd;
  next.finished = to.finished;
  if (to.holder === undefined && task.holder !== undefined) {
    if (next.timeoutAt !== undefined || next.timeLeft !== undefined) next.timeoutAt = next.timeLeft = undefined;
    if (next.awaitsSubmit) next.awaitsSubmit = undefined;
  }
  return next as Task;
}

/** Ends a task. */
export const finish = (
  task: Task,
  actor: Actor,
  state: "completed" | "failed" | "cancelled",
  changes: Changes,
  event?: Omit<NewEvent, "event">,
): Task => move(task, actor, { state, finished: actor.now }, changes, { event: state, ...event });

/** Leaves a task with no holder: in review if it was, and otherwise ready unless something holds it up. */
export function queue(task: Task, actor: Actor, changes: Changes, event?: NewEvent, isReview = false): Task {
  const next = step(task, actor, changes, event);
  const { notBefore, unmet, subtasks } = next;
  const isDelayed = notBefore !== undefined && notBefore > actor.now;
  const state = isReview ? "in_review" : isDelayed || unmet || subtasks ? "waiting" : "ready";
  return move(next, actor, { state }, isDelayed || notBefore === undefined ? {} : { notBefore: undefined });
}

/** After something that held a task up has changed. Only a queued task moves. */
export function requeue(task: Task, actor: Actor, changes: Changes): Task {
  if (task.state === "in_review" && !task.holder) return queue(task, actor, changes, undefined, true);
  if (task.state !== "waiting" && task.state !== "ready") return step(task, actor, changes);
  const next = queue(task, actor, changes);
  return next.state === task.state ? next : step(next, actor, {}, { event: next.state as "ready" | "waiting" });
}
