// The operations whose input is a record: assigning tasks, and reporting on them.
import { invalid, MemorySyncError } from "../errors.js";
import { actions } from "../fleet/apply-records.js";
import { abridgeReply } from "../fleet/tasks/changes/abridge.js";
import { assign } from "../fleet/tasks/changes/assign.js";
import { editTask } from "../fleet/tasks/changes/edit-task.js";
import { commitReport } from "../fleet/tasks/changes/report.js";
import { Claim } from "../fleet/tasks/claims/claim-task.js";
import { TaskView, viewTask } from "../fleet/tasks/task-view.js";
import { isObject } from "../json/value.js";
import { limits } from "../limits.js";
import { agentOf, authorOf, type Call } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import type { Transaction } from "../memory/calls/transaction.js";
import { placed } from "../memory/keys/write-keys.js";
import { mismatch } from "../schemas/issues.js";
import * as out from "../schemas/output.js";
import { authorFields, recordSchemas, type TaskAssignment } from "../schemas/records.js";
import { formatTime } from "../time/iso.js";
import { flag } from "./operation.js";
import {
  actingAgent,
  checkDraft,
  type Draft,
  draftRecord,
  fill,
  newId,
  type RecordInput,
  recordInput,
  recordOperation,
} from "./record-operation.js";

export const claim_next = flag("Claim the next task in the same commit, on the terms of the claim that this ends");

export const Reported = out.object(
  {
    task: TaskView,
    warnings: out.strings,
    next_claim: out.optional(out.noted(out.nullable(Claim), "With claim_next")),
  },
  "Reported",
);

const Assigned = out.object(
  {
    task: TaskView,
    tasks: out.optional(out.noted(out.array(TaskView), "For a graph")),
    existed: out.noted(out.boolean, "All of it had been assigned before, so nothing changed"),
    warnings: out.strings,
  },
  "Assigned",
);

type Assignment = RecordInput<"task_assignment", "task_id" | "assigned_by" | "priority">;
type Graph = Partial<TaskAssignment> & { tasks: Partial<Assignment>[] };
type Edit = { task_id: string } & { [Field in keyof TaskAssignment]?: TaskAssignment[Field] | null } & {
  [own: string]: unknown;
};
type Next = { claim_next?: boolean };

/** One draft for each task. Fields beside `tasks` are shared by all of them. */
function draftAssignments(call: Call, input: Assignment | Graph): Draft[] {
  const isGraph = isObject(input) && input.tasks !== undefined;
  const tasks = isGraph ? input.tasks : [input];
  if (!Array.isArray(tasks) || tasks.length === 0) {
    throw invalid("The input is not valid", [{ path: "tasks", message: "tasks must be a list of at least one task." }]);
  }
  const tooLarge = () =>
    new MemorySyncError("too_large", `One call takes at most ${limits.graphTasks} tasks and 64 MiB.`);
  if (tasks.length > limits.graphTasks) throw tooLarge();
  const common = isGraph ? draftRecord({ ...input, tasks: undefined }) : undefined;
  let size = 0;
  return [...tasks].map((task) => {
    const draft = draftRecord(task);
    size += draft.size + (common?.size ?? 0);
    if (size > limits.transactionBytes) throw tooLarge();
    if (common) for (const [field, value] of Object.entries(common.fields)) fill(draft, field, () => value);
    fill(draft, "task_id", newId);
    fill(draft, "assigned_by", () => authorOf(call));
    fill(draft, "priority", () => "normal");
    return draft;
  });
}

async function assignTasks(call: Call, input: Assignment | Graph): Promise<out.Type<typeof Assigned>> {
  const drafts = draftAssignments(call, input);
  const isGraph = input.tasks !== undefined;
  const body = async (tx: Transaction) => {
    const records: TaskAssignment[] = [];
    const warnings = new Set<string>();
    for (const draft of drafts) {
      const checked = await checkDraft(call, tx, "task_assignment", draft).catch((error) => {
        throw isGraph ? placed(error, `tasks[${records.length}]`) : error;
      });
      records.push(checked.record);
      for (const warning of checked.warnings) warnings.add(warning);
    }
    const assigned = await assign(call, tx, records);
    const tasks = assigned.map(({ task }) => viewTask(task, tx.now));
    const existed = assigned.every((each) => each.existed);
    return { task: tasks[0] as TaskView, ...(isGraph && { tasks }), existed, warnings: [...warnings] };
  };
  return (await transact(call, body, actingAgent(call, drafts[0]?.fields.assigned_by), abridgeReply(call))).result;
}

