import type { Call } from "../../../memory/calls/call.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { limitOn, tripLimit } from "../../controls/limits.js";
import { quoted, Refusal, refuseField } from "../../refusal.js";
import { loadTasks } from "../entries/task-entries.js";
import { refuseState } from "../rules/refusals.js";
import { isFinished } from "../task.js";

/** Each parent must be there, be open for work, and be the caller's to hold up. `planned` has no cycle. */
export async function checkParents(
  call: Call,
  tx: Transaction,
  children: TaskAssignment[],
  planned: Map<string, TaskAssignment>,
): Promise<void> {
  const { access, agent } = call.caller;
  const parents = [...new Set(children.map(({ parent }) => parent as string))];
  const outside = parents.filter((id) => !planned.has(id));
  for (const [at, task] of (await loadTasks(tx, outside)).entries()) {
    const name = quoted(outside[at] as string);
    if (!task)
      throw refuseField("parent", `is ${name}, and there is no such task. Assign that first.`, { reason: "no_task" });
    if (isFinished(task) || task.state === "in_review") throw refuseState(task, tx.now, "can take no subtask: it ");
    if (access === "admin" || agent === task.holder || agent === task.assignment.assigned_by) continue;
    throw new Refusal("forbidden", `Only its holder, its assigner or an operator may give task ${name} a subtask.`);
  }

  const most = limitOn(call, "subtaskDepth");
  if (most === undefined) return;
  for (let level = parents, depth = 1; level.length > 0; depth++) {
    if (depth > most) throw await tripLimit(call, "subtaskDepth", `would nest subtasks more than ${most} deep`);
    const stored = await loadTasks(tx, level);
    level = [...new Set(level.flatMap((id, at) => (planned.get(id) ?? stored[at]?.assignment)?.parent ?? []))];
  }
}
