// The lists of a briefing: mail, claimable tasks and findings.
import type { Message } from "../fleet/mail/message.js";
import { idOf, type Task } from "../fleet/tasks/task.js";
import { quote } from "../text/invisible.js";
import type { Line } from "./fit.js";
import { rankInList, ranks } from "./ranks.js";
import type { RelatedFinding } from "./related-findings.js";
import { type Reader, urgencyOf } from "./task-lines.js";

/** Said once, under a list's first line. */
function withNextStep(lines: Line[], start: string): Line[] {
  const [first] = lines;
  if (!first) return [];
  return [...lines, { start, rank: first.rank, kind: "next steps", whole: first.whole, under: first }];
}

export function mailLines(mail: Message[], { wording }: Reader): Line[] {
  const lines = mail.map(({ message_id, sender, priority, subject, body }, at) => ({
    start: `Unread mail ${quote(message_id)} from ${quote(sender)}${priority === "normal" ? "" : ` (${priority})`}:`,
    excerpt: { text: body ? `${subject}\n${body}` : subject, share: 0.05 },
    rank: rankInList(at),
    kind: "messages",
    whole: wording.call("mail.thread", "message_id", message_id),
  }));
  const ack = wording.call("mail.ack", "message_id", mail[0]?.message_id);
  return withNextStep(lines, `- acknowledge each once it is handled: ${ack}`);
}

function openingOf(task: Task): string {
  if (task.state === "in_review") return ", to review";
  return task.holder ? ", its lease ran out" : task.rework ? ", it failed its audit" : "";
}

export function claimableLines(tasks: Task[], { wording, now }: Reader): Line[] {
  const lines = tasks.map((task, at) => ({
    start: `You can claim task ${quote(idOf(task))}${openingOf(task)}${urgencyOf(task, now)}:`,
    excerpt: { text: task.assignment.title, share: 0.02 },
    rank: rankInList(at),
    kind: "claimable tasks",
    whole: wording.call("task.show", "task_id", idOf(task)),
  }));
  return withNextStep(lines, `- claim the next, with its details: ${wording.call("task.claim")}`);
}

export function findingLines(findings: RelatedFinding[], { wording }: Reader): Line[] {
  return findings.map(({ finding: { topic, summary, confidence }, agent, place }) => ({
    start: `Related finding by ${quote(agent)} (confidence ${confidence}):`,
    excerpt: { text: `${topic}\n${summary}`, share: 0.05 },
    rank: ranks.findings,
    kind: "findings",
    whole:
      "key" in place ? wording.call("read", "key", place.key) : wording.call("task.show", "task_id", place.task_id),
  }));
}
