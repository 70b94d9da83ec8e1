// Applies a rule to a stored task, with all that must land in the same commit.
import { ROSTER_KEY } from "../../../memory/agents/roster.js";
import { type Call, isOperator, OPERATOR } from "../../../memory/calls/call.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { PAUSE_KEY, stopOf } from "../../controls/stops.js";
import { sendTaskNotices, withdrawNotices } from "../../notices/task-notices.js";
import { quoted } from "../../refusal.js";
import { contextRevisions } from "../claims/context.js";
import { countDownDependants, guardKey, holdsUp, setHoldUp, setUnmet } from "../entries/dependencies.js";
import { extendHandover, handoverNews } from "../entries/handover.js";
import { subtaskLinks } from "../entries/links.js";
import { loadTasks, noSuchTask, parseTask, saveTask, taskKey } from "../entries/task-entries.js";
import { cancel } from "../rules/management.js";
import { create } from "../rules/revise.js";
import { type Actor, requeue } from "../rules/step.js";
import { addresseeOf, hasLapsed, idOf, isFinished, type Task } from "../task.js";

export type Transition = (task: Task, actor: Actor) => Task | Promise<Task>;

interface Target {
  id: string;
  agent: string;
  /** Each of these may claim. Reading what it mostly needs together with the task saves a round trip. */
  may?: "claim" | "report" | "finish" | undefined;
}

export async function changeTask(
  call: Call,
  tx: Transaction,
  { id, agent, may }: Target,
  rule: Transition,
): Promise<Task> {
  const keys =
    may === "claim"
      ? [taskKey(id), PAUSE_KEY, ROSTER_KEY]
      : may === "finish"
        ? [taskKey(id), guardKey(id)]
        : [taskKey(id)];
  tx.guess(keys);
  const values = await tx.values(keys);
  const before = parseTask(values[0]);
  if (!before) throw noSuchTask(id);
  const actor: Actor = { agent, names: [agent], now: tx.now };
  if (before.holder !== agent || hasLapsed(before, tx.now)) {
    const { engine, caller } = call;
    const isPerson = isOperator(caller) && (caller.agent ?? OPERATOR) === agent;
    if (addresseeOf(before) !== agent)
      actor.names = [...(await engine.roster.namesOf(agent, tx)), ...(isPerson ? [OPERATOR] : [])];
    // A person's approval is no claim on a model's time or money.
    if (may && !(isPerson && addresseeOf(before) === OPERATOR)) {
      const pauses = may === "claim" ? values[1] : (await tx.values([PAUSE_KEY]))[0];
      actor.stop = await stopOf(engine, pauses, agent, tx.now, tx);
    }
  }
  const after = await rule(before, actor);
  if (after === before) return before;
  const isNewWork = after.attempt > before.attempt && before.state !== "in_review";
  if (isNewWork && after.assignment.context_keys?.length) after.seen ??= await contextRevisions(tx.store, after);
  return applyChange(tx, before, after, actor);
}

/** Saves `after` and carries it through to other tasks. Resolves to the task as it then stands. */
export async function applyChange(tx: Transaction, before: Task, after: Task, actor: Actor): Promise<Task> {
  const hasEnded = isFinished(after) && !isFinished(before);
  if (hasEnded && after.run && after.state !== "cancelled") await makeNextRun(tx, after, actor);
  if (hasEnded && after.unmet) setUnmet(tx, idOf(after), 0);
  await record(tx, before, after);
  const touchesOthers =
    (before.state !== after.state && (isFinished(before) || isFinished(after))) ||
    before.assignment !== after.assignment;
  if (!touchesOthers) return after;
  await carryThrough(tx, before, after, actor);
  return after.subtasks ? ((await loadTasks(tx, [idOf(after)]))[0] as Task) : after;
}

/** The task itself, its handover and its notices. */
export async function record(tx: Transaction, before: Task | undefined, after: Task): Promise<void> {
  const events = after.events.slice(before?.events.length ?? 0);
  const news = before ? handoverNews(before, after, events) : [];
  if (before && (news.length > 0 || !before.v)) await extendHandover(tx, before, after, news);
  if (after.told) await withdrawNotices(tx, before, after, events);
  sendTaskNotices(tx, after, events);
  saveTask(tx, before, after);
}

/** What a saved change does to the task's parent, subtasks and dependants. */
export async function carryThrough(
  tx: Transaction,
  before: Task | undefined,
  after: Task,
  actor: Actor,
): Promise<void> {
  const id = idOf(after);
  const [was, is] = [before?.assignment.parent, after.assignment.parent];
  const [wasOpen, isOpen] = [Number(before !== undefined && !isFinished(before)), Number(!isFinished(after))];
  if (was !== is) {
    if (was !== undefined) await countSubtask(tx, was, -wasOpen, actor, { id, present: false });
    if (is !== undefined) await countSubtask(tx, is, isOpen, actor, { id, present: true });
  } else if (is !== undefined && wasOpen !== isOpen) await countSubtask(tx, is, isOpen - wasOpen, actor);
  if (!before || before.state === after.state || (wasOpen && isOpen)) return;

  if (after.state === "cancelled" && after.subtasks) await cancelSubtasks(tx, id, actor);
  const [guard] = await tx.values([guardKey(id)]);
  if (guard === undefined) return;
  if (after.state !== "completed") return setHoldUp(tx, id, holdsUp(after));
  for (const task of await loadTasks(tx, await countDownDependants(tx, id))) {
    // Absent only if another process has changed things since the counts were read, and then the commit fails.
    if (task) await record(tx, task, requeue(task, actor, { unmet: undefined }));
  }
}

async function countSubtask(
  tx: Transaction,
  parentId: string,
  change: number,
  actor: Actor,
  link?: { id: string; present: boolean },
) {
  if (link) subtaskLinks.set(tx, parentId, link.id, link.present);
  const [parent] = await loadTasks(tx, [parentId]);
  if (parent)
    await record(tx, parent, requeue(parent, actor, { subtasks: Math.max(0, (parent.subtasks ?? 0) + change) }));
}

async function cancelSubtasks(tx: Transaction, parentId: string, actor: Actor): Promise<void> {
  const reason = `Its parent ${quoted(parentId)} was cancelled.`;
  for (const task of await loadTasks(tx, await subtaskLinks.load(tx, parentId))) {
    if (task && !isFinished(task)) await applyChange(tx, task, cancel(task, actor, reason), actor);
  }
}

/** In the commit that ends a run, so that two runs never overlap and none is made twice. */
async function makeNextRun(tx: Transaction, ended: Task, actor: Actor): Promise<void> {
  const { run } = ended;
  if (!run || run.next !== undefined) return;
  const { nextRun } = await import("./schedule.js");
  // An id may have been taken by an assignment of its own.
  for (let number = run.number + 1; ; number++) {
    const plan = nextRun(ended, run, number, actor.now);
    if (!plan) return;
    const id = plan.assignment.task_id;
    if ((await loadTasks(tx, [id]))[0]) continue;
    ended.run = { ...run, next: id };
    setHoldUp(tx, id, false);
    return record(tx, undefined, create(plan, plan.assignment.assigned_by, actor.now));
  }
}
