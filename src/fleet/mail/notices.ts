import { stringifyJson } from "../../json/stringify.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import type { CoordinationMessage } from "../../schemas/records.js";
import { arrival } from "../sort-keys.js";
import type { Task, TaskEvent } from "../tasks/task.js";
import { deliver } from "./send.js";

/** A notice says enough to act on; the task holds the rest. */
const cut = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}...` : text;

function noticeFor(
  task: Task,
  { event, message, blockers, audit }: TaskEvent,
): [news: string, body: string] | undefined {
  if (event === "completed") return ["completed", task.message ?? ""];
  if (event === "failed") return ["failed", message ?? ""];
  if (event === "blocked") return ["is blocked", [message ?? "", ...(blockers ?? [])].join("\n").trim()];
  // With a reviewer, a failed audit goes back to the worker instead.
  if (audit?.verdict !== "fail" || task.reviewer !== undefined) return undefined;
  return ["failed an audit", stringifyJson(audit.findings)];
}

/** Tells the assigner of those events that it has to hear about. */
export function notifyAssigner(tx: Transaction, task: Task, events: readonly TaskEvent[]): void {
  for (const event of events) {
    const notice = noticeFor(task, event);
    if (!notice) continue;
    const { task_id, title, assigned_by } = task.assignment;
    const order = arrival(event.time);
    const record: CoordinationMessage = {
      // In order of time, so that notices are appended to the store's trees and not scattered through them.
      message_id: `notice-${order}-${Math.random().toString(36).slice(2, 8)}`,
      sender: event.agent,
      recipient: assigned_by,
      subject: `Task ${cut(task_id, 100)} ${notice[0]}: ${cut(title, 100)}`,
      body: cut(notice[1], 2000),
      priority: event.event === "completed" ? "normal" : "high",
      task_id,
    };
    deliver(tx, { record, recipients: [assigned_by], time: event.time, order, notice: true });
  }
}
