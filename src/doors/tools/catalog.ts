// Which operations a model is offered, and which of their fields. What each field takes comes from the table.
import { limits } from "../../limits.js";
import type { FieldSchema } from "../../operations/operation.js";
import type { InputOf, OperationName } from "../../operations/table.js";

/** The fields that an input names. A record also takes any other, which would let every typo through. */
type NamedFields<Input> = Input extends unknown
  ? keyof { [Field in keyof Input as string extends Field ? never : Field]: 0 } & string
  : never;

export interface ToolEntry {
  /** Names the tool. It is the operation's name, unless the tool chooses by `action`. */
  id: string;
  /** In place of the operation's summary. */
  description?: string;
  /** The operations behind it, each with the fields that the tool list shows. The others work too. */
  fields: { [Name in OperationName]?: readonly NamedFields<InputOf<Name>>[] };
  /** Fields that the tool takes and no operation does. */
  own?: Record<string, FieldSchema>;
  /** Its `action` picks the operation. */
  byAction?: true;
  /** Picks the operation by the fields that were given. */
  choose?: (input: Record<string, unknown>) => OperationName;
  /** Its long replies come in parts, by `offset`. */
  paged?: true;
  /** It can replace or end something that another agent made. */
  destructive?: true;
}

export const actionOf = (operation: string): string => operation.slice(operation.indexOf(".") + 1);

export const catalog: ToolEntry[] = [
  {
    id: "brief",
    description: "Start here: the tasks that you hold or can claim, their inputs, your mail, and what to call next.",
    fields: { brief: ["task_id", "max_tokens"] },
  },
  {
    id: "read",
    description: "Read a shared key. Without key, list keys.",
    fields: { read: ["key"], keys: ["prefix", "limit", "cursor"] },
    choose: ({ key }) => (key === undefined ? "keys" : "read"),
    paged: true,
  },
  {
    id: "write",
    description: "Store a value under a shared key.",
    fields: { write: ["key", "value", "value_json", "schema", "ttl", "if_revision"] },
    destructive: true,
  },
  { id: "search", fields: { search: ["query", "match", "type", "by", "tag", "limit"] } },
  {
    id: "task.assign",
    description: "Assign a task: give assigned_to, title and description. Or several, all or none, in tasks.",
    fields: {
      "task.assign": [
        "assigned_to",
        "title",
        "description",
        "task_id",
        "priority",
        "context_keys",
        "dependencies",
        "review_by",
        "deadline",
        "not_before",
        "parent",
        "tasks",
      ],
    },
  },
  { id: "task.claim", fields: { "task.claim": ["task_id", "lease", "wait"] } },
  {
    id: "task.update",
    description: "Report on your task, which renews its lease. Finish with status completed and the result in message.",
    fields: { "task.update": ["task_id", "status", "message", "progress_pct", "blockers", "artifacts", "attempt"] },
  },
  { id: "task.output", fields: { "task.output": ["task_id", "language", "files", "test_results", "attempt"] } },
  { id: "task.audit", fields: { "task.audit": ["task_id", "verdict", "findings", "overall_score", "attempt"] } },
  {
    id: "task.show",
    description: "Show a task: where it stands, why, and who did what. Without task_id, list tasks.",
    fields: {
      "task.show": ["task_id"],
      "task.list": ["state", "assigned_to", "assigned_by", "limit", "cursor"],
      "agent.list": [],
    },
    own: { agents: { type: "boolean", description: "List the agents and roles instead" } },
    choose: ({ task_id, agents }) => (task_id !== undefined ? "task.show" : agents ? "agent.list" : "task.list"),
    paged: true,
  },
  {
    id: "task.manage",
    description:
      "Release a task that you hold, or put a note on any. As its assigner: answer a blocked one, edit, cancel or retry.",
    fields: {
      "task.release": ["task_id", "attempt"],
      "task.note": ["task_id", "message"],
      "task.answer": [],
      "task.edit": [],
      "task.cancel": [],
      "task.retry": [],
    },
    own: {
      changes: { type: "object", description: "For edit: new values of the assignment's fields. null removes one" },
    },
    byAction: true,
    destructive: true,
  },
  { id: "mail.send", fields: { "mail.send": ["recipient", "subject", "body", "priority", "reply_to", "task_id"] } },
  {
    id: "mail.inbox",
    description: "List your mail, which stays until acknowledged. With message_id, show its whole thread.",
    fields: { "mail.inbox": ["limit", "wait"], "mail.thread": ["message_id"] },
    choose: ({ message_id }) => (message_id === undefined ? "mail.inbox" : "mail.thread"),
    paged: true,
  },
  { id: "mail.ack", fields: { "mail.ack": ["message_ids"] } },
  {
    id: "finding.share",
    description: "Share a finding: topic, summary, confidence, sources. Or retire an untrue one: key, reason.",
    fields: {
      "finding.share": ["topic", "summary", "confidence", "sources", "tags", "task_id", "supersedes"],
      "finding.retire": ["key", "reason"],
    },
    choose: ({ key, summary }) => (key !== undefined && summary === undefined ? "finding.retire" : "finding.share"),
  },
];

/** Lists are shorter for a model than for a program. */
export const LISTED_ROWS = 20;

/** Where the table's wording does not suit a model. An empty one means that the field's name says enough. */
export const fieldWording: Record<string, string> = {
  limit: "",
  key: "",
  title: "",
  subject: "",
  body: "",
  url: "",
  path: "",
  status: "",
  verdict: "",
  priority: "",
  state: "",
  message_ids: "",
  test_results: "",
  files: "",
  assigned_by: "",
  deadline: "ISO 8601",
  not_before: "ISO 8601, or a delay such as 10m",
  parent: "Makes it a subtask. Release the parent: it comes back with the results",
  review_by: "Who must pass the work, in order",
  message: "",
  wait: `Seconds to wait, at most ${limits.toolWaitSeconds}`,
  value_json: "In place of value: exact JSON text, as for integers past 2^53",
};
