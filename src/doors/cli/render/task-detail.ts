import type { TimelineEvent } from "../../../fleet/tasks/task-event.js";
import { stringifyJson } from "../../../json/stringify.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import { commandsFor } from "./next-steps.js";
import type { Renderer } from "./renderer.js";
import { handoverSection, ownFieldsSection, termsOf } from "./task-parts.js";
import { describeOutput, findingsTable, stateCell, stateStyles } from "./tasks.js";
import { counted, dollars, grouped, moment } from "./wording.js";

function detailOf(event: TimelineEvent): string {
  const { from, progress_pct, message, blockers, artifacts, output, audit, finding, branch, old } = event;
  return [
    ...Object.entries(event.new ?? {}).map(
      ([field, value]) => `${field}: ${stringifyJson(old?.[field] ?? null)} to ${stringifyJson(value)}`,
    ),
    branch && `branch ${branch.name}`,
    from && `from ${from}`,
    progress_pct !== undefined && progress_pct >= 0 && `${progress_pct}%`,
    audit && `${audit.verdict}, score ${audit.overall_score}, ${counted(audit.findings.length, "finding")}`,
    message,
    blockers?.length && `blockers: ${blockers.join(", ")}`,
    artifacts?.length && `artifacts: ${artifacts.join(", ")}`,
    output && describeOutput(output),
    finding && `${finding.topic}: ${finding.summary}`,
    event.retired && `since ${event.retirement?.superseded_by ? "superseded" : "retired"}`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Why it stands where it does, first, and who did what when, last. */
export const renderDetail: Renderer<"task.show"> = async (detail, context) => {
  const { task, why, waiting_on, dependants, subtasks, handover, timeline, cursor } = detail;
  const layout = new Layout(context.terminal);
  const next = detail.next.map(await commandsFor(context));
  const unmet = new Map(waiting_on.map(({ task_id, state }) => [task_id, ` (${state})`]));
  const lease = task.lease_expires_at
    ? `, lease ${task.lapsed ? "ran out" : "until"} ${moment(task.lease_expires_at)}`
    : "";
  const facts = layout.facts({
    State: stateCell(task),
    Why: why,
    Assigned: `to ${task.assigned_to} by ${task.assigned_by}, ${task.priority} priority`,
    Holder: task.holder && `${task.holder}, attempt ${task.attempt}${lease}`,
    Progress: task.holder && task.progress_pct >= 0 && `${task.progress_pct}%`,
    ...termsOf(task),
    Attempts: task.attempts_used > 0 && `${task.attempts_used} of ${task.max_attempts} used`,
    "Depends on": task.dependencies.map((id) => id + (unmet.get(id) ?? "")).join(", "),
    "Needed by": dependants.join(", "),
    Context: task.context_keys.join(", "),
    Artifacts: task.artifacts.join(", "),
    Output: task.output && describeOutput(task.output),
    Usage:
      task.usage.tokens + task.usage.cost_usd > 0 &&
      `${grouped(task.usage.tokens)} tokens, ${dollars(task.usage.cost_usd)}`,
  });
  const events = timeline.map((event) => [
    styled("dim", moment(event.timestamp)),
    event.agent,
    styled("cyan", event.event.replaceAll("_", " ")),
    event.attempt ? `#${event.attempt}` : "",
    detailOf(event),
  ]);
  return paragraphs(
    lines(layout.line(styled("bold", `${task.task_id}  ${task.title}`)), layout.quote(task.description)),
    facts,
    ownFieldsSection(layout, task),
    layout.section(
      "Subtasks",
      layout.table(
        subtasks.map(({ task_id, state, holder, assigned_to, title }) => [
          task_id,
          styled(stateStyles[state], state),
          holder ?? assigned_to,
          title,
        ]),
        { margin: "  ", fit: true },
      ),
    ),
    handoverSection(layout, handover),
    task.audit &&
      layout.section(
        `Last audit: ${task.audit.verdict}, by ${task.audit.reviewed_by}`,
        findingsTable(layout, task.audit.findings),
      ),
    layout.section(
      "Timeline",
      lines(cursor !== null && `  For earlier events, add --cursor=${cursor}`, layout.table(events, { margin: "  " })),
    ),
    layout.section(
      "Next",
      layout.table(
        next.map((command) => [command]),
        { margin: "  " },
      ),
    ),
  );
};
