// Who is told of a change to a task, in the commit that makes it.
import { stringifyJson } from "../../json/stringify.js";
import { OPERATOR } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { takeFromInboxes } from "../mail/inboxes.js";
import { shortened } from "../refusal.js";
import { whyUnavailable } from "../tasks/rules/availability.js";
import { explain } from "../tasks/rules/explain.js";
import { addresseeOf, hasLapsed, isOverdue, stagesOf, type Task, type ToldCause } from "../tasks/task.js";
import type { TaskEvent } from "../tasks/task-event.js";
import { type Notice, sendNotice } from "./send-notice.js";

type News = [news: string, body: string, cause?: Notice["cause"]];

function tell(tx: Transaction, task: Task, recipient: string, [news, body, cause]: News, sender?: string): string {
  const { task_id, title } = task.assignment;
  const subject = `Task ${shortened(task_id, 100)} ${news}: ${shortened(title, 100)}`;
  return sendNotice(tx, recipient, task_id, { cause, subject, body, sender, task_id });
}

function newsOf(task: Task, { event, message = "", blockers = [], audit }: TaskEvent): News | undefined {
  if (event === "completed") return ["completed", task.message ?? ""];
  if (event === "failed") return ["failed", message, "failure"];
  if (event === "blocked") return ["is blocked", [message, ...blockers].join("\n").trim(), "question"];
  // With a reviewer, a failed audit goes back to the worker instead.
  if (audit?.verdict !== "fail" || stagesOf(task).length > 0) return undefined;
  return ["failed an audit", stringifyJson(audit.findings), "other"];
}

const isOperatorsTurn = (task: Task, now: number) =>
  addresseeOf(task) === OPERATOR && !whyUnavailable(task, now) && !task.holder;

const causes: Record<ToldCause, (task: Task, now: number) => boolean> = {
  question: ({ state }) => state === "blocked",
  failure: ({ state }) => state === "failed",
  approval: isOperatorsTurn,
  lapse: hasLapsed,
  overdue: isOverdue,
};

/** Acknowledges the operator's notices whose cause has ended. It marks `after`, so it comes before that is saved. */
export async function withdrawNotices(tx: Transaction, before: Task | undefined, after: Task, events: TaskEvent[]) {
  const isNewTurn = before?.attempt !== after.attempt || before.stage !== after.stage;
  const hasEnded = (cause: ToldCause) =>
    !causes[cause](after, tx.now) ||
    (cause === "question" && events.some(({ event }) => event === "blocked")) ||
    (cause !== "overdue" && isNewTurn);
  const [ended, standing] = [true, false].map((wanted) =>
    Object.entries(after.told ?? {}).filter(([cause]) => hasEnded(cause as ToldCause) === wanted),
  );
  await takeFromInboxes(tx, OPERATOR, ended?.map(([, key]) => key) ?? []);
  after.told = standing?.length ? Object.fromEntries(standing) : undefined;
}

/** This marks `after` too. */
export function sendTaskNotices(tx: Transaction, after: Task, events: readonly TaskEvent[]): void {
  const { assigned_by } = after.assignment;
  for (const event of events) {
    if (event.event === "edited" && after.holder !== undefined && after.holder !== event.agent) {
      tell(tx, after, after.holder, ["was edited", `It now has ${stringifyJson(event.new)}`, "other"], event.agent);
    }
    const news = newsOf(after, event);
    if (!news) continue;
    const cause = news[2];
    const isForOperator = cause === "question" || cause === "failure";
    if (!isForOperator || assigned_by !== OPERATOR) tell(tx, after, assigned_by, news, event.agent);
    // One commit can both fail a task and retry it.
    if (isForOperator && causes[cause](after, tx.now))
      after.told = { ...after.told, [cause]: tell(tx, after, OPERATOR, news, event.agent) };
  }
  if (!after.told?.approval && isOperatorsTurn(after, tx.now)) {
    const isReview = after.state === "in_review";
    const body = isReview
      ? `${explain(after, { unmet: [] }, tx.now).why}\n${after.message ?? ""}`
      : after.assignment.description;
    const news: News = [isReview ? "awaits your verdict" : "is assigned to you", body.trim(), "approval"];
    after.told = { ...after.told, approval: tell(tx, after, OPERATOR, news, isReview ? after.worker : assigned_by) };
  }
}

/** What only the clock causes. The same task if there is nothing to tell. */
export function withClockNotices(tx: Transaction, task: Task): Task {
  const told = { ...task.told };
  if (!told.lapse && hasLapsed(task, tx.now)) {
    told.lapse = tell(tx, task, OPERATOR, ["has lapsed", explain(task, { unmet: [] }, tx.now).why, "lapse"]);
  }
  if (!told.overdue && isOverdue(task, tx.now)) {
    const body = `It was due by ${task.assignment.deadline}, and is ${task.state.replace("_", " ")}.`;
    told.overdue = tell(tx, task, OPERATOR, ["is overdue", body, "overdue"]);
  }
  return told.lapse === task.told?.lapse && told.overdue === task.told?.overdue ? task : { ...task, told };
}
