// Why a task cannot be acted on: a sentence for people, and a reason and next steps for programs and doors.
import type { ErrorDetails, NextStep } from "../../../errors.js";
import { formatTime } from "../../../time/iso.js";
import { quoted, Refusal } from "../../refusal.js";
import { addresseeOf, idOf, type Task } from "../task.js";
import { type Obstacle, type Stop, whyUnavailable } from "./availability.js";

export const stepOn = (task: Task | string, operation: string): NextStep => ({
  operation,
  input: { task_id: typeof task === "string" ? task : idOf(task) },
});

export const refuse = (task: Task, why: string, details?: ErrorDetails): Refusal =>
  new Refusal("conflict", `Task ${quoted(idOf(task))} ${why}`, details);

/** Where a task stands, as the end of a sentence that starts with it. */
export function describeState(task: Task, now: number): [text: string, details: ErrorDetails] {
  const unavailable = whyUnavailable(task, now);
  const said = (text: string, ...operations: string[]): [string, ErrorDetails] => {
    const next = operations.map((operation) => stepOn(task, operation));
    const until = unavailable && "until" in unavailable && { available_at: formatTime(unavailable.until) };
    return [text, { reason: unavailable?.reason ?? task.state, ...(next.length > 0 && { next }), ...until }];
  };
  if (task.run?.next !== undefined) {
    const text = `is a past run (${task.state}). Its schedule goes on in a task whose id starts with ${quoted(`${task.run.series}@`)}.`;
    const next = [{ operation: "task.list", input: { assigned_to: task.assignment.assigned_to } }];
    return [text, { reason: task.state, next }];
  }
  switch (unavailable?.reason) {
    case "dependencies":
    case "subtasks":
      return said(`is waiting for its ${unavailable.reason}.`, "task.show");
    case "not_due":
      return said(`is not due until ${formatTime(unavailable.until)}.`);
    case "held":
      return said(`is held by ${task.holder} (attempt ${task.attempt}) until ${formatTime(unavailable.until)}.`);
    case "blocked":
      return said(`is blocked, and held by ${task.holder}. An answer or a release frees it.`, "task.answer");
    case "attempts_used":
      return said("has used up its attempts. A retry reopens it.", "task.retry");
    case "completed":
      return said("is already completed.");
    case "failed":
    case "cancelled":
      return said(`${task.state === "failed" ? "has failed" : "was cancelled"}. A retry reopens it.`, "task.retry");
    default:
      if (task.holder) return said(`was held by ${task.holder}, whose lease has run out.`, "task.claim");
      if (task.state === "in_review") return said(`was submitted, and awaits review by ${addresseeOf(task)}.`);
      return said("is ready, and nobody holds it; claim it first.", "task.claim");
  }
}

/** `lead` comes between the task's name and its state. */
export function refuseState(task: Task, now: number, lead = ""): Refusal {
  const [text, details] = describeState(task, now);
  return refuse(task, lead + text, details);
}

export function describeStop(agent: string, stop: Stop): [text: string, details: ErrorDetails] {
  const who = (name: string) => (name === "*" ? "The fleet" : name === agent ? agent : `The role ${name}`);
  if (stop.reason === "paused") {
    const next = [{ operation: "resume", ...(stop.target !== "*" && { input: { target: stop.target } }) }];
    return [`${who(stop.target)} is paused until the operator resumes it.`, { reason: stop.reason, next }];
  }
  const available_at = formatTime(stop.until);
  const text = `${who(stop.scope)} has spent today's budget, and is paused until ${available_at}.`;
  return [text, { reason: stop.reason, available_at }];
}

export function refuseClaim(task: Task, agent: string, now: number, obstacle: Obstacle): Refusal {
  const { reason } = obstacle;
  const forbid = (why: string) => new Refusal("forbidden", `Task ${quoted(idOf(task))} ${why}`, { reason });
  switch (obstacle.reason) {
    case "paused":
    case "budget": {
      const [text, details] = describeStop(agent, obstacle);
      return refuse(task, `cannot be claimed now. ${text}`, details);
    }
    case "own_work":
      return forbid(`is ${agent}'s own work. Another agent must review it.`);
    case "sole_reviewer":
      return forbid(`can be reviewed only by ${agent}, so another agent must do it.`);
    case "not_addressee": {
      const turn = task.state === "in_review" ? "is to be reviewed by" : "is assigned to";
      return forbid(`${turn} ${addresseeOf(task)}, and ${agent} has neither that name nor that role.`);
    }
    default:
      return refuseState(task, now);
  }
}
