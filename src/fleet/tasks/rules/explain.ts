// Where a task stands and what would move it.
import type { NextStep } from "../../../errors.js";
import { OPERATOR } from "../../../memory/calls/call.js";
import { formatTime } from "../../../time/iso.js";
import { quoted } from "../../refusal.js";
import { addresseeOf, hasLapsed, isLanding, stagesOf, type Task, type TaskState } from "../task.js";
import { isOnLastAttempt, whyUnavailable } from "./availability.js";
import { stepOn } from "./refusals.js";

export interface UnmetDependency {
  task_id: string;
  state: TaskState | "missing";
}

export const reasons = [
  ...(["lapsed", "stuck", "dependencies", "subtasks", "not_due", "ready", "held", "blocked"] as const),
  ...(["awaiting_review", "awaiting_approval", "reviewing", "completed", "failed", "cancelled"] as const),
];

export interface Explanation {
  reason: (typeof reasons)[number];
  why: string;
  next: NextStep[];
}

export interface Upstream {
  /** Its dependencies that are not completed. */
  unmet: UnmetDependency[];
  /** A task that it waits for, directly or not, and that will never complete by itself. */
  deadEnd?: UnmetDependency | undefined;
}

const remedies: Partial<Record<string, string>> = {
  missing: "does not exist: assign it",
  failed: "failed: retry it",
  cancelled: "was cancelled: retry it",
};

export const isDeadEnd = ({ state }: UnmetDependency): boolean => Object.hasOwn(remedies, state);

const named = ({ task_id, state }: UnmetDependency) => `${quoted(task_id)} (${remedies[state] ?? state})`;

export function explain(task: Task, { unmet, deadEnd }: Upstream, now: number): Explanation {
  const { holder, message } = task;
  const said = message ? `: ${quoted(message)}` : "";
  const nextRun = task.run?.next === undefined ? "" : ` Its next run is ${quoted(task.run.next)}.`;
  const it = (reason: Explanation["reason"], why: string, ...operations: string[]) => {
    return { reason, why, next: operations.map((operation) => stepOn(task, operation)) };
  };
  if (hasLapsed(task, now)) {
    const what = task.leaseEnd === task.timeoutAt ? `The time for the attempt of ${holder}` : `The lease of ${holder}`;
    const last = task.state === "in_review" ? "hands the review to the operator" : "fails it";
    const next = isOnLastAttempt(task) ? `${last}, as its attempts are used up` : "takes it over";
    return it(
      "lapsed",
      `${what} ran out at ${formatTime(task.leaseEnd as number)}. The next claim ${next}.`,
      "task.release",
    );
  }
  const unavailable = whyUnavailable(task, now);
  switch (unavailable?.reason) {
    case "dependencies": {
      const list = unmet.slice(0, 5).map(named).join(", ") + (unmet.length > 5 ? ` and ${unmet.length - 5} more` : "");
      if (!deadEnd) return it("dependencies", `Waiting for ${list}.`);
      const behind = unmet.some(isDeadEnd) ? "" : `, and behind that for ${named(deadEnd)}`;
      const fix = stepOn(deadEnd.task_id, deadEnd.state === "missing" ? "task.assign" : "task.retry");
      const next = [fix, stepOn(task, "task.edit"), stepOn(task, "task.cancel")];
      return { reason: "stuck", why: `Waiting for ${list}${behind}.`, next };
    }
    case "subtasks":
      return it("subtasks", `Waiting for ${task.subtasks} of its subtasks to end.`);
    case "not_due":
      if (task.state !== "in_review") return it("not_due", `Waiting until ${formatTime(unavailable.until)}${said}.`);
      return it("not_due", `Its review gave no verdict, and is tried again from ${formatTime(unavailable.until)}.`);
    case "blocked": {
      const blockers = task.blockers ? ` by ${task.blockers.slice(0, 5).map(quoted).join(", ")}` : "";
      const why = `${holder} is blocked${blockers}${said}. It stays so until it is answered or released, or ${holder} reports again.`;
      return it("blocked", why, "task.answer", "task.release");
    }
    case "held":
      if (task.state === "in_review")
        return it("reviewing", isLanding(task) ? "It is being landed." : `${holder} is reviewing it.`);
      return it("held", `${holder} is working on it${said}.`);
    case "completed":
      return it("completed", `Completed by ${task.worker}${said}.${nextRun}`);
    case "failed":
    case "cancelled": {
      const ended = `${task.state === "failed" ? "Failed" : "Cancelled"}${said}.`;
      const dismiss = task.state === "failed" ? ["task.cancel"] : [];
      if (nextRun) return it(unavailable.reason, ended + nextRun, ...dismiss);
      return it(unavailable.reason, `${ended} A retry reopens it.`, "task.retry", ...dismiss);
    }
  }
  const turn = addresseeOf(task);
  if (task.state !== "in_review") {
    return it("ready", `Ready${task.rework ? " again after a failed audit" : ""}, and not yet claimed by ${turn}.`);
  }
  if (task.escalated) {
    const why = `${stagesOf(task)[task.stage ?? 0]} kept giving no verdict, so it waits for the operator's. A retry gives the review back.`;
    return it("awaiting_approval", why, "task.audit", "task.retry");
  }
  if (turn === OPERATOR)
    return it("awaiting_approval", `Submitted by ${task.worker}; it waits for the operator's verdict.`, "task.audit");
  const waits = isLanding(task) ? "its branch waits to be landed" : `${turn} has not yet claimed the review`;
  return it("awaiting_review", `Submitted by ${task.worker}; ${waits}.`);
}
