import { retirementOf } from "../fleet/findings/retirement.js";
import type { HandoverItem } from "../fleet/tasks/entries/handover.js";
import { isOnLastAttempt, obstacleTo } from "../fleet/tasks/rules/availability.js";
import type { Actor } from "../fleet/tasks/rules/step.js";
import { findingsOf, hasLapsed, idOf, stagesOf, type Task } from "../fleet/tasks/task.js";
import { ownFields, viewTask } from "../fleet/tasks/task-view.js";
import { parseJson } from "../json/parse.js";
import { stringifyJson } from "../json/stringify.js";
import { isObject } from "../json/value.js";
import { OPERATOR } from "../memory/calls/call.js";
import { quote } from "../text/invisible.js";
import { formatTime } from "../time/iso.js";
import type { Excerpt, Line } from "./fit.js";
import type { TaskFacts } from "./gather.js";
import { ranks } from "./ranks.js";
import type { Wording } from "./wording.js";

export interface Reader extends Actor {
  wording: Wording;
}

const asJson = (value: unknown, share: number): Excerpt => ({ text: stringifyJson(value), isJson: true, share });

/** A stored value keeps the line breaks that it was written with. A huge one is only ever shown cut, and quoted. */
const compact = (json: string) => (json.length > 1_000_000 ? json : stringifyJson(parseJson(json)));

const resultOf = ({ message, artifacts, output, branch }: Task) => ({
  message,
  artifacts,
  files: output?.files,
  test_results: output?.test_results,
  branch,
});

function outcomeOf(task: Task) {
  const warnings = [...(task.warnings ?? []), ...findingsOf(task)];
  return { title: task.assignment.title, ...resultOf(task), ...(warnings.length > 0 && { warnings }) };
}

const commentBy = (agent: string) => `comment by ${quote(agent)}, who is not its reviewer:`;

/** Anyone may audit a task that has no reviewer. */
const isBystander = (task: Task, agent: string) =>
  stagesOf(task).length === 0 && agent !== task.assignment.assigned_by && agent !== OPERATOR;

const handoverLabels: Partial<Record<HandoverItem["kind"], string>> = {
  audit: "earlier audit",
  conflict: "merge conflict found",
  submitted: "earlier work submitted",
  waiting: "left to its subtasks",
  lapsed: "lapsed attempt",
  failed: "failed attempt",
};

/** Its priority and deadline, where they are worth a word. */
export function urgencyOf({ assignment: { priority }, due }: Task, now: number): string {
  const deadline = due === undefined ? "" : `, ${due < now ? "overdue since" : "due"} ${formatTime(due)}`;
  return (priority === "normal" ? "" : `, ${priority} priority`) + deadline;
}

function headline(task: Task, { agent, now }: Reader): string {
  const name = `task ${quote(idOf(task))}`;
  if (task.holder !== agent) return `You do not hold ${name} (${task.state}${urgencyOf(task, now)}):`;
  const what = task.state === "in_review" ? `the review of ${name}` : name;
  return `You hold ${what} (attempt ${task.attempt}${urgencyOf(task, now)}):`;
}

function leaseOf(task: Task, now: number): string {
  if (task.leaseEnd === undefined)
    return "You reported it blocked, and it stays so until it is answered or you report again.";
  if (hasLapsed(task, now))
    return `Your lease has run out: report now, or the next claim ${isOnLastAttempt(task) ? "ends this last attempt" : "takes it over"}.`;
  const left = (end: number) => `${Math.ceil((end - now) / 60_000)} min`;
  const timeout = task.timeoutAt === undefined ? "" : ` This attempt must end within ${left(task.timeoutAt)}.`;
  return `Your lease ends in ${left(task.leaseEnd)}, and each report extends it.${timeout}`;
}

