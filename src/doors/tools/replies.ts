// What a model is told of each operation's output: what it needs next, and nothing that it has just sent.
import { toolCall, toolName } from "../../briefing/tool-calls.js";
import type { Message } from "../../fleet/mail/message.js";
import type { Claim } from "../../fleet/tasks/claim-task.js";
import type { Task } from "../../fleet/tasks/task.js";
import { type TaskView, viewTask } from "../../fleet/tasks/task-view.js";
import type { OperationName, OutputOf } from "../../operations/table.js";
import { recordSchemas } from "../../schemas/records.js";
import { clip, clipFields, REPLY_CHARACTERS } from "./cutting.js";

const isEmpty = (value: unknown) =>
  value === null || value === undefined || value === false || (Array.isArray(value) && value.length === 0);

/** Only the top level, as what lies below is the callers' own data. */
const filled = (fields: object) => Object.fromEntries(Object.entries(fields).filter(([, value]) => !isEmpty(value)));

const showCall = (task_id: string) => toolCall("task.show", { task_id });

function standing({ task_id, state, holder, attempt, lease_expires_at, lapsed, overdue }: TaskView) {
  return filled({ task_id, state, holder, attempt: attempt || null, lease_expires_at, lapsed, overdue });
}

function taskRow(task: TaskView) {
  const { assigned_to, priority, title, task_id } = task;
  return { ...standing(task), assigned_to, priority, title: clip(title, 160, showCall(task_id)) };
}

const reported = ({ task, warnings }: { task: TaskView; warnings?: string[] }) =>
  filled({ ...standing(task), warnings });

/** What the fleet adds to an assignment. Any other field that its schema lacks is the assigner's own. */
const fleetFields = new Set(Object.keys(viewTask({ assignment: {}, created: 0, updated: 0 } as Task, 0)));
const isExtra = (name: string) =>
  !fleetFields.has(name) && !Object.hasOwn(recordSchemas.task_assignment.properties, name);

function claimed({ task, attempt, review, context }: Claim) {
  const { task_id, title, description, assigned_by, priority, deadline, review_by, lease_expires_at } = task;
  const { values, missing_keys, dependencies, findings } = context;
  const extra = Object.entries(task).filter(([name]) => isExtra(name));
  const about = {
    ...{ title, description, assigned_by, priority, deadline, review_by, lease_expires_at },
    extra: extra.length > 0 ? Object.fromEntries(extra) : null,
    ...{ worker: task.worker, message: task.message, artifacts: task.artifacts, output: task.output },
    ...{ findings, missing_keys },
  };
  const share = Math.max(200, Math.floor(REPLY_CHARACTERS / 2 / (Object.keys(values).length + dependencies.length)));
  const upstream = dependencies.map((result) => clipFields(filled(result), share, () => showCall(result.task_id)));
  const inputs = clipFields(values, share, (key) => toolCall("read", { key }));
  return filled({
    task_id,
    attempt,
    review,
    ...clipFields(filled(about), REPLY_CHARACTERS / 2, () => showCall(task_id)),
    context: Object.keys(inputs).length > 0 ? clip(inputs, REPLY_CHARACTERS, toolName("read")) : null,
    upstream: clip(upstream, REPLY_CHARACTERS, toolName("task.show")),
    next: review
      ? `Review it, then give your verdict with ${toolName("task.audit")}, attempt ${attempt}.`
      : `Do it, then report with ${toolName("task.update")}, attempt ${attempt}: status completed, blocked or failed.`,
  });
}

function letter({ recipient, thread_id, timestamp, notice, priority, ...message }: Message) {
  return filled({ ...message, priority: priority === "normal" ? null : priority });
}

const shapes: { [Name in OperationName]?: (output: OutputOf<Name>) => object } = {
  // `applied: false` is news, so only the empty list goes.
  write: ({ warnings, ...outcome }) => ({ ...outcome, ...filled({ warnings }) }),
  keys: ({ keys, cursor }) => ({
    keys: keys.map(({ key, agent_id, schema, preview }) => ({ key, agent_id, schema, preview })),
    ...filled({ cursor }),
  }),
  "task.assign": (output) =>
    output.tasks
      ? filled({ tasks: clip(output.tasks.map(standing), 4000, toolName("task.show")), warnings: output.warnings })
      : reported(output),
  "task.claim": claimed,
  "task.update": reported,
  "task.output": reported,
  "task.audit": reported,
  "task.release": reported,
  "task.cancel": ({ task, ...many }) => (task ? reported({ task }) : many),
  "task.retry": ({ task, ...many }) => (task ? reported({ task }) : many),
  "task.show": ({ why, task, ...detail }) => ({ why, task: filled(task), ...filled(detail) }),
  "task.list": ({ tasks, cursor }) => ({ tasks: tasks.map(taskRow), ...filled({ cursor }) }),
  "mail.send": filled,
  "mail.inbox": ({ messages, more }) => ({
    messages: messages.map((message) =>
      clipFields(letter(message), 1000, () => toolCall("mail.inbox", { message_id: message.message_id })),
    ),
    ...filled({ more, next: messages.length > 0 && `Acknowledge what you have handled with ${toolName("mail.ack")}.` }),
  }),
  "mail.thread": ({ messages }) => ({
    messages: messages.map((message) => ({ ...letter(message), recipient: message.recipient })),
  }),
  "finding.share": filled,
};

export function shapeReply(operation: OperationName, output: unknown): object {
  return shapes[operation]?.(output as never) ?? (output as object);
}
