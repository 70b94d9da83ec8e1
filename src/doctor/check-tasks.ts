import { flagWords } from "../briefing/command-lines.js";
import { type Board, readBoard } from "../fleet/board.js";
import { quoted } from "../fleet/refusal.js";
import { showTask } from "../fleet/tasks/views/show-task.js";
import { type CheckContext, type Finding, MOST_LISTED } from "./finding.js";

/** Tasks that will not move until someone acts are problems. Those that failed or are late have been noticed. */
export async function checkTasks(context: CheckContext): Promise<Finding[]> {
  const { attention, more } = await readBoard(context.call, MOST_LISTED);
  const findings = await Promise.all(attention.map((task) => findingFor(context, task)));
  if (!more) return findings;
  // Failed tasks come before stuck ones on the board, and must not hide them from cron.
  const message = `More than ${MOST_LISTED} tasks need attention.`;
  return [...findings, { severity: "problem", check: "tasks", message, fix: context.command("board") }];
}

async function findingFor({ call, command }: CheckContext, task: Board["attention"][number]): Promise<Finding> {
  const { task_id, problem, why } = task;
  const found = (severity: Finding["severity"], verb: string, id = task_id): Finding => ({
    severity,
    check: "tasks",
    message: `Task ${quoted(task_id)}${problem === "overdue" ? " is overdue" : ""}: ${why}`,
    fix: command("task", verb, ...(id.startsWith("-") ? flagWords("--task-id", id) : [id])),
  });
  if (problem === "lapsed" || problem === "blocked") return found("problem", "release");
  if (problem === "failed") return found("advice", "retry");
  if (problem === "overdue") return found("advice", "show");
  const [cause] = (await showTask(call, task_id)).waiting_on;
  const canRetry = cause?.state === "failed" || cause?.state === "cancelled";
  return canRetry ? found("problem", "retry", cause.task_id) : found("problem", "cancel");
}
