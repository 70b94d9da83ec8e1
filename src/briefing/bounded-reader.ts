import { parseTask, taskKey } from "../fleet/tasks/entries/task-entries.js";
import type { Task } from "../fleet/tasks/task.js";
import { limits } from "../limits.js";
import type { Store } from "../storage/store.js";

/** The reads of one briefing, which stop once they have loaded about a page of values. */
export class BoundedReader {
  private room: number = limits.pageBytes;

  constructor(readonly store: Store) {}

  /** The values of the first keys, as many as there is room for. An absent key's is undefined. */
  async values(keys: string[]): Promise<(string | undefined)[]> {
    if (keys.length === 0 || this.room <= 0) return [];
    const values = (await this.store.getPage(keys)).entries.map((entry) => entry?.value);
    for (const value of values) this.room -= value?.length ?? 0;
    return values;
  }

  async tasks(ids: string[]): Promise<{ tasks: Task[]; more: boolean }> {
    const values = await this.values(ids.map(taskKey));
    return { tasks: values.flatMap((value) => parseTask(value) ?? []), more: values.length < ids.length };
  }
}
