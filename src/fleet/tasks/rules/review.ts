// What a verdict does to a task.
import { limits } from "../../../limits.js";
import { OPERATOR } from "../../../memory/calls/call.js";
import type { AuditReport } from "../../../schemas/records.js";
import { isLanding, stagesOf, type Task } from "../task.js";
import { fence, NO_RESULTS, spendAttempt } from "./attempts.js";
import { refuse, refuseClaim, refuseState } from "./refusals.js";
import { FIRST_STAGE, hold } from "./reports.js";
import { type Actor, finish, move, queue, step } from "./step.js";

export function applyAudit(current: Task, actor: Actor, audit: AuditReport): Task {
  const { agent, now } = actor;
  fence(current, actor, audit.attempt);
  const isOwnWork = current.worker === agent || (current.holder === agent && current.state !== "in_review");
  if (isOwnWork && !isLanding(current)) throw refuseClaim(current, agent, now, { reason: "own_work" });
  if (stagesOf(current).length === 0) return comment(current, actor, audit);
  if (current.state !== "in_review") throw refuseState(current, now, "is not in review: it ");

  // A reviewer that never claimed may name the attempt whose work it reviewed.
  const held = hold(current, actor, current.holder ? audit.attempt : undefined);
  const task = step(held, actor, { audit, unsolicited: undefined }, { event: "audit", audit });
  if (audit.verdict === "fail") {
    return spendAttempt(sendBack(task, actor), actor, "It failed its audit", undefined, { event: "reopened" });
  }
  const stage = (task.stage ?? 0) + 1;
  if (stage >= stagesOf(task).length)
    return finish(task, actor, "completed", { ...FIRST_STAGE, warnings: task.warnings });
  // The next stage's audit replaces this one, and must not hide what it warned of.
  const warnings =
    audit.findings.length > 0 ? [...(task.warnings ?? []), ...audit.findings].slice(0, 100) : task.warnings;
  return queue(task, actor, { ...FIRST_STAGE, stage, warnings }, undefined, true);
}

/** An audit of a task that has no reviewer moves nothing, and never displaces one that is work to do. */
function comment(task: Task, actor: Actor, audit: AuditReport): Task {
  const counts = actor.agent === task.assignment.assigned_by || actor.names.includes(OPERATOR);
  const replaces = counts || !task.audit || task.unsolicited;
  return step(task, actor, replaces ? { audit, unsolicited: counts ? undefined : true } : {}, {
    event: "audit",
    audit,
  });
}

const sendBack = (task: Task, actor: Actor): Task =>
  move(task, actor, { state: "ready" }, { ...FIRST_STAGE, rework: true });

/** Landing met a conflict. That is nobody's mistake, so it has a bound of its own and costs no attempt. */
export function bounce(task: Task, actor: Actor, attempt: number, message: string): Task {
  fence(task, actor, attempt);
  if (task.holder !== actor.agent) throw refuseState(task, actor.now);
  if (!isLanding(task)) throw refuse(task, "is not being landed, so it has no conflict.", { reason: task.state });
  const conflicts = (task.conflicts ?? 0) + 1;
  // The findings of the stage that passed it are not what the builder has to fix.
  const findings = [{ severity: "high" as const, description: message }];
  const { task_id } = task.assignment;
  const audit = { task_id, reviewed_by: actor.agent, verdict: "fail" as const, findings, overall_score: 0 };
  const sent = step(sendBack(task, actor), actor, { conflicts, audit }, { event: "conflict", message });
  if (conflicts < limits.mergeConflicts) return queue(sent, actor, NO_RESULTS);
  const why = `It met ${conflicts} merge conflicts, which is the limit.`;
  return finish(sent, actor, "failed", { message: why }, { message: why });
}