/** One task in detail. Only the first few tasks of a briefing (`place` counts them) compete with its other parts. */
export function taskLines(facts: TaskFacts, place: number, reader: Reader): Line[] {
  const { task, changed, inputs, upstream, subtasks, handover } = facts;
  const { agent, now, wording } = reader;
  const { assignment, audit } = task;
  const show = (shown: Task) => wording.call("task.show", { task_id: idOf(shown) });
  const head: Line = {
    start: headline(task, reader),
    excerpt: { text: assignment.title, share: 0.03 },
    rank: place === 0 ? ranks.task : place < 3 ? ranks.firstOfList : ranks.laterTasks,
    kind: "held tasks",
    whole: show(task),
  };
  const lines = [head];
  const add = (rank: number, start: string, more: Partial<Line> = {}) => {
    const least = place === 0 ? 0 : place < 3 ? ranks.reports : ranks.restOfList;
    const line = { start: `- ${start}`, rank: Math.max(rank, least), kind: "task details", whole: head.whole };
    lines.push({ ...line, under: head, ...more });
  };

  const description = { text: assignment.description, share: 0.25 };
  if (description.text) add(ranks.description, `from ${quote(assignment.assigned_by)}:`, { excerpt: description });
  const own = ownFields(viewTask(task, now));
  if (Object.keys(own).length > 0) add(ranks.description, "its other fields:", { excerpt: asJson(own, 0.1) });
  if (assignment.parent !== undefined) add(ranks.inputs, `it is a subtask of ${quote(assignment.parent)}`);
  if (changed.length > 0) add(ranks.changed, "inputs changed since the claim:", { excerpt: asJson(changed, 0.05) });
  const review = task.state === "in_review";
  if (review) add(ranks.description, `work of ${quote(task.worker ?? "")}:`, { excerpt: asJson(resultOf(task), 0.15) });
  else if (task.message || task.blockers) {
    const { message, progress: progress_pct, blockers } = task;
    add(ranks.inputs, "last report:", { excerpt: asJson({ message, progress_pct, blockers }, 0.04) });
  }
  const showsAudit = audit && (task.rework || audit.findings.length > 0);
  if (showsAudit) {
    const author = quote(audit.reviewed_by);
    const excerpt = asJson(audit.findings, task.unsolicited ? 0.04 : 0.2);
    if (task.unsolicited) add(ranks.findings, commentBy(audit.reviewed_by), { excerpt });
    else if (task.rework) add(ranks.rework, `it failed its audit by ${author}, so fix these:`, { excerpt });
    else add(ranks.rework, `the last audit, by ${author}, found:`, { excerpt });
  }
  const isShownAudit = ({ kind, agent }: HandoverItem) =>
    showsAudit && (kind === "audit" || kind === "conflict") && agent === audit.reviewed_by;
  const shownAudit = handover.findLast(isShownAudit);
  const story = handover.filter((item) => item !== shownAudit);
  for (const [at, { kind, agent, attempt, message, last_report, artifacts }] of story.entries()) {
    // Shown oldest first, and kept newest first.
    const age = story.length - at;
    const rank = (age <= 3 ? ranks.latestHandover : ranks.earlierHandover) + age / (story.length + 1);
    const start =
      kind === "audit" && isBystander(task, agent)
        ? commentBy(agent)
        : `${handoverLabels[kind] ?? kind} by ${quote(agent)}${attempt ? ` (attempt ${attempt})` : ""}:`;
    const excerpt =
      last_report || artifacts ? asJson({ message, last_report, artifacts }, 0.08) : { text: message, share: 0.08 };
    if (kind === "omitted") add(rank, `earlier handover: ${head.whole}`, { kind: "handover" });
    else add(rank, start, { excerpt, kind: "handover" });
  }
  for (const { key, json } of inputs) {
    const start = `input ${quote(key)}${changed.includes(key) ? " (changed)" : ""}`;
    const line = { kind: "inputs", whole: wording.call("read", { key }) };
    const reason = json && whyRetired(json);
    if (json === undefined) add(ranks.inputs, `${start} does not exist`, line);
    else if (reason) add(ranks.inputs, `${start} is a retired finding:`, { ...line, excerpt: asJson(reason, 0.06) });
    else add(ranks.inputs, `${start}:`, { ...line, excerpt: { text: compact(json), isJson: true, share: 0.06 } });
  }
  for (const other of [...subtasks, ...upstream]) {
    const [what, kind] = subtasks.includes(other) ? ["subtask", "subtasks"] : ["upstream task", "upstream results"];
    const start = `${what} ${quote(idOf(other))} (${other.state}):`;
    add(ranks.inputs, start, { excerpt: asJson(outcomeOf(other), 0.06), kind, whole: show(other) });
  }

  if (task.holder === agent) {
    add(hasLapsed(task, now) || task.state === "blocked" ? ranks.changed : ranks.reports, leaseOf(task, now));
    for (const [at, report] of wording.reports({ task_id: idOf(task), attempt: task.attempt, review }).entries()) {
      // A reviewer must not be shown only how to pass.
      add(at < (review ? 2 : 1) ? ranks.finish : ranks.reports, report, { kind: "next steps" });
    }
  } else if (!obstacleTo(task, reader)) {
    add(ranks.finish, `claim: ${wording.call("task.claim", { task_id: idOf(task) })}`, { kind: "next steps" });
  }
  return lines;
}

function whyRetired(json: string): string | undefined {
  const value = json.includes('"superseded_by"') ? parseJson(json) : undefined;
  if (!isObject(value)) return undefined;
  return (retirementOf(value) ?? (isObject(value.data) ? retirementOf(value.data) : undefined))?.reason;
}
