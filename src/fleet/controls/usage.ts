// Tokens and cost, by UTC day.
import type { Transaction } from "../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { formatTime } from "../../time/iso.js";
import { idOf, type Task } from "../tasks/task.js";
import type { Usage } from "../tasks/task-event.js";

/** Day, then agent or task. An entry for each, so that agents never contend for one total. */
const spaces = { agent: new KeySpace("agent-usage"), task: new KeySpace("task-usage") };

export type UsageRow = Usage & { name: string };

export const dayOf = (time: number): string => formatTime(time).slice(0, 10);

export const NO_USAGE: Usage = { tokens: 0, cost_usd: 0 };

export const addUsage = (sum: Usage, { tokens = 0, cost_usd = 0 }: Partial<Usage>): Usage => ({
  tokens: sum.tokens + tokens,
  // Rounded, or 0.1 and 0.2 would not make 0.3.
  cost_usd: Number((sum.cost_usd + cost_usd).toFixed(9)),
});

/** Adds to the day's entries, and gives the task with its own sum. */
export async function recordUsage(
  tx: Transaction,
  task: Task,
  agent: string,
  spent: Partial<Usage> | undefined,
): Promise<Task> {
  if (!spent?.tokens && !spent?.cost_usd) return task;
  const names = [agent, idOf(task)];
  const keys = [spaces.agent, spaces.task].map((space, at) => space.key(dayOf(tx.now), keyPart(names[at] as string)));
  for (const [at, stored] of (await tx.values(keys)).entries()) {
    const row = { name: names[at], ...addUsage(stored ? JSON.parse(stored) : NO_USAGE, spent) };
    tx.writeQuietly(keys[at] as string, JSON.stringify(row));
  }
  return { ...task, usage: addUsage(task.usage ?? NO_USAGE, spent) };
}

/** The sums from a day on, by name. With `tx`, as they will be once it has landed. */
export async function sumUsage(
  store: Store,
  by: "agent" | "task" | "day",
  fromDay = "",
  tx?: Transaction,
): Promise<UsageRow[]> {
  const space = spaces[by === "day" ? "agent" : by];
  const sums = new Map<string, Usage>();
  const add = (key: string, value: string) => {
    const row: UsageRow = JSON.parse(value);
    const name = by === "day" ? (space.partsOf(key)[0] as string) : row.name;
    sums.set(name, addUsage(sums.get(name) ?? NO_USAGE, row));
  };
  for await (const page of store.pages({ start: space.key(fromDay), end: space.range().end })) {
    for (const { key, value } of page) if (tx?.pending(key) === undefined) add(key, value);
  }
  for (const { key, value } of tx?.written ?? []) if (value !== null && space.has(key)) add(key, value);
  return Array.from(sums, ([name, usage]) => ({ name, ...usage }));
}
