// Looking at tasks, and managing them.
import { invalid } from "../errors.js";
import { Board, readBoard } from "../fleet/board.js";
import { catchUp, caughtUp } from "../fleet/tasks/changes/due.js";
import { bulkFields, manageMany } from "../fleet/tasks/changes/manage-many.js";
import {
  answerTask,
  cancelling,
  cancelTask,
  type Management,
  manage,
  noteTask,
  retrying,
} from "../fleet/tasks/changes/manage-task.js";
import { type TaskState, taskStates } from "../fleet/tasks/task.js";
import { problems, TaskView } from "../fleet/tasks/task-view.js";
import { listedStates, listTasks, type TaskFilter } from "../fleet/tasks/views/list-tasks.js";
import { showTask, TaskDetail } from "../fleet/tasks/views/show-task.js";
import { limits } from "../limits.js";
import type { Call } from "../memory/calls/call.js";
import * as out from "../schemas/output.js";
import { cursor, flag, integer, limit, name, operation } from "./operation.js";
import { Managed, reason, task_id } from "./task-attempts.js";

const filters = {
  state: { type: "string", enum: taskStates, description: "Only tasks in this state" },
  assigned_to: name("Only tasks assigned to this agent or role"),
  assigned_by: name("Only tasks that this agent assigned"),
  holder: name("Only tasks that this agent holds"),
  involving: name("Only this agent's tasks, with those that it holds, reviews or finished through a role"),
  parent: name("Only subtasks of this task"),
  attention: { type: "string", enum: problems, description: "Only tasks with this problem" },
} as const;

const selectors = {
  task_id,
  task_ids: { type: "array", items: task_id, maxItems: limits.pageRows, description: "Several tasks" },
  ...filters,
  dry_run: flag("Only say which tasks it would change"),
} as const;

const Changed = out.object(
  {
    task: out.optional(out.noted(TaskView, "When task_id named it")),
    ...bulkFields,
    warnings: out.optional(out.strings),
  },
  "ChangedTasks",
);

type Selected = TaskFilter & {
  task_id?: string | undefined;
  task_ids?: string[] | undefined;
  dry_run?: boolean | undefined;
};

/** `states` are those that a filter with no state reaches. */
async function changeSelected(
  call: Call,
  selected: Selected,
  states: readonly TaskState[],
  change: Management,
  changeOne = manage,
) {
  const { task_id, task_ids, dry_run = false, ...given } = selected;
  const filter: TaskFilter = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const ways = [task_id !== undefined, task_ids !== undefined, Object.keys(filter).length > 0].filter(Boolean);
  if (ways.length !== 1) {
    const message = `Give one of task_id, task_ids, or filters (${Object.keys(filters).join(", ")}).`;
    throw invalid("Say which tasks", [{ path: "task_id", message }]);
  }
  if (task_id !== undefined && !dry_run) {
    const changed = await changeOne(call, task_id, change);
    return { ...changed, count: 1, task_ids: [changed.task.task_id], skipped: [], dry_run };
  }
  await catchUp(call);
  const named = task_ids ?? (task_id === undefined ? undefined : [task_id]);
  return manageMany(
    call,
    named ? { task_ids: named } : { filter, states: filter.state ? [filter.state] : states },
    change,
    dry_run,
  );
}

const withMessage = (description: string) =>
  ({ type: "object", required: ["task_id", "message"], properties: { task_id, message: name(description) } }) as const;

export const taskOperations = {
  "task.show": operation({
    summary: "Show a task: where it stands, why, and who did what when.",
    access: "read",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id"],
      properties: { task_id, cursor: integer("From a reply whose timeline was cut", 1) },
    },
    output: TaskDetail,
    run: (call, input) => caughtUp(call, () => showTask(call, input.task_id, input.cursor)),
  }),

  "task.list": operation({
    summary: "List tasks by state: queued ones in the order of claiming, finished ones latest first.",
    access: "read",
    input: {
      type: "object",
      properties: {
        ...filters,
        claimable: flag("Only what you could claim now, in that order"),
        limit: limit(100),
        cursor,
      },
    },
    output: out.object({ tasks: out.array(TaskView), cursor: out.nullable(out.string) }),
    run: (call, input) => catchUp(call).then(() => listTasks(call, input)),
  }),

  "task.note": operation({
    summary: "Put a decision or a checkpoint on a task, for all who work on it.",
    access: "agent",
    positional: ["task_id", "message"],
    input: withMessage("The note"),
    output: Managed,
    run: noteTask,
  }),

  "task.answer": operation({
    summary: "Answer a blocked task, which makes it ready again at no cost in attempts.",
    access: "agent",
    positional: ["task_id", "message"],
    input: withMessage("The answer"),
    output: Managed,
    run: answerTask,
  }),

  "task.cancel": operation({
    summary: "Cancel open tasks with their subtasks, or dismiss failed ones. Tasks that depend on them keep waiting.",
    access: "agent",
    positional: ["task_id"],
    input: { type: "object", properties: { ...selectors, reason } },
    output: Changed,
    run: (call, { reason, ...selected }) =>
      changeSelected(
        call,
        selected,
        listedStates.filter((state) => state !== "completed" && state !== "cancelled"),
        cancelling(call, reason),
        cancelTask,
      ),
  }),

  "task.retry": operation({
    summary: "Reopen failed or cancelled tasks, with a fresh count of attempts.",
    access: "agent",
    positional: ["task_id"],
    input: { type: "object", properties: selectors },
    output: Changed,
    run: (call, selected) =>
      changeSelected(call, selected, selected.attention ? listedStates : ["failed"], retrying(call)),
  }),

  board: operation({
    summary: "The fleet at a glance: counts, what needs attention, and who holds what.",
    access: "read",
    input: { type: "object", properties: { limit: limit(20) } },
    output: Board,
    run: (call, input) => catchUp(call).then(() => readBoard(call, input.limit ?? 20)),
  }),
};
