import type { TimelineEvent } from "../../../fleet/tasks/task-event.js";
import { Layout, lines, paragraphs, styled } from "./layout.js";
import type { Renderer } from "./renderer.js";
import { deadlineCell, describeOutput, findingsTable, stateCell } from "./tasks.js";
import { counted, moment } from "./wording.js";

function detailOf({ from, progress_pct, message, blockers, artifacts, output, audit, finding }: TimelineEvent): string {
  return [
    from && `from ${from}`,
    progress_pct !== undefined && progress_pct >= 0 && `${progress_pct}%`,
    audit && `${audit.verdict}, score ${audit.overall_score}, ${counted(audit.findings.length, "finding")}`,
    message,
    blockers?.length && `blockers: ${blockers.join(", ")}`,
    artifacts?.length && `artifacts: ${artifacts.join(", ")}`,
    output && describeOutput(output),
    finding && `${finding.topic}: ${finding.summary}`,
  ]
    .filter(Boolean)
    .join("; ");
}

/** Why it stands where it does, first, and who did what when, last. */
export const renderDetail: Renderer<"task.show"> = ({ task, why, waiting_on, dependants, timeline }, { terminal }) => {
  const layout = new Layout(terminal);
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
    Deadline: deadlineCell(task),
    Reviewer: task.stages.join(", "),
    Attempts: task.attempts_used > 0 && `${task.attempts_used} of ${task.max_attempts} used`,
    "Depends on": task.dependencies.map((id) => id + (unmet.get(id) ?? "")).join(", "),
    "Needed by": dependants.join(", "),
    Context: task.context_keys.join(", "),
    Artifacts: task.artifacts.join(", "),
    Output: task.output && describeOutput(task.output),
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
    task.audit && layout.section(`Last audit: ${task.audit.verdict}`, findingsTable(layout, task.audit.findings)),
    layout.section("Timeline", layout.table(events, { margin: "  " })),
  );
};
