import { invalid } from "../../../errors.js";
import { encodeValue } from "../../../json/stringify.js";
import { setField } from "../../../json/value.js";
import { authorOf, type Call } from "../../../memory/calls/call.js";
import { transact } from "../../../memory/calls/transact.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { checkTyped } from "../../../memory/record-types/typed-value.js";
import { recordSchemas, type TaskAssignment } from "../../../schemas/records.js";
import { refuseField } from "../../refusal.js";
import { refuseState } from "../rules/refusals.js";
import { changedFields, type Plan, revise } from "../rules/revise.js";
import { taskFields, viewTask } from "../task-view.js";
import { abridgeReply } from "./abridge.js";
import { changeTask } from "./change-task.js";
import { checkMayManage } from "./permissions.js";
import { planTasks } from "./plan.js";
import { refusePastRun, runMeantBy } from "./series.js";

/** Changes the given fields of an assignment and no others. Null removes one. */
export async function editTask(call: Call, id: string, fields: Record<string, unknown>) {
  const names = Object.keys(fields);
  if (names.length === 0)
    throw invalid("Nothing to change", [{ path: "", message: "Give at least one field of the assignment." }]);
  // Stored as a field of the assigner's own, `state` would seem to have been set.
  const reported = names.find(
    (name) => Object.hasOwn(taskFields, name) && !Object.hasOwn(recordSchemas.task_assignment.properties, name),
  );
  // The assigner stays the record's author, whoever edits it.
  const asAssigner = { ...call, caller: { ...call.caller, proven: false } };

  const body = async (tx: Transaction) => {
    let [warnings, changed]: [string[], string[]] = [[], []];
    const meant = await runMeantBy(tx, id, () => true);
    const task = await changeTask(call, tx, { id: meant, agent: authorOf(call) }, async (before, actor) => {
      checkMayManage(call.caller, before, "edit");
      await refusePastRun(tx, before, "edited");
      if (before.state === "completed") throw refuseState(before, actor.now, "cannot be edited: it ");
      if (reported && !Object.hasOwn(before.assignment, reported))
        throw refuseField(reported, "is not part of the assignment, so no edit can set it.");
      const assignment: TaskAssignment = { ...before.assignment };
      for (const [name, value] of Object.entries(fields)) {
        if (value === null) delete (assignment as Record<string, unknown>)[name];
        else setField(assignment, name, value);
      }
      if (fields.repeat === null && fields.timezone === undefined) delete assignment.timezone;
      if (assignment.assigned_by !== before.assignment.assigned_by)
        throw refuseField("assigned_by", "cannot be changed.");
      encodeValue(assignment);
      const checked = await checkTyped(asAssigner, tx, assignment, { schema: "task_assignment" });
      assignment.assigned_to = await call.engine.roster.resolve(assignment.assigned_to);
      changed = changedFields(before.assignment, assignment);
      warnings = (checked?.warnings ?? []).filter((warning) => names.some((name) => warning.startsWith(name)));
      if (changed.length === 0) return before;
      const [plan] = await planTasks(call, tx, [{ assignment, before }]);
      return revise(before, plan as Plan, actor, "edited");
    });
    if (task.state === "failed" || task.state === "cancelled")
      warnings.push(`It stays ${task.state} until it is retried.`);
    return { task: viewTask(task, tx.now), changed, warnings };
  };
  return (await transact(call, body, undefined, abridgeReply(call))).result;
}
