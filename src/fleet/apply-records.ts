import { authorOf, type Call } from "../memory/calls/call.js";
import type { Transaction } from "../memory/calls/transaction.js";
import type { Effect, RecordEffects } from "../memory/keys/write-keys.js";
import type { CheckedRecord } from "../schemas/check-record.js";
import {
  BROADCAST,
  type CoordinationMessage,
  type RecordName,
  type Records,
  type TaskAssignment,
} from "../schemas/records.js";
import { recordUsage } from "./controls/usage.js";
import { send } from "./mail/send.js";
import { Refusal, refuseField } from "./refusal.js";
import { assign } from "./tasks/changes/assign.js";
import { changeTask } from "./tasks/changes/change-task.js";
import { attachOutput, update } from "./tasks/rules/reports.js";
import { applyAudit } from "./tasks/rules/review.js";
import { step } from "./tasks/rules/step.js";

/** What each record does. The fleet's operations and a plain write of the record both come here. */
export const actions = {
  task_assignment: (call: Call, tx: Transaction, records: TaskAssignment[]) => assign(call, tx, records, true),
  coordination_message: send,
  status_update: (call: Call, tx: Transaction, record: Records["status_update"]) =>
    changeTask(
      call,
      tx,
      { id: record.task_id, agent: record.agent_id, may: record.status === "completed" ? "finish" : "report" },
      (task, actor) => recordUsage(tx, update(task, actor, record), actor.agent, record.usage),
    ),
  builder_output: (call: Call, tx: Transaction, record: Records["builder_output"]) =>
    changeTask(call, tx, { id: record.task_id, agent: authorOf(call) }, (task, actor) =>
      attachOutput(task, actor, record),
    ),
  audit_report: (call: Call, tx: Transaction, record: Records["audit_report"]) =>
    changeTask(call, tx, { id: record.task_id, agent: record.reviewed_by, may: "finish" }, (task, actor) =>
      recordUsage(tx, applyAudit(task, actor, record), actor.agent, record.usage),
    ),
  async research_finding(call: Call, tx: Transaction, finding: Records["research_finding"]) {
    const { supersedes } = finding as { supersedes?: unknown };
    if (Array.isArray(supersedes) && supersedes.length > 0) {
      throw refuseField("supersedes", "retires nothing in a write. Use finding.share, or finding.retire on each key.");
    }
    if (finding.task_id === undefined) return;
    await changeTask(call, tx, { id: finding.task_id, agent: authorOf(call) }, (task, actor) =>
      step(task, actor, {}, { event: "finding", finding }),
    );
  },
} satisfies Record<RecordName, unknown>;

const NOT_PRIVATE = "Every agent can read this key. To keep a message private, send it as mail instead.";

const APPLIED: Effect = { applied: true };

async function attempt(action: Promise<unknown>): Promise<Effect> {
  try {
    await action;
    return APPLIED;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { applied: false, reason: error.message };
  }
}

function applyOne(call: Call, tx: Transaction, { name, data, warnings }: CheckedRecord): Promise<Effect> | undefined {
  if (!Object.hasOwn(actions, name)) return undefined;
  // Only a caller who is proved has private mail to begin with.
  const isPrivate = name === "coordination_message" && (data as CoordinationMessage).recipient !== BROADCAST;
  if (isPrivate && call.caller.proven) warnings.push(NOT_PRIVATE);
  const action = actions[name as RecordName];
  return attempt(action(call, tx, (name === "task_assignment" ? [data] : data) as never));
}

/** Acts on records that are being written under keys. One that the fleet refuses is still stored. */
export const applyRecords: RecordEffects = async (call, tx, records) => {
  // As one graph, many assignments cost one read and one search for cycles.
  if (records.length > 1 && records.every(({ name }) => name === "task_assignment")) {
    const together = await attempt(
      actions.task_assignment(
        call,
        tx,
        records.map(({ data }) => data as TaskAssignment),
      ),
    );
    if (together.applied) return records.map(() => APPLIED);
  }
  const effects: (Effect | undefined)[] = [];
  for (const record of records) effects.push(await applyOne(call, tx, record));
  return effects;
};
