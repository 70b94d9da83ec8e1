import { hasLapsed, idOf, type Task } from "../fleet/tasks/task.js";
import { parseJson } from "../json/parse.js";
import { stringifyJson } from "../json/stringify.js";
import { quote } from "../text/invisible.js";
import { formatTime } from "../time/iso.js";
import type { Excerpt, Line } from "./fit.js";
import type { TaskFacts } from "./gather.js";
import { ranks } from "./ranks.js";
import type { Wording } from "./wording.js";

export interface Reader {
  agent: string;
  now: number;
  wording: Wording;
}

const asJson = (value: unknown, share: number): Excerpt => ({ text: stringifyJson(value), isJson: true, share });

/** A stored value keeps the line breaks that it was written with. A huge one is only ever shown cut, and quoted. */
const compact = (json: string) => (json.length > 1_000_000 ? json : stringifyJson(parseJson(json)));

const resultOf = ({ message, artifacts, output }: Task) => ({
  message,
  artifacts,
  files: output?.files,
  test_results: output?.test_results,
});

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
  if (task.leaseEnd === undefined) return "You reported it blocked, and it stays so until you report again.";
  if (hasLapsed(task, now)) return "Your lease has run out: report now, or the next claim takes it over.";
  return `Your lease ends in ${Math.ceil((task.leaseEnd - now) / 60_000)} min, and each report extends it.`;
}

/** One task in detail. Only the first few tasks of a briefing (`place` counts them) compete with its other parts. */
export function taskLines({ task, changed, inputs, upstream }: TaskFacts, place: number, reader: Reader): Line[] {
  const { agent, now, wording } = reader;
  const { assignment, audit } = task;
  const show = (shown: Task) => wording.call("task.show", "task_id", idOf(shown));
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
  if (changed.length > 0) add(ranks.changed, "inputs changed since the claim:", { excerpt: asJson(changed, 0.05) });
  const review = task.state === "in_review";
  if (review) add(ranks.description, `work of ${quote(task.worker ?? "")}:`, { excerpt: asJson(resultOf(task), 0.15) });
  else if (task.message || task.blockers) {
    const { message, progress: progress_pct, blockers } = task;
    add(ranks.inputs, "last report:", { excerpt: asJson({ message, progress_pct, blockers }, 0.04) });
  }
  if (audit && (task.rework || audit.findings.length > 0)) {
    const start = task.rework ? "it failed its audit, so fix these:" : "the last audit found:";
    add(ranks.rework, start, { excerpt: asJson(audit.findings, 0.2) });
  }
  for (const { key, json } of inputs) {
    const start = `input ${quote(key)}${changed.includes(key) ? " (changed)" : ""}`;
    const line = { kind: "inputs", whole: wording.call("read", "key", key) };
    if (json === undefined) add(ranks.inputs, `${start} does not exist`, line);
    else add(ranks.inputs, `${start}:`, { ...line, excerpt: { text: compact(json), isJson: true, share: 0.06 } });
  }
  for (const done of upstream) {
    const excerpt = asJson({ title: done.assignment.title, ...resultOf(done) }, 0.06);
    const start = `upstream task ${quote(idOf(done))} (${done.state}):`;
    add(ranks.inputs, start, { excerpt, kind: "upstream results", whole: show(done) });
  }

  if (task.holder === agent) {
    add(hasLapsed(task, now) || task.state === "blocked" ? ranks.changed : ranks.reports, leaseOf(task, now));
    for (const [at, report] of wording.reports({ task_id: idOf(task), attempt: task.attempt, review }).entries()) {
      // A reviewer must not be shown only how to pass.
      add(at < (review ? 2 : 1) ? ranks.finish : ranks.reports, report, { kind: "next steps" });
    }
  } else if (task.state === "ready" || (review && !task.holder) || hasLapsed(task, now)) {
    add(ranks.finish, `claim: ${wording.call("task.claim", "task_id", idOf(task))}`, { kind: "next steps" });
  }
  return lines;
}
