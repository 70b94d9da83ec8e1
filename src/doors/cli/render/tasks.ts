import type { TaskState } from "../../../fleet/tasks/task.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import type { AuditReport, BuilderOutput } from "../../../schemas/records.js";
import type { CommandContext } from "../command-context.js";
import { type Cell, indent, Layout, lines, type Style, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { safeLine } from "./safe-text.js";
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

export function stateCell(task: Pick<TaskView, "state" | "lapsed" | "overdue"> & Partial<TaskView>): Cell {
  const problems = [task.lapsed && "LAPSED", task.attention === "stuck" && "STUCK", task.overdue && "OVERDUE"].filter(
    Boolean,
  );
  return styled(problems.length > 0 ? "red" : stateStyles[task.state], [task.state, ...problems].join(" "));
}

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

export const renderAssigned: Renderer<"task.assign"> = ({ task, tasks, existed }, context) => {
  const assigned = existed ? "Nothing changed: already assigned" : "Assigned";
  if (!tasks) {
    const start = `${assigned} ${task.task_id} to ${task.assigned_to}: `;
    return new Layout(context.terminal).line(start, stateCell(task), ...waitsOf(task).map((wait) => `, ${wait}`));
  }
  const shown = tasks.slice(0, MOST_SHOWN);
  return lines(`${assigned} ${counted(tasks.length, "task")}.`, taskTable(shown, context), andMore(tasks.length));
};

const MOST_SHOWN = 50;
const andMore = (count: number) => count > MOST_SHOWN && `and ${count - MOST_SHOWN} more`;

const waitsOf = ({ holder, available_at, open_subtasks }: TaskView): string[] => [
  ...(!holder && available_at ? [`until ${moment(available_at)} (${relative(available_at)})`] : []),
  ...(!holder && open_subtasks > 0 ? [`with ${counted(open_subtasks, "open subtask")}`] : []),
];

/** Where a report has left a task. */
export function renderStanding({ task }: { task: TaskView }, { terminal }: CommandContext): string {
  const stage = task.stages.length > 1 ? ` (stage ${(task.stage ?? 0) + 1} of ${task.stages.length})` : "";
  const details = [
    task.holder && `held by ${task.holder}`,
    task.holder && task.state === "in_progress" && task.progress_pct >= 0 && `${task.progress_pct}%`,
    task.lease_expires_at && `lease until ${moment(task.lease_expires_at)}`,
    task.awaits_submit && "to be submitted when its program stops",
    !task.holder && task.state === "in_review" && `for ${task.reviewer} to claim${stage}`,
    task.state === "ready" && `for ${task.assigned_to} to claim`,
    ...waitsOf(task),
  ].filter(Boolean);
  return new Layout(terminal).line(
    `${task.task_id} is `,
    stateCell(task),
    ...details.map((detail) => `, ${detail}`),
    ".",
  );
}

export const renderEdited: Renderer<"task.edit"> = ({ task, changed }, context) =>
  `${safeLine(changed.length > 0 ? `Changed ${changed.join(", ")}.` : "Nothing changed.")} ${renderStanding({ task }, context)}`;

export const renderNoted: Renderer<"task.note"> = ({ task }) => safeLine(`Noted on ${task.task_id}.`);

const renderMany =
  (done: string, wouldDo: string): Renderer<"task.cancel"> =>
  ({ task, count, task_ids, skipped, dry_run }, context) => {
    if (task) return renderStanding({ task }, context);
    const listed = (items: string[], all: number) =>
      indent(lines(...items.slice(0, MOST_SHOWN).map(safeLine), andMore(all)));
    return lines(
      `${dry_run ? wouldDo : done} ${counted(count, "task")}${count > 0 ? ":" : "."}`,
      listed(task_ids, count),
      skipped.length > 0 && `Skipped ${skipped.length}:`,
      listed(
        skipped.map(({ reason }) => reason),
        skipped.length,
      ),
    );
  };

export const renderCancelled = renderMany("Cancelled", "Would cancel");
export const renderRetried = renderMany("Retried", "Would retry");
