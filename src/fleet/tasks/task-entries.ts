import { damagedEntry } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { stringifyJson } from "../../json/stringify.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { quoted, Refusal } from "../refusal.js";
import { idOf, type Task, type TaskEvent } from "./task.js";
import { counterOf, indexKeyOf, indexValueOf } from "./task-index.js";

export const taskKeys = new KeySpace("task");
const timelineKeys = new KeySpace("timeline");

export const taskKey = (id: string): string => taskKeys.key(keyPart(id));
const pageKey = (id: string, page: number) => timelineKeys.key(keyPart(id), String(page));
const pageKeysOf = (task: Task) => Array.from({ length: task.pages ?? 0 }, (_, page) => pageKey(idOf(task), page));

export function parseTask(text: string | undefined): Task | undefined {
  if (!text) return undefined;
  const task = parseJson<Task | null>(text);
  if (typeof task?.assignment?.task_id !== "string") throw damagedEntry("a task");
  return task;
}

export const noSuchTask = (id: string): Refusal =>
  new Refusal("not_found", `There is no task ${quoted(id)}. task list shows those that exist.`);

/** For a decision: the commit lands only if these tasks are still as read. */
export async function loadTasks(tx: Transaction, ids: readonly string[]): Promise<(Task | undefined)[]> {
  return (await tx.values(ids.map(taskKey))).map(parseTask);
}

/** For showing. */
export async function readTasks(
  store: Store,
  ids: readonly string[],
): Promise<{ tasks: (Task | undefined)[]; now: number }> {
  const { entries, now } = await store.get(ids.map(taskKey));
  return { tasks: entries.map((entry) => parseTask(entry?.value)), now };
}

export async function readTimeline(store: Store, task: Task): Promise<TaskEvent[]> {
  const pages = task.pages ? (await store.get(pageKeysOf(task))).entries : [];
  return [...pages.flatMap((page) => (page ? parseJson<TaskEvent[]>(page.value) : [])), ...task.events];
}

const EVENTS_KEPT_INLINE = 8;
/** Past this many characters a task keeps none, or eight long reports would make it too large to export. */
const LONG_TASK = 1_000_000;
const holdsRecord = (event: TaskEvent) => event.output ?? event.audit ?? event.finding ?? event.extra;

/** The one place that writes a task, so its index entry and the counts by state always go with it. */
export function saveTask(tx: Transaction, before: Task | undefined, after: Task): void {
  const { events } = after;
  let value = events.length > EVENTS_KEPT_INLINE || events.some(holdsRecord) ? undefined : stringifyJson(after);
  if (value === undefined || (value.length > LONG_TASK && events.length > 0)) {
    const page = after.pages ?? 0;
    tx.writeQuietly(pageKey(idOf(after), page), stringifyJson(events));
    value = stringifyJson({ ...after, events: [], pages: page + 1 });
  }
  tx.write({ key: taskKey(idOf(after)), value });

  const oldKey = before && indexKeyOf(before);
  const newKey = indexKeyOf(after);
  if (oldKey !== undefined && oldKey !== newKey) tx.writeQuietly(oldKey, null);
  if (oldKey !== newKey || before?.soleReviewer !== after.soleReviewer) tx.writeQuietly(newKey, indexValueOf(after));
  if (before?.state === after.state) return;
  if (before) tx.count(counterOf(before.state), -1);
  tx.count(counterOf(after.state), 1);
}

export function deleteTask(tx: Transaction, task: Task): void {
  tx.write({ key: taskKey(idOf(task)), value: null });
  for (const key of [indexKeyOf(task), ...pageKeysOf(task)]) tx.writeQuietly(key, null);
  tx.count(counterOf(task.state), -1);
}
