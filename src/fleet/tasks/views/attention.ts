import type { Store } from "../../../storage/store.js";
import { laneRows, lapsedRows, overdueRows } from "../entries/lanes.js";
import { mapTasks } from "../entries/task-entries.js";
import { type Problem, problemOf, problems } from "../task-view.js";
import { stuckIds } from "./stuck.js";

/** Held tasks are few beside those that are queued; past this many, the ones with the oldest leases are looked at. */
export const MOST_HELD = 500;

export interface Troubled {
  id: string;
  problem: Problem;
  rank: string;
}

/** Up to `limit` tasks of each kind that needs attention, or of one kind: by priority, and with failures last. */
export async function needingAttention(store: Store, limit: number, only?: Problem): Promise<Troubled[]> {
  const { now } = await store.head();
  const wants = (kind: Problem) => (only ?? kind) === kind;
  const [stuck, ...lanes] = await Promise.all([
    wants("stuck") ? stuckIds(store, limit) : [],
    wants("lapsed") ? lapsedRows(store, now, limit) : [],
    wants("overdue") ? overdueRows(store, now, limit) : [],
    ...(["blocked", "failed"] as const).filter(wants).map((lane) => laneRows(store, lane, { limit })),
    // A held task may be overdue.
    ...(["in_progress", "reviewing"] as const).map((lane) =>
      wants("overdue") ? laneRows(store, lane, { limit: MOST_HELD }) : [],
    ),
  ]);
  const isStuck = new Set(stuck);
  const ids = [...new Set([...stuck, ...lanes.flat().map(({ id }) => id)])];
  const found = await mapTasks(store, ids, (task, now, id) => {
    const problem = task && problemOf(task, now, isStuck.has(id));
    return problem && wants(problem) ? [{ id, problem, rank: task.rank }] : [];
  });
  // Failures keep the order of their lane, which is latest first.
  const orderOf = ({ problem, rank }: Troubled) =>
    problem === "failed" ? `~${rank[0]}` : `${rank[0]}${problems.indexOf(problem)}${rank}`;
  return found.flat().sort((a, b) => (orderOf(a) < orderOf(b) ? -1 : Number(orderOf(a) > orderOf(b))));
}
