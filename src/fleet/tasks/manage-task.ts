// Renew, release, cancel and retry: who may ask for each.
import { MemorySyncError } from "../../errors.js";
import { encodeValue } from "../../json/stringify.js";
import { authorOf, type Call } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { quoted } from "../refusal.js";
import { changeTask } from "./change-task.js";
import { setUnmet } from "./dependencies.js";
import { fence, renew } from "./reports.js";
import { dependenciesOf, idOf, type Task } from "./task.js";
import { loadTasks } from "./task-entries.js";
import { type TaskView, viewTask } from "./task-view.js";
import { type Actor, cancel, release, retry } from "./transitions.js";

type Managed = Promise<{ task: TaskView }>;

async function manage(
  call: Call,
  id: string,
  change: (task: Task, actor: Actor, tx: Transaction) => Task | Promise<Task>,
) {
  const { result } = await transact(call, async (tx) => {
    const task = await changeTask(call, tx, { id, agent: authorOf(call) }, (before, actor) =>
      change(before, actor, tx),
    );
    return { task: viewTask(task, tx.now) };
  });
  return result;
}

function forbid(task: Task, who: string, verb: string): never {
  throw new MemorySyncError("forbidden", `Only ${who} or an operator may ${verb} task ${quoted(idOf(task))}.`);
}

function checkAssigner({ caller }: Call, task: Task, verb: string): void {
  const { assigned_by } = task.assignment;
  if (caller.access !== "admin" && caller.agent !== assigned_by) forbid(task, `its assigner (${assigned_by})`, verb);
}

/** It is stored, so it has a value's limit. */
const checkReason = (reason = "") => void encodeValue(reason);

export function renewTask(call: Call, { task_id, attempt }: { task_id: string; attempt: number }): Managed {
  return manage(call, task_id, (task, actor) => renew(task, actor, attempt));
}

export interface ReleaseRequest {
  task_id: string;
  attempt?: number | undefined;
  reason?: string | undefined;
  spend_attempt?: boolean | undefined;
}

export function releaseTask(call: Call, { task_id, attempt, reason, spend_attempt = false }: ReleaseRequest): Managed {
  checkReason(reason);
  const { access, proven, agent: named } = call.caller;
  const isOperator = access === "admin" && (proven || named === undefined);
  return manage(call, task_id, (task, actor) => {
    const hasSay = isOperator || actor.agent === task.assignment.assigned_by;
    if (!hasSay || attempt !== undefined) fence(task, actor.agent, attempt);
    if (!hasSay && task.holder !== undefined && task.holder !== actor.agent) {
      forbid(task, `its holder (${task.holder}), its assigner (${task.assignment.assigned_by})`, "release");
    }
    return release(task, actor, reason, spend_attempt);
  });
}

export function cancelTask(call: Call, { task_id, reason }: { task_id: string; reason?: string | undefined }): Managed {
  checkReason(reason);
  return manage(call, task_id, (task, actor) => {
    checkAssigner(call, task, "cancel");
    return cancel(task, actor, reason);
  });
}

export function retryTask(call: Call, { task_id }: { task_id: string }): Managed {
  return manage(call, task_id, async (task, actor, tx) => {
    checkAssigner(call, task, "retry");
    const upstream = await loadTasks(tx, dependenciesOf(task.assignment));
    const unmet = upstream.filter((dependency) => dependency?.state !== "completed").length;
    const retried = retry(task, actor, unmet);
    if (unmet > 0) setUnmet(tx, task_id, unmet);
    return retried;
  });
}
