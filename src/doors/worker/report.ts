// Tells the store how a run ended.
import type { HeldTask } from "./held-task.js";
import { operationFor } from "./printed-records.js";
import type { Result } from "./program.js";
import type { Aftermath, Outcome } from "./work-options.js";

/** `stopped`: handed back at no cost to the task or the worker. */
export type RunResult = Result | { is: "stopped"; message: string };

export interface Reported extends Aftermath {
  outcome: Outcome;
  message: string;
  warnings?: string[] | undefined;
  next_claim?: HeldTask["claim"] | null | undefined;
}

export const isCompletion = (result: RunResult): boolean =>
  result.is === "completed" || (result.is === "record" && result.record.fields.status === "completed");

/** `failures` is how often it has gone wrong. Rejects when the store refuses the report. */
export async function report(
  held: HeldTask,
  result: RunResult,
  claim_next: boolean,
  failures: number,
): Promise<Reported> {
  const { names, claim } = held;
  const next = claim_next ? { claim_next } : {};
  if (result.is === "record") {
    const { name, fields, value } = result.record;
    if (name === "status_update" && fields.message === undefined) fields.message = result.output;
    Object.assign(fields, next);
    const sent = await held.call(operationFor[name] as "task.update", value as never);
    if (name === "audit_report")
      return { ...sent, outcome: fields.verdict === "fail" ? "fail" : "pass", message: "", state: sent.task.state };
    return { ...sent, outcome: fields.status as Outcome, message: fields.message as string };
  }
  const { is, message } = result;
  if (is === "completed" || is === "failed" || (is === "blocked" && !claim.review)) {
    const sent = await held.call("task.update", { ...names, status: is, message, ...(is !== "blocked" && next) });
    return { ...sent, outcome: is, message };
  }
  if (is === "pass" || is === "fail") {
    const severity = is === "pass" ? ("info" as const) : ("high" as const);
    const audit = { verdict: is, findings: message ? [{ severity, description: message }] : [] };
    const sent = await held.call("task.audit", { ...names, ...audit, overall_score: is === "pass" ? 100 : 0, ...next });
    return { ...sent, outcome: is, message, state: sent.task.state };
  }
  const spend = is === "error" || is === "blocked";
  const wasHeld = await held.handBack({ reason: message, spend, failures: spend ? failures : 0 });
  if (!wasHeld) return { outcome: "lost", message };
  if (!spend || claim.review) return { outcome: "released", message };
  return { outcome: "released", message, spent: true, state: (await held.look()).task?.state };
}
