// The calls on one task that are no record: who may make each, and what it reads.
import { encodeValue } from "../../../json/stringify.js";
import { authorOf, type Call } from "../../../memory/calls/call.js";
import { transact } from "../../../memory/calls/transact.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { holdsUp, setHoldUp, setUnmet } from "../entries/dependencies.js";
import { loadTasks } from "../entries/task-entries.js";
import { fence } from "../rules/attempts.js";
import { answer, cancel, type Release, release, retry } from "../rules/management.js";
import { renew } from "../rules/reports.js";
import { bounce } from "../rules/review.js";
import { type Actor, step } from "../rules/step.js";
import { dependenciesOf, idOf, type Task } from "../task.js";
import { type TaskView, viewTask } from "../task-view.js";
import { abridgeReply } from "./abridge.js";
import { changeTask } from "./change-task.js";
import { checkMayManage, forbid, mayReleaseAny } from "./permissions.js";
import { goesOn, refusePastRun, runMeantBy } from "./series.js";

export type Managed = Promise<{ task: TaskView }>;
export type Management = (task: Task, actor: Actor, tx: Transaction) => Task | Promise<Task>;

export async function manage(call: Call, id: string, change: Management): Managed {
  const body = async (tx: Transaction) => {
    const task = await changeTask(call, tx, { id, agent: authorOf(call) }, (before, actor) =>
      change(before, actor, tx),
    );
    return { task: viewTask(task, tx.now) };
  };
  return (await transact(call, body, undefined, abridgeReply(call))).result;
}

/** It is stored, so it has a value's limit. */
const checkText = (text = "") => void encodeValue(text);

type OnTask = { task_id: string };
type OnAttempt = OnTask & { attempt: number };

export const renewTask = (call: Call, { task_id, attempt }: OnAttempt): Managed =>
  manage(call, task_id, (task, actor) => renew(task, actor, attempt));

export function releaseTask(call: Call, request: OnTask & Release & { attempt?: number | undefined }): Managed {
  const { task_id, attempt } = request;
  checkText(request.reason);
  return manage(call, task_id, (task, actor) => {
    const hasSay = mayReleaseAny(call.caller, task);
    if (!hasSay || attempt !== undefined) fence(task, actor, attempt);
    if (!hasSay && task.holder !== undefined && task.holder !== actor.agent) {
      forbid(task, `its holder (${task.holder}), its assigner (${task.assignment.assigned_by})`, "release");
    }
    return release(task, actor, request);
  });
}

export function noteTask(call: Call, { task_id, message }: OnTask & { message: string }): Managed {
  checkText(message);
  return manage(call, task_id, (task, actor) => step(task, actor, {}, { event: "note", message }));
}

export function answerTask(call: Call, { task_id, message }: OnTask & { message: string }): Managed {
  checkText(message);
  return manage(call, task_id, (task, actor) => {
    checkMayManage(call.caller, task, "answer");
    return answer(task, actor, message);
  });
}

export function bounceTask(call: Call, { task_id, attempt, message }: OnAttempt & { message: string }): Managed {
  checkText(message);
  return manage(call, task_id, (task, actor) => bounce(task, actor, attempt, message));
}

export function cancelling({ caller }: Call, reason: string | undefined): Management {
  checkText(reason);
  return async (task, actor, tx) => {
    checkMayManage(caller, task, "cancel");
    if (task.state !== "failed") await refusePastRun(tx, task, "cancelled");
    return cancel(task, actor, reason);
  };
}

/** A schedule's first id cancels its open run, unless the first run failed: then it is that run which is dismissed. */
export async function cancelTask(call: Call, id: string, change: Management) {
  const body = async (tx: Transaction) => {
    const target = { id: await runMeantBy(tx, id, ({ state }) => state === "completed"), agent: authorOf(call) };
    const task = await changeTask(call, tx, target, (before, actor) => change(before, actor, tx));
    const open = await goesOn(tx, task);
    return { task: viewTask(task, tx.now), ...(open && { warnings: [`Only this run was dismissed. ${open.text}`] }) };
  };
  return (await transact(call, body, undefined, abridgeReply(call))).result;
}

export const retrying =
  ({ caller }: Call): Management =>
  async (task, actor, tx) => {
    checkMayManage(caller, task, "retry");
    const ids = dependenciesOf(task.assignment);
    const upstream = await loadTasks(tx, ids);
    const unmet = upstream.filter((dependency) => dependency?.state !== "completed").length;
    const retried = retry(task, actor, unmet > 0);
    if (unmet > 0) setUnmet(tx, idOf(task), unmet);
    for (const [at, id] of ids.entries()) if (holdsUp(upstream[at])) setHoldUp(tx, id, true);
    return retried;
  };
