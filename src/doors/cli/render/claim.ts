import { nextCommands } from "../../../briefing/command-lines.js";
import { stringifyJson } from "../../../json/stringify.js";
import { commandSetting } from "../command-setting.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { deadlineCell, describeOutput, findingsTable } from "./tasks.js";
import { moment } from "./wording.js";

/** All that the agent needs to do the work, and the commands that report on it. */
export const renderClaim: Renderer<"task.claim"> = async ({ task, attempt, review, context }, invocation) => {
  const layout = new Layout(invocation.terminal);
  const { task_id } = task;
  const facts = layout.facts({
    Attempt: String(attempt),
    Lease: task.lease_expires_at && `until ${moment(task.lease_expires_at)}`,
    Assigned: `by ${task.assigned_by}, ${task.priority} priority`,
    Deadline: deadlineCell(task),
    Reviewer: !review && task.stages.join(", "),
    "Missing keys": context.missing_keys.join(", "),
  });
  const result = ({ message, artifacts, output }: Pick<typeof task, "message" | "artifacts" | "output">) =>
    layout.quote(
      lines(
        message,
        artifacts.length > 0 && `Artifacts: ${artifacts.join(", ")}`,
        output && `Output: ${describeOutput(output)}`,
      ) || "(no message)",
    );
  const next = nextCommands({ task_id, attempt, review }, await commandSetting(invocation));
  return paragraphs(
    lines(
      layout.line(styled("bold", `Claimed ${review ? "the review of " : ""}${task_id}: ${task.title}`)),
      layout.quote(task.description),
    ),
    facts,
    ...Object.entries(context.values).map(([key, value]) =>
      layout.section(`Key ${key}`, layout.quote(typeof value === "string" && value ? value : stringifyJson(value))),
    ),
    ...context.dependencies.map((done) => layout.section(`Result of ${done.task_id}: ${done.title}`, result(done))),
    review && layout.section(`Submitted by ${task.worker}`, result(task)),
    layout.section("Findings of the last audit", findingsTable(layout, context.findings)),
    layout.section(
      "Next",
      layout.table(
        next.map(({ purpose, command }) => [styled("dim", purpose), command]),
        { margin: "  " },
      ),
    ),
  );
};
