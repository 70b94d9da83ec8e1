import { invalid, MemorySyncError } from "../errors.js";
import { actions } from "../fleet/apply-records.js";
import { readBoard } from "../fleet/board.js";
import { claimTask } from "../fleet/tasks/claim-task.js";
import { listTasks } from "../fleet/tasks/list-tasks.js";
import { cancelTask, releaseTask, renewTask, retryTask } from "../fleet/tasks/manage-task.js";
import { showTask } from "../fleet/tasks/show-task.js";
import { taskStates } from "../fleet/tasks/task.js";
import { type TaskView, viewTask } from "../fleet/tasks/task-view.js";
import { isObject } from "../json/value.js";
import { limits } from "../limits.js";
import { agentOf, authorOf, type Call } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import { placed } from "../memory/keys/write-keys.js";
import { authorFields, type TaskAssignment } from "../schemas/records.js";
import { formatTime } from "../time/iso.js";
import { cursor, flag, integer, limit, name, operation, positiveDuration, text, wait } from "./operation.js";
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

const task_id = name("The task");
const reason = text("Why, for the timeline");

type Assignment = RecordInput<"task_assignment", "task_id" | "assigned_by" | "priority">;
type Graph = Partial<TaskAssignment> & { tasks: Partial<Assignment>[] };
type Reported = { task: TaskView; warnings: string[] };

/** One draft for each task. Fields beside `tasks` are shared by all of them. */
function draftAssignments(call: Call, input: Assignment | Graph): Draft[] {
  const isGraph = isObject(input) && input.tasks !== undefined;
  const { tasks, ...shared } = isGraph ? input : { tasks: [input] };
  if (!Array.isArray(tasks) || tasks.length === 0) {
    throw invalid("The input is not valid", [{ path: "tasks", message: "tasks must be a list of at least one task." }]);
  }
  const tooLarge = () =>
    new MemorySyncError("too_large", `One call takes at most ${limits.graphTasks} tasks and 64 MiB.`);
  if (tasks.length > limits.graphTasks) throw tooLarge();
  const common = isGraph ? draftRecord(shared) : undefined;
  let size = 0;
  return Array.from(tasks, (task) => {
    const draft = draftRecord(task);
    size += draft.size + (common?.size ?? 0);
    if (size > limits.transactionBytes) throw tooLarge();
    for (const [field, value] of Object.entries(common?.fields ?? {})) fill(draft, field, () => value);
    fill(draft, "task_id", newId);
    fill(draft, "assigned_by", () => authorOf(call));
    fill(draft, "priority", () => "normal");
    return draft;
  });
}

async function assignTasks(call: Call, input: Assignment | Graph): Promise<Reported & { tasks?: TaskView[] }> {
  const drafts = draftAssignments(call, input);
  const isGraph = input.tasks !== undefined;
  const { result } = await transact(
    call,
    async (tx) => {
      const records: TaskAssignment[] = [];
      const warnings = new Set<string>();
      for (const draft of drafts) {
        const checked = await checkDraft(call, tx, "task_assignment", draft).catch((error) => {
          throw isGraph ? placed(error, `tasks[${records.length}]`) : error;
        });
        records.push(checked.record);
        for (const warning of checked.warnings) warnings.add(warning);
      }
      const tasks = (await actions.task_assignment(call, tx, records)).map((task) => viewTask(task, tx.now));
      return { task: tasks[0] as TaskView, ...(isGraph && { tasks }), warnings: [...warnings] };
    },
    actingAgent(call, drafts[0]?.fields.assigned_by),
  );
  return result;
}

