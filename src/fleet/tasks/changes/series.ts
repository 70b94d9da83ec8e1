// A schedule is known by the id of its first run, long after that run has ended.
import type { Transaction } from "../../../memory/calls/transaction.js";
import { keyPart } from "../../../storage/key-space.js";
import { quoted } from "../../refusal.js";
import { loadTasks } from "../entries/task-entries.js";
import { seriesKeys } from "../entries/task-index.js";
import { refuse, stepOn } from "../rules/refusals.js";
import { idOf, type Task } from "../task.js";

async function openRunOf(tx: Transaction, series: string): Promise<string | undefined> {
  const { entries } = await tx.store.scan({ ...seriesKeys.range(keyPart(series)), limit: 2 });
  // Two schedules can have had the same first id, if a cleanup freed it.
  if (entries.length !== 1) return undefined;
  let [run] = await loadTasks(tx, [JSON.parse(entries[0]?.value as string)]);
  // It may have ended since the scan.
  while (run?.run?.next !== undefined) [run] = await loadTasks(tx, [run.run.next]);
  return run && idOf(run);
}

/** The open run, if `id` is that of a schedule's first run which is cleaned up or `isOver`. Otherwise `id`. */
export async function runMeantBy(tx: Transaction, id: string, isOver: (first: Task) => boolean): Promise<string> {
  const [task] = await loadTasks(tx, [id]);
  const standsForSeries = !task || (task.run?.series === id && task.run.next !== undefined && isOver(task));
  return (standsForSeries ? await openRunOf(tx, id) : undefined) ?? id;
}

/** For a past run: where its schedule is now, in a sentence. */
export async function goesOn(tx: Transaction, { run }: Task): Promise<{ id: string; text: string } | undefined> {
  const id = run?.next === undefined ? undefined : await openRunOf(tx, run.series);
  return id === undefined ? undefined : { id, text: `Its schedule goes on as ${quoted(id)}.` };
}

export async function refusePastRun(tx: Transaction, task: Task, action: string): Promise<void> {
  if (task.run?.next === undefined) return;
  const open = await goesOn(tx, task);
  const why = `cannot be ${action}: it is a past run (${task.state}). ${open?.text ?? "Its schedule has ended."}`;
  throw refuse(task, why, { reason: task.state, ...(open && { next: [stepOn(open.id, "task.show")] }) });
}
