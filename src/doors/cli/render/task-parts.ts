// What `task claim` and `task show` both say of a task.
import type { HandoverItem } from "../../../fleet/tasks/entries/handover.js";
import { ownFields, type TaskView } from "../../../fleet/tasks/task-view.js";
import { stringifyJson } from "../../../json/stringify.js";
import { type Cell, type Layout, lines, styled } from "./layout.js";
import { moment, span } from "./wording.js";

export const valueText = (value: unknown): string =>
  typeof value === "string" && value ? value : stringifyJson(value);

export function termsOf(task: TaskView): Record<string, Cell | null | false> {
  const { deadline, repeat, timeout, timeout_at, branch } = task;
  const stages = task.stages.map((name, at) => (at === task.stage && task.stages.length > 1 ? `${name} (now)` : name));
  return {
    Deadline: deadline && (task.overdue ? styled("red", `${deadline} (OVERDUE)`) : deadline),
    Repeats: repeat !== null && (typeof repeat === "number" ? `every ${span(repeat)}` : `${repeat} (${task.timezone})`),
    Timeout: timeout !== null && `${span(timeout)} for an attempt${timeout_at ? `, until ${moment(timeout_at)}` : ""}`,
    Reviewer: stages.join(", then "),
    Parent: task.parent,
    Branch: branch && `${branch.name} at ${branch.commit}`,
  };
}

export function ownFieldsSection(layout: Layout, task: TaskView): string {
  const rows = Object.entries(ownFields(task)).map(([name, value]) => `${name}: ${valueText(value)}`);
  return layout.section(`Also from ${task.assigned_by}`, layout.quote(rows.join("\n")));
}

export function handoverSection(layout: Layout, handover: HandoverItem[]): string {
  const items = handover.map(({ kind, agent, attempt, timestamp, message, last_report, artifacts }) => {
    if (kind === "omitted") return layout.line("  ", message);
    const about = [agent, attempt && `attempt ${attempt}`, moment(timestamp)].filter(Boolean).join(" · ");
    const said = lines(
      message,
      last_report && `Last report: ${last_report}`,
      artifacts && `Artifacts: ${artifacts.join(", ")}`,
    );
    return lines(layout.line("  ", styled("cyan", kind), styled("dim", ` · ${about}`)), layout.quote(said));
  });
  return layout.section("Handover", items.join("\n"));
}
