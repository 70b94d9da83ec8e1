// Cancelling or retrying many tasks at once.
import { MemorySyncError } from "../../../errors.js";
import { limits } from "../../../limits.js";
import { authorOf, type Call } from "../../../memory/calls/call.js";
import { transact } from "../../../memory/calls/transact.js";
import { Transaction } from "../../../memory/calls/transaction.js";
import * as out from "../../../schemas/output.js";
import { loadTasks } from "../entries/task-entries.js";
import type { TaskState } from "../task.js";
import { findTasks, matches, type TaskFilter } from "../views/list-tasks.js";
import { changeTask } from "./change-task.js";
import type { Management } from "./manage-task.js";

export const bulkFields = {
  count: out.noted(out.integer, "How many tasks were changed, or in a dry run would be"),
  task_ids: out.noted(out.strings, "The first 10,000 of them"),
  skipped: out.array(out.object({ task_id: out.string, reason: out.string }, "SkippedTask")),
  dry_run: out.boolean,
};
type Outcome = { [Field in keyof typeof bulkFields]: out.Type<(typeof bulkFields)[Field]> };

const BATCH = 100;

export type Selection = { task_ids: string[] } | { filter: TaskFilter; states: readonly TaskState[] };

async function select(call: Call, { filter, states }: Exclude<Selection, { task_ids: string[] }>): Promise<string[]> {
  const ids = new Set<string>();
  for await (const found of findTasks(call, filter, states, limits.pageRows)) for (const { id } of found) ids.add(id);
  return [...ids];
}

/** In commits of a hundred tasks. One that its state or the caller's access refuses is skipped, and named. */
export async function manageMany(
  call: Call,
  selection: Selection,
  change: Management,
  dry_run: boolean,
): Promise<Outcome> {
  const ids = "filter" in selection ? await select(call, selection) : [...new Set(selection.task_ids)];
  const outcome: Outcome = { count: 0, task_ids: [], skipped: [], dry_run };
  const agent = authorOf(call);

  async function changeBatch(tx: Transaction, batch: string[]) {
    const done: Pick<Outcome, "task_ids" | "skipped"> = { task_ids: [], skipped: [] };
    const first = await loadTasks(tx, batch);
    for (const [at, id] of batch.entries()) {
      const found = first[at];
      if (
        "filter" in selection &&
        !(found && selection.states.includes(found.state) && matches(found, selection.filter, tx.now))
      )
        continue;
      try {
        // A subtask may just have gone with its parent.
        await changeTask(call, tx, { id, agent }, (task, actor) =>
          task.state === "cancelled" && found?.state !== "cancelled" ? task : change(task, actor, tx),
        );
        done.task_ids.push(id);
      } catch (error) {
        if (!(error instanceof MemorySyncError) || !["conflict", "forbidden", "not_found"].includes(error.code))
          throw error;
        done.skipped.push({ task_id: id, reason: error.message });
      }
    }
    return done;
  }

  for (let at = 0; at < ids.length; at += BATCH) {
    call.signal?.throwIfAborted();
    const batch = ids.slice(at, at + BATCH);
    // Each commit has a receipt of its own, so that a retry after a lost reply counts what the first did.
    const requestId = "task_ids" in selection && call.requestId !== undefined ? `${call.requestId} ${at}` : undefined;
    const { task_ids, skipped } = dry_run
      ? await changeBatch(new Transaction(call.engine.store, agent), batch)
      : (await transact({ ...call, requestId }, (tx) => changeBatch(tx, batch))).result;
    outcome.count += task_ids.length;
    if (outcome.task_ids.length < limits.pageRows) outcome.task_ids.push(...task_ids);
    if (outcome.skipped.length < limits.pageRows) outcome.skipped.push(...skipped);
  }
  return outcome;
}