function report(call: Call, type: "status_update" | "builder_output" | "audit_report", input: unknown) {
  const draft = draftRecord(input);
  const { fields } = draft;
  const claimNext = type !== "builder_output" && fields.claim_next;
  if (claimNext !== undefined && typeof claimNext !== "boolean") {
    throw invalid("The input is not valid", [mismatch(["claim_next"], "true or false", claimNext)]);
  }
  if (type !== "builder_output" && claimNext !== undefined) delete fields.claim_next;
  const authorField = authorFields[type];
  // A person approves without naming an agent.
  if (authorField) fill(draft, authorField, () => (type === "audit_report" ? authorOf(call) : agentOf(call)));
  if (type === "status_update") {
    fill(draft, "progress_pct", () => (fields.status === "completed" ? 100 : -1));
    fill(draft, "message", () => "");
  }
  const agent = (authorField ? actingAgent(call, fields[authorField]) : agentOf(call)) ?? authorOf(call);
  // An update is folded into its task, which keeps the store's time for it.
  if (type !== "status_update") fill(draft, "timestamp", () => formatTime(Date.now()));
  return commitReport(call, { agent, claimNext }, async (tx) => {
    const { record, warnings } = await checkDraft(call, tx, type, draft);
    const task = await actions[type](call, tx, record as never);
    if (fields.status === "completed" && task.state === "waiting") {
      warnings.push(
        `It is not completed yet: it waits for ${task.subtasks} open subtask${task.subtasks === 1 ? "" : "s"}, and is claimed again with their results.`,
      );
    }
    return { task, warnings };
  });
}

const { properties: assignmentFields } = recordSchemas.task_assignment;

export const taskRecordOperations = {
  "task.assign": recordOperation({
    summary: "Assign a task to an agent or role; or, with tasks, a whole graph of them, all or none.",
    input: {
      ...recordInput("task_assignment", [], {
        tasks: {
          type: "array",
          items: { type: "object" },
          description: "Several tasks; the other fields apply to each",
        },
      }),
      required: [],
    },
    output: Assigned,
    run: assignTasks,
  }),

  "task.edit": recordOperation({
    summary: "Change some fields of a task that is not completed. null removes one.",
    positional: ["task_id"],
    input: {
      ...recordInput("task_assignment", []),
      required: ["task_id"],
      properties: Object.fromEntries(
        Object.entries(assignmentFields).flatMap(([name, field]) => {
          const isOptional = !(recordSchemas.task_assignment.required as readonly string[]).includes(name);
          return name === "assigned_by"
            ? []
            : [[name, isOptional ? { ...field, type: [...new Set([field.type, "null"].flat())] } : field]];
        }),
      ),
    },
    output: out.object({
      task: TaskView,
      changed: out.noted(out.strings, "The fields that differ now"),
      warnings: out.strings,
    }),
    run(call, input: Edit) {
      const { task_id, ...fields } = draftRecord(input).fields;
      if (typeof task_id === "string" && task_id !== "") return editTask(call, task_id, fields);
      throw invalid("The input is not valid", [mismatch(["task_id"], "the id of a task", task_id)]);
    },
  }),

  "task.update": recordOperation({
    summary: "Report on a task, which also renews its lease.",
    positional: ["task_id", "status"],
    input: recordInput("status_update", ["agent_id", "progress_pct", "message"], { claim_next }),
    output: Reported,
    run: (call, input: RecordInput<"status_update", "agent_id" | "progress_pct" | "message"> & Next) =>
      report(call, "status_update", input),
  }),

  "task.output": recordOperation({
    summary: "Attach what was built to a task. It does not complete the task.",
    positional: ["task_id"],
    input: recordInput("builder_output", []),
    output: Reported,
    run: (call, input: RecordInput<"builder_output", never>) => report(call, "builder_output", input),
  }),

  "task.audit": recordOperation({
    summary: "Give the verdict on a task: pass moves it on, fail sends it back with the findings.",
    positional: ["task_id", "verdict"],
    input: recordInput("audit_report", ["reviewed_by"], { claim_next }),
    output: Reported,
    run: (call, input: RecordInput<"audit_report", "reviewed_by"> & Next) => report(call, "audit_report", input),
  }),
};
