import { nextCommands } from "../../../briefing/command-lines.js";
import { asCommands } from "../../../briefing/wording.js";
import type { TaskResult } from "../../../fleet/tasks/claims/context.js";
import { commandSetting } from "../command-setting.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { handoverSection, ownFieldsSection, termsOf, valueText } from "./task-parts.js";
import { describeOutput, findingsTable, renderStanding } from "./tasks.js";
import { moment } from "./wording.js";

type Result = Pick<TaskResult, "message" | "artifacts" | "output"> & Partial<TaskResult>;

const describeResult = ({ message, artifacts, output, findings = [], warnings = [] }: Result) =>
  lines(
    message,
    artifacts.length > 0 && `Artifacts: ${artifacts.join(", ")}`,
    output && `Output: ${describeOutput(output)}`,
    ...findings.map(({ topic, summary }) => `Finding: ${topic}: ${summary}`),
    ...warnings.map(({ severity, description = "", location }) =>
      [`Warning (${severity}):`, description, location && `(${location})`].filter(Boolean).join(" "),
    ),
  ) || "(no message)";

/** All that the agent needs to do the work, and the commands that report on it. */
export const renderClaim: Renderer<"task.claim"> = async ({ task, attempt, review, context }, invocation) => {
  const layout = new Layout(invocation.terminal);
  const setting = await commandSetting(invocation);
  const { task_id, message, artifacts, output, audit } = task;
  const facts = layout.facts({
    Attempt: String(attempt),
    Lease: task.lease_expires_at && `until ${moment(task.lease_expires_at)}`,
    Assigned: `by ${task.assigned_by}, ${task.priority} priority`,
    ...termsOf(task),
    "Missing keys": context.missing_keys.join(", "),
  });
  const result = (title: string, shown: Result) => layout.section(title, layout.quote(describeResult(shown)));
  const { call } = asCommands(setting);
  const tooLarge = [
    ...(context.omitted_keys ?? []).map((key) => [call("read", { key })]),
    ...(context.omitted_tasks ?? []).map((task_id) => [call("task.show", { task_id })]),
  ];
  const next = nextCommands({ task_id, attempt, review }, setting);
  return paragraphs(
    lines(
      layout.line(styled("bold", `Claimed ${review ? "the review of " : ""}${task_id}: ${task.title}`)),
      layout.quote(task.description),
    ),
    facts,
    ownFieldsSection(layout, task),
    handoverSection(layout, context.handover),
    ...Object.entries(context.values).map(([key, value]) =>
      layout.section(`Key ${key}`, layout.quote(valueText(value))),
    ),
    ...context.dependencies.map((done) => result(`Result of ${done.task_id}: ${done.title}`, done)),
    ...context.subtasks.map((ended) => result(`Subtask ${ended.task_id} (${ended.state}): ${ended.title}`, ended)),
    layout.section("Too large to show here", layout.table(tooLarge, { margin: "  " })),
    review && result(`Submitted by ${task.worker}`, { message, artifacts, output }),
    layout.section(`Findings of the last audit, by ${audit?.reviewed_by}`, findingsTable(layout, context.findings)),
    layout.section(
      "Next",
      layout.table(
        next.map(({ purpose, command }) => [styled("dim", purpose), command]),
        { margin: "  " },
      ),
    ),
  );
};

/** A report that may have claimed the next task too. */
export const renderReport: Renderer<"task.update"> = async ({ task, next_claim }, context) =>
  paragraphs(
    renderStanding({ task }, context),
    next_claim === null ? "There is nothing more to claim." : next_claim && (await renderClaim(next_claim, context)),
  );