async function report(call: Call, type: "status_update" | "builder_output" | "audit_report", input: unknown) {
  const draft = draftRecord(input);
  const authorField = authorFields[type];
  if (authorField) fill(draft, authorField, () => agentOf(call));
  if (type === "status_update") {
    fill(draft, "progress_pct", () => (draft.fields.status === "completed" ? 100 : -1));
    fill(draft, "message", () => "");
  }
  const agent = authorField ? actingAgent(call, draft.fields[authorField]) : agentOf(call);
  // An update is folded into its task, which keeps the store's time for it.
  if (type !== "status_update") fill(draft, "timestamp", () => formatTime(Date.now()));
  const { result } = await transact(
    call,
    async (tx): Promise<Reported> => {
      const { record, warnings } = await checkDraft(call, tx, type, draft);
      return { task: viewTask(await actions[type](call, tx, record as never), tx.now), warnings };
    },
    agent,
  );
  return result;
}

export const taskOperations = {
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
    run: assignTasks,
  }),

  "task.claim": operation({
    summary: "Claim the next task or review, under a lease, with its context.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      properties: {
        task_id: name("This task and no other"),
        lease: positiveDuration("Seconds that it is held after each report (default 1800)"),
        wait,
      },
    },
    run: claimTask,
  }),

  "task.update": recordOperation({
    summary: "Report on a task, which also renews its lease.",
    positional: ["task_id", "status"],
    input: recordInput("status_update", ["agent_id", "progress_pct", "message"]),
    run: (call, input: RecordInput<"status_update", "agent_id" | "progress_pct" | "message">) =>
      report(call, "status_update", input),
  }),

  "task.output": recordOperation({
    summary: "Attach what was built to a task. It does not complete the task.",
    positional: ["task_id"],
    input: recordInput("builder_output", []),
    run: (call, input: RecordInput<"builder_output", never>) => report(call, "builder_output", input),
  }),

  "task.audit": recordOperation({
    summary: "Give the verdict on a task: pass completes it, fail sends it back with the findings.",
    positional: ["task_id", "verdict"],
    input: recordInput("audit_report", ["reviewed_by"]),
    run: (call, input: RecordInput<"audit_report", "reviewed_by">) => report(call, "audit_report", input),
  }),

  "task.show": operation({
    summary: "Show a task: where it stands, why, and who did what when.",
    access: "read",
    positional: ["task_id"],
    input: { type: "object", required: ["task_id"], properties: { task_id } },
    run: (call, input) => showTask(call.engine.store, input.task_id),
  }),

  "task.list": operation({
    summary: "List tasks by state: queued ones in the order of claiming, finished ones latest first.",
    access: "read",
    input: {
      type: "object",
      properties: {
        state: { type: "string", enum: taskStates, description: "Only tasks in this state" },
        assigned_to: name("Only tasks assigned to this agent or role"),
        limit: limit(100),
        cursor,
      },
    },
    run: (call, input) => listTasks(call.engine.store, input),
  }),

  "task.renew": operation({
    summary: "Renew the lease on a task that you hold, and change nothing else. A blocked task stays blocked.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id", "attempt"],
      properties: { task_id, attempt: integer("The number that the claim returned", 1) },
    },
    run: renewTask,
  }),

  "task.release": operation({
    summary: "Hand back a held or blocked task, as its holder or its assigner.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id"],
      properties: {
        task_id,
        attempt: integer("The number that the claim returned", 1),
        reason,
        spend_attempt: flag("Count it against max_attempts, as a lapse would be"),
      },
    },
    run: releaseTask,
  }),

  "task.cancel": operation({
    summary: "Cancel an open task. Tasks that depend on it keep waiting.",
    access: "agent",
    positional: ["task_id"],
    input: { type: "object", required: ["task_id"], properties: { task_id, reason } },
    run: cancelTask,
  }),

  "task.retry": operation({
    summary: "Reopen a failed or cancelled task, with a fresh count of attempts.",
    access: "agent",
    positional: ["task_id"],
    input: { type: "object", required: ["task_id"], properties: { task_id } },
    run: retryTask,
  }),

  board: operation({
    summary: "The fleet at a glance: counts, what needs attention, and who holds what.",
    access: "read",
    input: { type: "object", properties: { limit: limit(20) } },
    run: (call, input) => readBoard(call.engine, input.limit ?? 20),
  }),
};
