import { parseJson } from "../../../json/parse.js";
import type { Entry } from "../../../storage/backend.js";
import { KeySpace, keyPart } from "../../../storage/key-space.js";
import type { Store } from "../../../storage/store.js";
import { earliestFirst, latestFirst } from "../../sort-keys.js";
import { availableAt, barredFrom, whyUnavailable } from "../rules/availability.js";
import { addresseeOf, idOf, isFinished, type Task, type TaskState, taskStates } from "../task.js";

/**
 * Every task has one index entry: lane, addressee, position, id. A lane is a state, but for `in_review`, which is
 * `review` until a reviewer holds it, `reviewing` after, and `review_later` while it backs off. Lanes with leases are
 * in order of `availableAt`, finished ones latest first, and the rest in the order of claiming.
 */
export const indexKeys = new KeySpace("queue");

/** Unheld tasks in order of `availableAt`. A claim looks at the first, however many are not yet due. */
export const delayKeys = new KeySpace("delay");

/** Those that wait for nothing else, by addressee and with who may not claim each: when is an agent's next task due? */
export const dueKeys = new KeySpace("due");

/** Open tasks in order of deadline, until the operator has been told. */
export const deadlineKeys = new KeySpace("deadline");

/** The open run of each schedule, once it is past its first. */
export const seriesKeys = new KeySpace("series");

export type Lane = Exclude<TaskState, "in_review"> | "review" | "reviewing" | "review_later";

export const lanesOf = (state: TaskState): Lane[] =>
  state === "in_review" ? ["review", "reviewing", "review_later"] : [state];

function laneOf(task: Task): Lane {
  if (task.state !== "in_review") return task.state;
  return task.holder ? "reviewing" : task.notBefore === undefined ? "review" : "review_later";
}

/** The keys that lead to a task: that of its lane first, then those of its times and its schedule. */
export function indexKeysOf(task: Task): string[] {
  const id = keyPart(idOf(task));
  const addressee = keyPart(addresseeOf(task));
  let position = task.rank;
  if (isFinished(task)) position = latestFirst(task.finished);
  else if (task.leaseEnd !== undefined) position = earliestFirst(task.leaseEnd) + task.rank;
  const keys = [indexKeys.key(laneOf(task), addressee, position, id)];
  const available = task.holder === undefined ? availableAt(task) : undefined;
  if (available !== undefined) {
    const time = earliestFirst(Math.ceil(available));
    keys.push(delayKeys.key(time, id));
    if (!whyUnavailable(task, available)) keys.push(dueKeys.key(addressee, time, id));
  }
  if (task.due !== undefined && task.v && !isFinished(task) && !task.told?.overdue) {
    keys.push(deadlineKeys.key(earliestFirst(task.due + 1), id));
  }
  if (task.run && task.run.number > 1 && !isFinished(task)) keys.push(seriesKeys.key(keyPart(task.run.series), id));
  return keys;
}

/** Of one of those keys. A lane's row has what scans need to know without reading the task. */
export function indexValueOf(task: Task, key: string): string {
  if (!indexKeys.has(key)) return JSON.stringify(dueKeys.has(key) ? barredFrom(task) : idOf(task));
  const { task_id, assigned_to, assigned_by } = task.assignment;
  const row = [
    task_id,
    task.holder ?? null,
    barredFrom(task),
    task.state === "in_review" ? assigned_to : null,
    assigned_by,
  ];
  return JSON.stringify(task.told?.lapse ? [...row, "told"] : row);
}

export interface IndexRow {
  key: string;
  revision: number;
  lane: Lane;
  /** As a key part. */
  addressee: string;
  position: string;
  id: string;
  holder: string | undefined;
  /** Who may not claim it. */
  barred: string[];
  /** In the review lanes only. */
  assignedTo: string | undefined;
  /** Absent from a row of format 1. */
  assignedBy: string | undefined;
  /** The operator has been told that it lapsed. */
  told: boolean;
}

type StoredRow = [string, (string | null)?, (string | string[])?, (string | null)?, string?, "told"?];

export function indexRow({ key, value, revision }: Pick<Entry, "key" | "value" | "revision">): IndexRow {
  const [lane, addressee, position] = indexKeys.partsOf(key) as [Lane, string, string];
  const [id, holder, named = [], assignedTo, assignedBy, told] = parseJson<StoredRow>(value);
  const barred = typeof named === "string" ? [named] : named;
  return {
    key,
    revision,
    lane,
    addressee,
    position,
    id,
    holder: holder ?? undefined,
    barred,
    assignedTo: assignedTo ?? undefined,
    assignedBy,
    told: told !== undefined,
  };
}

/** The addressees (as key parts) that have a task in this lane, at one short scan each. */
export async function addresseesIn(store: Store, lane: Lane): Promise<string[]> {
  const found: string[] = [];
  const { start: first, end } = indexKeys.range(lane);
  for (let start = first; ; ) {
    const [entry] = (await store.scan({ start, end, limit: 1 })).entries;
    if (!entry) return found;
    const addressee = indexKeys.partsOf(entry.key)[1] as string;
    found.push(addressee);
    start = indexKeys.range(lane, addressee).end;
  }
}

// Made once, as a field's name that is put together anew is slow to look up.
const stateCounters = Object.fromEntries(taskStates.map((state) => [state, `tasks.${state}`]));
export const counterOf = (state: TaskState): string => stateCounters[state] as string;

const OPEN = "open.";
export const openCounterOf = (assigner: string): string => OPEN + assigner;

/** How many open tasks each agent has assigned. */
export const openByAssigner = (counters: Record<string, number>): [agent: string, count: number][] =>
  Object.entries(counters).flatMap(([name, count]) =>
    name.startsWith(OPEN) ? [[name.slice(OPEN.length), count]] : [],
  );

export function taskCounts(counters: Record<string, number>): Record<TaskState, number> {
  const counts = taskStates.map((state) => [state, counters[counterOf(state)] ?? 0]);
  return Object.fromEntries(counts);
}
