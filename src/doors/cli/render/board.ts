import { findStore } from "../../../config/find-store.js";
import { LANDING, mergeCommand } from "../../../config/fleet-settings.js";
import type { NextStep } from "../../../errors.js";
import type { Board, BoardTask } from "../../../fleet/board.js";
import { taskStates } from "../../../fleet/tasks/task.js";
import type { CommandContext } from "../command-context.js";
import { budgetsSection, describePauses } from "./controls.js";
import { type Cell, Layout, lines, paragraphs, type Row, styled } from "./layout.js";
import { commandsFor } from "./next-steps.js";
import type { Renderer } from "./renderer.js";
import { stateCell, stateStyles } from "./tasks.js";
import { counted, relative } from "./wording.js";

function bar(share: number, width: number, style: "green" | "cyan"): { text: string; style: typeof style } {
  const filled = Math.floor(share * width);
  return { text: "█".repeat(filled) + "░".repeat(width - filled), style };
}

export function totals(layout: Layout, { counts }: Board): string {
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0) - counts.cancelled;
  if (total + counts.cancelled === 0) return "No tasks yet.";
  const states = taskStates.flatMap((state) =>
    counts[state] > 0 ? [layout.line(styled(stateStyles[state], `${counts[state]} ${state.replace("_", " ")}`))] : [],
  );
  const done = `  ${counts.completed} of ${counted(total, "task")} completed`;
  return lines(
    layout.line(bar(counts.completed / (total || 1), 30, "green"), styled("bold", done)),
    states.join(" · "),
  );
}

function heldCells(task: BoardTask, now: number): Cell[] {
  const { text, style } = bar(Math.max(0, task.progress_pct) / 100, 8, "cyan");
  const hasProgress = task.progress_pct >= 0 && task.state !== "in_review";
  const progress = hasProgress ? styled(style, `${text} ${Math.floor(task.progress_pct)}%`) : "";
  const lease = task.lease_expires_at ? relative(task.lease_expires_at, now) : "paused";
  return [task.task_id, stateCell(task), progress, lease, task.title];
}

function agents(layout: Layout, board: Board): string {
  const now = Date.parse(board.now);
  const nameOf = ({ id, roles }: Board["agents"][number]) => (roles.length > 0 ? `${id} (${roles.join(", ")})` : id);
  const rows = board.agents.flatMap((agent): Row[] =>
    agent.holding.map((task, at) => [at === 0 ? nameOf(agent) : "", ...heldCells(task, now)]),
  );
  const idle = board.agents
    .filter(({ holding }) => holding.length === 0)
    .map((agent) => [
      nameOf(agent),
      styled("dim", agent.last_active ? `active ${relative(agent.last_active, now)}` : "not seen yet"),
    ]);
  const heading = ["AGENT", "TASK", "STATE", "PROGRESS", "LEASE ENDS", "TITLE"];
  return paragraphs(
    rows.length > 0 && layout.section("At work", layout.table(rows, { heading, fit: true, margin: "  " })),
    layout.section("Idle", layout.table(idle, { margin: "  " })),
  );
}

async function landed(layout: Layout, board: Board, { findOptions, terminal }: CommandContext): Promise<string> {
  if (!board.agents.some(({ id, last_active }) => id === LANDING && last_active)) return "";
  const { settings } = await findStore(findOptions, terminal);
  return layout.line("Take what has landed with: ", mergeCommand(settings.land));
}

export const renderBoard: Renderer<"board"> = async (board, context) => {
  const layout = new Layout(context.terminal);
  const commandOf = await commandsFor(context);
  const alarm = (text: string, step: NextStep) =>
    lines(layout.line(styled("red", text)), layout.line("  ", commandOf(step)));
  const alarms = lines(
    board.paused.length > 0 && alarm(describePauses(board.paused), { operation: "resume" }),
    ...board.alerts.map((alert) => layout.line(styled("red", alert))),
    ...board.floods.map(({ agent, open_tasks }) =>
      alarm(`${agent} has assigned ${open_tasks} tasks that are still open. If it is looping:`, {
        operation: "task.cancel",
        input: { assigned_by: agent, dry_run: true },
      }),
    ),
  );
  const problems = board.attention.flatMap(({ problem, task_id, title, why }): Row[] => [
    [
      styled(problem === "blocked" || problem === "stuck" ? "yellow" : "red", problem.toUpperCase()),
      `${task_id}  ${title}`,
    ],
    ["", styled("dim", why)],
  ]);
  const attention = lines(
    layout.table(problems, { fit: true, margin: "  " }),
    board.more && "  There are more: raise --limit.",
  );
  const approvals = board.approvals.map(({ task_id, title }): Row => [task_id, title]);
  return paragraphs(
    totals(layout, board),
    alarms,
    layout.section("Needs attention", attention),
    layout.section("Awaits the operator's verdict", layout.table(approvals, { fit: true, margin: "  " })),
    agents(layout, board),
    budgetsSection(layout, board.budgets),
    await landed(layout, board, context),
  );
};
