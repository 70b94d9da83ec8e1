// What a model is told of each operation's output: what it needs next, and nothing that it has just sent.
import { toolCall, toolName } from "../../briefing/tool-calls.js";
import type { Message } from "../../fleet/mail/message.js";
import type { Claim } from "../../fleet/tasks/claims/claim-task.js";
import type { TaskResult } from "../../fleet/tasks/claims/context.js";
import type { HandoverItem } from "../../fleet/tasks/entries/handover.js";
import { ownFields, type TaskView } from "../../fleet/tasks/task-view.js";
import type { OperationName, OutputOf } from "../../operations/table.js";
import { LISTED_ROWS } from "./catalog.js";
import { clip, clipFields, REPLY_CHARACTERS } from "./cutting.js";
import type { ToolDefinition } from "./definitions.js";
import { callsFor } from "./error-text.js";

const isEmpty = (value: unknown) =>
  value === null || value === undefined || value === false || (Array.isArray(value) && value.length === 0);

/** Only the top level, as what lies below is the callers' own data. */
const filled = (fields: object) => Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));

const showCall = (task_id: string) => toolCall("task.show", { task_id });

function standing({
  task_id,
  state,
  holder,
  attempt,
  lease_expires_at,
  available_at,
  reviewer,
  attention,
  lapsed,
  overdue,
}: TaskView) {
  const clock = holder ? { lease_expires_at } : { available_at };
  return filled({ task_id, state, holder, attempt: attempt || null, ...clock, reviewer, attention, lapsed, overdue });
}

function taskRow(task: TaskView) {
  const { assigned_to, priority, title, task_id } = task;
  return { ...standing(task), assigned_to, priority, title: clip(title, 160, showCall(task_id)) };
}

/** What a report, an assignment or an edit did, beside where it left the task. */
function reported({ task, next_claim, ...rest }: { task: TaskView; next_claim?: Claim | null | undefined }) {
  const next = next_claim !== undefined && { next_claim: next_claim && claimed(next_claim) };
  return { ...filled({ ...standing(task), ...rest }), ...next };
}

const changed = ({ task, task_ids, skipped, ...many }: OutputOf<"task.cancel">) =>
  task
    ? standing(task)
    : filled({
        ...many,
        task_ids: task_ids.slice(0, LISTED_ROWS),
        skipped: clip(skipped, 4000, toolName("task.show")),
      });

/** The latest items. */
function handoverOf(items: HandoverItem[], task_id: string) {
  const latest = items.slice(-8).map(({ timestamp: _, ...item }) => clipFields(item, 800, () => showCall(task_id)));
  return latest.length < items.length ? [{ kind: "omitted", whole: showCall(task_id) }, ...latest] : latest;
}

function claimed({ task, attempt, review, context }: Claim) {
  const {
    task_id,
    title,
    description,
    assigned_by,
    priority,
    deadline,
    review_by,
    parent,
    lease_expires_at,
    timeout_at,
  } = task;
  const { values, missing_keys, dependencies, subtasks, findings, omitted_keys, omitted_tasks } = context;
  const extra = ownFields(task);
  const about = {
    ...{ title, description, assigned_by, priority, deadline, review_by, parent, lease_expires_at, timeout_at },
    extra: Object.keys(extra).length > 0 ? extra : null,
    ...{
      worker: task.worker,
      message: task.message,
      artifacts: task.artifacts,
      output: task.output,
      branch: task.branch,
    },
    ...{
      findings,
      findings_by: findings.length > 0 && task.audit?.reviewed_by,
      missing_keys,
      omitted_keys,
      omitted_tasks,
    },
  };
  const share = Math.max(
    200,
    Math.floor(REPLY_CHARACTERS / 2 / (Object.keys(values).length + dependencies.length + subtasks.length)),
  );
  const results = (tasks: TaskResult[]) =>
    clip(
      tasks.map((result) => clipFields(filled(result), share, () => showCall(result.task_id))),
      REPLY_CHARACTERS,
      toolName("task.show"),
    );
  const inputs = clipFields(values, share, (key) => toolCall("read", { key }));
  return filled({
    task_id,
    attempt,
    review,
    ...clipFields(filled(about), REPLY_CHARACTERS / 2, () => showCall(task_id)),
    context: Object.keys(inputs).length > 0 ? clip(inputs, REPLY_CHARACTERS, toolName("read")) : null,
    upstream: results(dependencies),
    subtasks: results(subtasks),
    handover: handoverOf(context.handover, task_id),
    next: review
      ? `Review it, then give your verdict with ${toolName("task.audit")}, attempt ${attempt}.`
      : `Do it, then report with ${toolName("task.update")}, attempt ${attempt}: status completed, blocked or failed.`,
  });
}

function letter({ recipient, thread_id, timestamp, notice, priority, ...message }: Message) {
  return filled({ ...message, priority: priority === "normal" ? null : priority });
}

const shapes: { [Name in OperationName]?: (output: OutputOf<Name>, tools: readonly ToolDefinition[]) => object } = {
  // `applied: false` is news, so only the empty list goes.
  write: ({ warnings, ...outcome }) => ({ ...outcome, ...filled({ warnings }) }),
  keys: ({ keys, cursor }) => ({
    keys: keys.map(({ key, agent_id, schema, preview }) => ({ key, agent_id, schema, preview })),
    ...filled({ cursor }),
  }),
  "task.assign": (output) =>
    output.tasks
      ? filled({
          tasks: clip(output.tasks.map(standing), 4000, toolName("task.show")),
          existed: output.existed,
          warnings: output.warnings,
        })
      : reported(output),
  "task.claim": claimed,
  "task.update": reported,
  "task.output": reported,
  "task.audit": reported,
  "task.release": reported,
  "task.note": reported,
  "task.answer": reported,
  "task.edit": ({ changed, ...output }) => ({ ...reported(output), changed }),
  "task.cancel": changed,
  "task.retry": changed,
  "task.show": ({ why, next, task, allowed: _, ...detail }, tools) =>
    filled({ why, next: callsFor(next, tools), task: { ...filled(task), ...ownFields(task) }, ...detail }),
  "agent.list": ({ agents }) => ({
    agents: agents.map(({ id, roles, last_active }) => filled({ id, roles, last_active })),
  }),
  "task.list": ({ tasks, cursor }) => ({ tasks: tasks.map(taskRow), ...filled({ cursor }) }),
  "mail.send": filled,
  "mail.inbox": ({ messages, more }) => ({
    messages: messages.map((message) =>
      clipFields(letter(message), 1000, () => toolCall("mail.inbox", { message_id: message.message_id })),
    ),
    ...filled({ more, next: messages.length > 0 && `Acknowledge what you have handled with ${toolName("mail.ack")}.` }),
  }),
  "mail.thread": ({ messages, cursor }) => ({
    ...filled({ earlier: cursor && toolCall("mail.inbox", { message_id: messages[0]?.message_id, cursor }) }),
    messages: messages.map((message) => ({ ...letter(message), recipient: message.recipient })),
  }),
  "mail.ack": ({ acknowledged, count }) => ({ acknowledged: acknowledged.slice(0, 100), count }),
  "finding.share": filled,
};

export function shapeReply(operation: OperationName, output: unknown, tools: readonly ToolDefinition[]): object {
  return shapes[operation]?.(output as never, tools) ?? (output as object);
}
