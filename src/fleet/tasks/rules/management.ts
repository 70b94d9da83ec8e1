// What an assigner or the operator does to a task, and a holder's release.
import { quoted } from "../../refusal.js";
import { hasLapsed, type Task } from "../task.js";
import { endAttempt, lapse, lose, NO_RESULTS } from "./attempts.js";
import { isExhausted } from "./availability.js";
import { refuse, refuseState, stepOn } from "./refusals.js";
import { FIRST_STAGE } from "./reports.js";
import { type Actor, finish, queue } from "./step.js";

export interface Release {
  reason?: string | undefined;
  spend_attempt?: boolean | undefined;
  retry_after?: number | undefined;
}

export function release(task: Task, actor: Actor, { reason, spend_attempt, retry_after }: Release): Task {
  if (!task.holder) throw refuseState(task, actor.now, "cannot be released: it ");
  return endAttempt(task, actor, {
    // An attempt that is given up for its holder, as when a run dies, is not one that the holder closed.
    how: task.holder === actor.agent && !spend_attempt ? "handed_back" : "released",
    event: { event: "released", message: reason },
    spend: spend_attempt ? (reason?.replace(/\.$/, "") ?? "It was given back") : undefined,
    notBefore: retry_after === undefined ? undefined : actor.now + Math.ceil(retry_after * 1000),
  });
}

export function answer(task: Task, actor: Actor, message: string): Task {
  if (task.state !== "blocked") {
    const details = { reason: "not_blocked", next: [stepOn(task, "task.note")] };
    throw refuse(task, `is ${task.state}, not blocked, so it has no question. A note reaches its workers.`, details);
  }
  const answered = endAttempt(task, actor, { how: "answered", event: { event: "answered", message } });
  // The work goes on from where it stopped.
  return { ...answered, output: task.output, artifacts: task.artifacts };
}

export function cancel(task: Task, actor: Actor, reason: string | undefined): Task {
  if (task.state === "completed" || task.state === "cancelled") {
    throw refuseState(task, actor.now, "cannot be cancelled: it ");
  }
  const last_report = task.holder && task.state !== "in_review" ? task.message : undefined;
  return finish(
    task,
    actor,
    "cancelled",
    { ...lose(task, "cancelled"), message: reason },
    { message: reason, last_report },
  );
}

export function retry(current: Task, actor: Actor, unmet: boolean): Task {
  // Where nobody calls claim, nothing else records that the last lease has run out.
  const task = isExhausted(current, actor.now) ? lapse(current, actor) : current;
  const event = { event: "retried" } as const;
  if (task.state === "in_review" && task.escalated && (!task.holder || hasLapsed(task, actor.now))) {
    return queue(task, actor, { ...lose(task, "lapsed"), escalated: undefined }, event, true);
  }
  if (task.state !== "failed" && task.state !== "cancelled") {
    const why = `is ${task.state}, and only a failed or cancelled task can be retried.`;
    throw refuse(task, why, { reason: task.state });
  }
  if (task.run?.next !== undefined) {
    const why = `is a run of a schedule that has gone on to ${quoted(task.run.next)}, and two runs never overlap.`;
    throw refuse(task, why, { reason: "series_moved_on", next: [stepOn(task.run.next, "task.show")] });
  }
  const fresh = { spent: undefined, conflicts: undefined, message: undefined, unmet: unmet || undefined };
  // A back-off ends with the failure that it followed. A time that the assigner set still holds.
  const notBefore = task.attempt === 0 ? task.notBefore : undefined;
  return queue(task, actor, { ...NO_RESULTS, ...FIRST_STAGE, ...fresh, notBefore }, event);
}
