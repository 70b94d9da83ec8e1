import { damagedEntry } from "../../../errors.js";
import { parseJson } from "../../../json/parse.js";
import { stringifyJson } from "../../../json/stringify.js";
import type { Transaction } from "../../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../../storage/key-space.js";
import type { Store } from "../../../storage/store.js";
import { quoted, Refusal } from "../../refusal.js";
import { idOf, isFinished, type Task } from "../task.js";
import type { TaskEvent } from "../task-event.js";
import { upgradeTask } from "./format-1.js";
import { counterOf, indexKeysOf, indexValueOf, openCounterOf } from "./task-index.js";

export const taskKeys = new KeySpace("task");
const storyKeys = new KeySpace("handover");
const timelineKeys = new KeySpace("timeline");

export const taskKey = (id: string): string => taskKeys.key(keyPart(id));
export const storyKey = (id: string): string => storyKeys.key(keyPart(id));
const pageKey = (id: string, page: number) => timelineKeys.key(keyPart(id), String(page));
const pageKeysOf = (task: Task) => Array.from({ length: task.pages ?? 0 }, (_, page) => pageKey(idOf(task), page));

export function parseTask(text: string | undefined): Task | undefined {
  if (!text) return undefined;
  const task = parseJson<Task | null>(text);
  const isWhole =
    typeof task?.assignment?.task_id === "string" && task.rank && task.state && Array.isArray(task.events);
  if (!task || !isWhole) throw damagedEntry("a task");
  return task.v ? task : upgradeTask(task);
}

export const noSuchTask = (id: string): Refusal =>
  new Refusal("not_found", `There is no task ${quoted(id)}.`, {
    reason: "no_task",
    next: [{ operation: "task.list" }],
  });

/** For a decision: the commit lands only if these tasks are still as read. */
export async function loadTasks(tx: Transaction, ids: readonly string[]): Promise<(Task | undefined)[]> {
  return (await tx.values(ids.map(taskKey))).map(parseTask);
}

/** For showing a few. */
export async function readTasks(
  store: Store,
  ids: readonly string[],
): Promise<{ tasks: (Task | undefined)[]; now: number }> {
  const { entries, now } = await store.get(ids.map(taskKey));
  return { tasks: entries.map((entry) => parseTask(entry?.value)), now };
}

/** For showing many: only a page of them is in memory at once, and only what `take` makes of each is kept. */
export async function mapTasks<T>(
  store: Store,
  ids: readonly string[],
  take: (task: Task | undefined, now: number, id: string) => T,
): Promise<T[]> {
  const taken: T[] = [];
  while (taken.length < ids.length) {
    const { entries, now } = await store.getPage(ids.slice(taken.length, taken.length + 1000).map(taskKey));
    for (const entry of entries) taken.push(take(parseTask(entry?.value), now, ids[taken.length] as string));
  }
  return taken;
}

/** Pages of a timeline that one call reads at most. */
const MOST_PAGES = 1000;

/** The latest events that fit a reply, before page `before`. `earlier` is the `before` that gives the rest. */
export async function readTimelinePart(store: Store, task: Task, before?: number) {
  const end = Math.min(before ?? Infinity, task.pages ?? 0);
  const keys = Array.from({ length: Math.min(end, MOST_PAGES) }, (_, back) => pageKey(idOf(task), end - 1 - back));
  const pages = keys.length > 0 ? (await store.getPage(keys)).entries.reverse() : [];
  const events = pages.flatMap((page) => (page ? parseJson<TaskEvent[]>(page.value) : []));
  return { events: before === undefined ? [...events, ...task.events] : events, earlier: end - pages.length || null };
}

/** The latest events, as many as fit a reply. */
export const readTimeline = async (store: Store, task: Task): Promise<TaskEvent[]> =>
  (await readTimelinePart(store, task)).events;

const EVENTS_KEPT_INLINE = 8;
/** Past this many characters a task keeps none, or eight long reports would make it too large to export. */
const LONG_TASK = 1_000_000;
const holdsRecord = (event: TaskEvent) => event.output ?? event.audit ?? event.finding ?? event.extra ?? event.new;

/** The one place that writes a task, so its index entries and the counts always go with it. */
export function saveTask(tx: Transaction, before: Task | undefined, after: Task): void {
  const { events } = after;
  after.v = 2;
  let value = events.length > EVENTS_KEPT_INLINE || events.some(holdsRecord) ? undefined : stringifyJson(after);
  if (value === undefined || (value.length > LONG_TASK && events.length > 0)) {
    const page = after.pages ?? 0;
    tx.writeQuietly(pageKey(idOf(after), page), stringifyJson(events));
    value = stringifyJson({ ...after, events: [], pages: page + 1 });
  }
  tx.write({ key: taskKey(idOf(after)), value });
  reindex(tx, before, after);
}

export function deleteTask(tx: Transaction, task: Task): void {
  tx.write({ key: taskKey(idOf(task)), value: null });
  for (const key of [storyKey(idOf(task)), ...pageKeysOf(task)]) tx.writeQuietly(key, null);
  reindex(tx, task, undefined);
}

const countsAsOpen = (task: Task | undefined) =>
  task?.v && !isFinished(task) ? task.assignment.assigned_by : undefined;

function reindex(tx: Transaction, before: Task | undefined, after: Task | undefined): void {
  const [old, next] = [before ? indexKeysOf(before) : [], after ? indexKeysOf(after) : []];
  for (const key of old) if (!next.includes(key)) tx.writeQuietly(key, null);
  for (const key of next) {
    const value = indexValueOf(after as Task, key);
    if (!before?.v || !old.includes(key) || value !== indexValueOf(before, key)) tx.writeQuietly(key, value);
  }
  if (before?.state !== after?.state) {
    if (before) tx.count(counterOf(before.state), -1);
    if (after) tx.count(counterOf(after.state), 1);
  }
  const [was, is] = [countsAsOpen(before), countsAsOpen(after)];
  if (was !== is && was !== undefined) tx.count(openCounterOf(was), -1);
  if (was !== is && is !== undefined) tx.count(openCounterOf(is), 1);
}
