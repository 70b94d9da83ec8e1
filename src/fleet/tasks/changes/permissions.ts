// Who may manage a task.
import { MemorySyncError } from "../../../errors.js";
import { type Caller, isOperator, OPERATOR } from "../../../memory/calls/call.js";
import { quoted } from "../../refusal.js";
import { whyNotTheirs } from "../rules/availability.js";
import { answer, cancel, release, retry } from "../rules/management.js";
import { idOf, type Task } from "../task.js";

export const mayManage = ({ access, agent }: Caller, task: Task): boolean =>
  access === "admin" || agent === task.assignment.assigned_by;

/** A declared agent's name on an admin's call stands for that agent here, so that it is fenced as that agent is. */
export const mayReleaseAny = (caller: Caller, task: Task): boolean =>
  isOperator(caller) || caller.agent === task.assignment.assigned_by;

export function forbid(task: Task, who: string, verb: string): never {
  throw new MemorySyncError("forbidden", `Only ${who} or an operator may ${verb} task ${quoted(idOf(task))}.`);
}

export function checkMayManage(caller: Caller, task: Task, verb: string): void {
  if (!mayManage(caller, task)) forbid(task, `its assigner (${task.assignment.assigned_by})`, verb);
}

/** Found by trying each rule, so that no page or prompt has to know them. */
export function allowedOperations(caller: Caller, task: Task, now: number): string[] {
  if (caller.access === "read") return [];
  const agent = caller.agent ?? OPERATOR;
  const actor = { agent, names: isOperator(caller) ? [agent, OPERATOR] : [agent], now };
  const manages = mayManage(caller, task);
  const isReviewer = task.holder === agent || (!task.holder && !whyNotTheirs(task, actor));
  const rules: [string, boolean, (() => unknown)?][] = [
    ["task.note", true],
    ["task.edit", manages && task.state !== "completed"],
    ["task.audit", task.state === "in_review" && isReviewer],
    ["task.answer", manages, () => answer(task, actor, "")],
    ["task.release", mayReleaseAny(caller, task) || task.holder === agent, () => release(task, actor, {})],
    ["task.cancel", manages, () => cancel(task, actor, undefined)],
    ["task.retry", manages, () => retry(task, actor, false)],
  ];
  return rules.flatMap(([operation, may, rule]) => {
    try {
      if (may) rule?.();
      return may ? operation : [];
    } catch (error) {
      if (error instanceof MemorySyncError) return [];
      throw error;
    }
  });
}
