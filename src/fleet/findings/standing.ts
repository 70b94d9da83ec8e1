import { parseJson } from "../../json/parse.js";
import type { Store } from "../../storage/store.js";
import { type Statement, type StatementEntry, statementKey } from "./finding.js";

/** For findings taken from tasks' timelines, which never change: leaves out the retired ones, and copies. */
export async function standing<Item>(
  store: Store,
  items: readonly Item[],
  findingOf: (item: Item) => Statement,
): Promise<Item[]> {
  if (items.length === 0) return [];
  const firsts = new Map<string, Item>();
  for (const item of items) {
    const key = statementKey(findingOf(item));
    if (!firsts.has(key)) firsts.set(key, item);
  }
  const { entries } = await store.get([...firsts.keys()]);
  return [...firsts.values()].filter((_, at) => !parseJson<StatementEntry>(entries[at]?.value ?? "{}").retired);
}
