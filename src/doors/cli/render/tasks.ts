import type { TaskState } from "../../../fleet/tasks/task.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import type { OutputOf } from "../../../operations/table.js";
import type { AuditReport, BuilderOutput } from "../../../schemas/records.js";
import type { CommandContext } from "../command-context.js";
import { type Cell, Layout, lines, type Style, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { counted, moment, nextPage, relative } from "./wording.js";

export const stateStyles: Record<TaskState, Style> = {
  waiting: "dim",
  ready: "blue",
  in_progress: "cyan",
  blocked: "yellow",
  in_review: "magenta",
  completed: "green",
  failed: "red",
  cancelled: "dim",
};

export function stateCell({ state, lapsed, overdue }: Pick<TaskView, "state" | "lapsed" | "overdue">): Cell {
  const text = [state, lapsed && "LAPSED", overdue && "OVERDUE"].filter(Boolean).join(" ");
  return styled(lapsed || overdue ? "red" : stateStyles[state], text);
}

export const deadlineCell = ({ deadline, overdue }: TaskView): Cell | null =>
  deadline && (overdue ? styled("red", `${deadline} (OVERDUE)`) : deadline);

export function describeOutput({ language, files, test_results: tests }: BuilderOutput): string {
  const results = Object.entries(tests ?? {}).map(([outcome, count]) => `${count} ${outcome}`);
  const paths = files.map(({ path }) => path).join(", ") || "no files";
  return `${paths} (${language})${results.length > 0 ? `; tests: ${results.join(", ")}` : ""}`;
}

export function findingsTable(layout: Layout, findings: AuditReport["findings"]): string {
  const rows = findings.map(({ severity, category = "", location = "", description, recommendation }) => [
    styled(severity === "critical" || severity === "high" ? "red" : undefined, severity),
    category,
    location,
    [description, recommendation && `Fix: ${recommendation}`].filter(Boolean).join(" "),
  ]);
  return layout.table(rows, { margin: "  " });
}

function taskTable(tasks: TaskView[], { terminal }: CommandContext): string {
  const rows = tasks.map((task) => [
    task.task_id,
    stateCell(task),
    task.priority,
    task.holder ?? task.reviewer ?? task.assigned_to ?? "",
    relative(task.updated_at),
    task.title,
  ]);
  return new Layout(terminal).table(rows, {
    heading: ["TASK", "STATE", "PRIORITY", "WITH", "UPDATED", "TITLE"],
    fit: true,
  });
}

export const renderTasks: Renderer<"task.list"> = ({ tasks, cursor }, context) =>
  lines(tasks.length > 0 ? taskTable(tasks, context) : "No tasks.", nextPage(cursor));

export const renderAssigned: Renderer<"task.assign"> = ({ task, tasks }, context) => {
  if (!tasks)
    return new Layout(context.terminal).line(`Assigned ${task.task_id} to ${task.assigned_to}: `, stateCell(task));
  const shown = tasks.slice(0, 50);
  const rest = tasks.length > shown.length && `and ${tasks.length - shown.length} more`;
  return lines(`Assigned ${counted(tasks.length, "task")}.`, taskTable(shown, context), rest);
};

/** Where a report has left a task. */
export function renderStanding({ task }: { task: TaskView }, { terminal }: CommandContext): string {
  const details = [
    task.holder && `held by ${task.holder}`,
    task.holder && task.state === "in_progress" && task.progress_pct >= 0 && `${task.progress_pct}%`,
    task.lease_expires_at && `lease until ${moment(task.lease_expires_at)}`,
    !task.holder && task.state === "in_review" && `for ${task.reviewer} to claim`,
    task.state === "ready" && `for ${task.assigned_to} to claim`,
  ].filter(Boolean);
  return new Layout(terminal).line(
    `${task.task_id} is `,
    stateCell(task),
    ...details.map((detail) => `, ${detail}`),
    ".",
  );
}

export function renderChanged(
  { task, count, skipped, dry_run }: OutputOf<"task.cancel">,
  context: CommandContext,
): string {
  if (task) return renderStanding({ task }, context);
  return `${dry_run ? "Would change" : "Changed"} ${count} tasks, and skipped ${skipped.length}.`;
}
