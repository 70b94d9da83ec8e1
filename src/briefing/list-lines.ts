// The lists of a briefing: mail, claimable tasks, assignments and findings.
import type { Message } from "../fleet/mail/message.js";
import { addresseeOf, idOf, type Task } from "../fleet/tasks/task.js";
import { quote } from "../text/invisible.js";
import { formatTime } from "../time/iso.js";
import type { Assignments } from "./assignments.js";
import type { Line } from "./fit.js";
import type { Facts } from "./gather.js";
import { rankInList, ranks } from "./ranks.js";
import type { RelatedFinding, RelatedKey } from "./related-findings.js";
import { type Reader, urgencyOf } from "./task-lines.js";

/** Said once, under a list's first line. */
function withNextStep(lines: Line[], start: string): Line[] {
  const [first] = lines;
  if (!first) return [];
  return [...lines, { start, rank: first.rank, kind: "next steps", whole: first.whole, under: first }];
}

export function stopLines({ stop, wording }: Reader): Line[] {
  if (!stop) return [];
  const until =
    stop.reason === "paused" ? "the operator resumes you" : `${formatTime(stop.until)}, as the day's budget is spent`;
  const start = `You are paused, and can claim nothing until ${until}. You may finish what you hold.`;
  return [{ start, rank: ranks.changed, kind: "task details", whole: wording.call("brief") }];
}

export function troubleLines({ listed }: Assignments, { wording }: Reader): Line[] {
  return listed.flatMap(({ task, trouble }, at) => {
    if (!trouble) return [];
    const line = {
      start: `Task ${quote(idOf(task))}, which you assigned, needs attention (${trouble.problem}):`,
      excerpt: { text: `${task.assignment.title}\n${trouble.why}`, share: 0.05 },
      rank: rankInList(at),
      kind: "assignments",
      whole: wording.call("task.show", { task_id: idOf(task) }),
    };
    const [step] = trouble.next;
    return step ? withNextStep([line], `- next: ${wording.call(step.operation, step.input)}`) : [line];
  });
}

/** The open assignments that need nothing, but for those that the briefing shows as the agent's own work. */
export function assignmentLines({ assignments, detailed, claimable }: Facts, { agent, now, wording }: Reader): Line[] {
  const shown = new Set([...detailed.map(({ task }) => task), ...claimable].map(idOf));
  const whole = wording.call("task.list", { assigned_by: agent });
  const lines = assignments.listed.flatMap(({ task, trouble }) => {
    if (trouble || shown.has(idOf(task))) return [];
    const turn = task.holder ? `held by ${quote(task.holder)}` : `for ${quote(addresseeOf(task))}`;
    const start = `You assigned task ${quote(idOf(task))} (${task.state}, ${turn}${urgencyOf(task, now)}):`;
    return [
      {
        start,
        excerpt: { text: task.assignment.title, share: 0.02 },
        rank: ranks.restOfList,
        kind: "assignments",
        whole,
      },
    ];
  });
  if (lines.length === 0 && !assignments.more) return [];
  const start = `Tasks that you assigned and are still open: ${assignments.open}. You get mail as each ends.`;
  return [{ start, rank: ranks.topOfList, kind: "task details", whole }, ...lines];
}

export function mailLines(mail: Message[], { wording }: Reader): Line[] {
  const lines = mail.map(({ message_id, sender, priority, subject, body }, at) => ({
    start: `Unread mail ${quote(message_id)} from ${quote(sender)}${priority === "normal" ? "" : ` (${priority})`}:`,
    excerpt: { text: body ? `${subject}\n${body}` : subject, share: 0.05 },
    rank: rankInList(at),
    kind: "messages",
    whole: wording.call("mail.thread", { message_id }),
  }));
  if (!mail[0]) return [];
  const ack = wording.call("mail.ack", { message_id: mail[0].message_id });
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
    whole: wording.call("task.show", { task_id: idOf(task) }),
  }));
  return withNextStep(lines, `- claim the next, with its details: ${wording.call("task.claim")}`);
}

export function findingLines(findings: RelatedFinding[], { wording }: Reader): Line[] {
  return findings.map(({ finding: { topic, summary, confidence }, agent, place }) => ({
    start: `Related finding by ${quote(agent)} (confidence ${confidence}${"key" in place ? `, key ${quote(place.key)}` : ""}):`,
    excerpt: { text: `${topic}\n${summary}`, share: 0.05 },
    rank: ranks.findings,
    kind: "findings",
    whole:
      "key" in place ? wording.call("read", { key: place.key }) : wording.call("task.show", { task_id: place.task_id }),
  }));
}

export function keyLines(keys: RelatedKey[], { wording }: Reader): Line[] {
  return keys.map(({ key, snippet, agent }) => ({
    start: `Related key ${quote(key)} by ${quote(agent)}:`,
    excerpt: { text: snippet, share: 0.03 },
    rank: ranks.restOfList,
    kind: "related keys",
    whole: wording.call("read", { key }),
  }));
}
