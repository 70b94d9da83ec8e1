import { authorOf, type Call } from "../../../memory/calls/call.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { checkOpenTasks, limitOn } from "../../controls/limits.js";
import { quoted, Refusal } from "../../refusal.js";
import { isSameRecord } from "../../same-record.js";
import { loadTasks, taskKey } from "../entries/task-entries.js";
import { refuse, refuseState, stepOn } from "../rules/refusals.js";
import { create, type Plan, revise } from "../rules/revise.js";
import type { Task } from "../task.js";
import { carryThrough, record } from "./change-task.js";
import { type Change, planTasks } from "./plan.js";

export interface Assigned {
  task: Task;
  /** The same assignment had been made before. */
  existed: boolean;
}

/** Makes tasks, all or none. With `replace`, as for a record under a key, other content replaces an unclaimed task. */
export async function assign(
  call: Call,
  tx: Transaction,
  given: readonly TaskAssignment[],
  replace = false,
): Promise<Assigned[]> {
  const ids = given.map(({ task_id }) => task_id);
  // A repeat that was taken for a new task could trip the limit.
  if (tx.store.guesses && ids.length === 1 && limitOn(call, "openTasks") === undefined) {
    const key = taskKey(ids[0] as string);
    tx.store.guesses.assumeAbsent(key);
    tx.guess([key]);
  }
  const stored = await loadTasks(tx, ids);
  const assigned = new Map<string, Assigned>();
  const changes = new Map<string, Change>();
  const human = given.some(({ assigned_to }) => assigned_to === "human") && (await call.engine.roster.resolve("human"));
  for (const [at, named] of given.entries()) {
    const assignment = human && named.assigned_to === "human" ? { ...named, assigned_to: human } : named;
    const id = assignment.task_id;
    const before = stored[at];
    const twin = changes.get(id)?.assignment ?? assigned.get(id)?.task.assignment;
    if (twin) {
      if (!isSameRecord(twin, assignment))
        throw new Refusal("invalid", `Two different tasks have the id ${quoted(id)}.`);
    } else if (before && isSameRecord(before.assignment, assignment)) assigned.set(id, { task: before, existed: true });
    else {
      if (before) checkReplaceable(call, before, assignment, replace, tx.now);
      changes.set(id, { assignment, before });
    }
  }

  if (changes.size === 0) return ids.map((id) => assigned.get(id) as Assigned);
  const list = [...changes.values()];
  await checkOpenTasks(call, tx, list.filter(({ before }) => !before).length);
  const plans = await planTasks(call, tx, list);
  const actor = { agent: given[0]?.assigned_by ?? authorOf(call), names: [], now: tx.now };
  const linked: [Task | undefined, Task][] = [];
  for (const [at, { before, assignment }] of list.entries()) {
    const [plan, agent] = [plans[at] as Plan, assignment.assigned_by];
    const task = before ? revise(before, plan, { ...actor, agent }, "changed") : create(plan, agent, tx.now);
    await record(tx, before, task);
    if (assignment.parent !== undefined || before?.assignment.parent !== undefined) linked.push([before, task]);
    assigned.set(assignment.task_id, { task, existed: false });
  }
  // Once all are saved, as a parent may come after its subtasks.
  for (const [before, task] of linked) await carryThrough(tx, before, task, actor);
  const latest = linked.length > 0 ? await loadTasks(tx, ids) : [];
  return ids.map((id, at) => {
    const made = assigned.get(id) as Assigned;
    return latest[at] ? { ...made, task: latest[at] } : made;
  });
}

function checkReplaceable({ caller }: Call, task: Task, changed: TaskAssignment, replace: boolean, now: number): void {
  if (!replace || task.attempt > 0) {
    const why = `already exists with other content, and is ${task.state}. Edit it, or use a new task_id.`;
    throw refuse(task, why, { reason: "id_taken", next: [stepOn(task, "task.edit")] });
  }
  if (task.state === "cancelled") throw refuseState(task, now);
  const { assigned_by } = task.assignment;
  if (caller.access !== "admin" && changed.assigned_by !== assigned_by) {
    throw new Refusal("forbidden", `Task ${quoted(changed.task_id)} belongs to ${assigned_by}. Use a new task_id.`);
  }
}
