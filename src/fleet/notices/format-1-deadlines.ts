// Format 1 had no index of deadlines, so its tasks are found through their lanes until each is saved again.
import type { Call } from "../../memory/calls/call.js";
import { laneRows, overdueRows } from "../tasks/entries/lanes.js";
import { openByAssigner, taskCounts } from "../tasks/entries/task-index.js";

const MOST_ROWS = 10_000;

class Format1Tasks {
  /** None is ever made, so this lasts. */
  areGone = false;
}

/** The open tasks of format 1 that may be overdue. */
export async function maybeOverdueInFormat1({ engine }: Call, now: number): Promise<string[]> {
  const { store } = engine;
  const known = engine.service(Format1Tasks);
  if (known.areGone) return [];
  const { counters } = await store.read((backend) => backend.summary());
  const { waiting, ready, in_progress, blocked, in_review } = taskCounts(counters);
  // Only later tasks are counted by assigner.
  const later = openByAssigner(counters).reduce((sum, [, count]) => sum + count, 0);
  known.areGone = later >= waiting + ready + in_progress + blocked + in_review;
  if (known.areGone) return [];
  const held = (["in_progress", "blocked", "reviewing"] as const).map((lane) =>
    laneRows(store, lane, { limit: MOST_ROWS }),
  );
  const rows = (await Promise.all([overdueRows(store, now, MOST_ROWS), ...held])).flat();
  return rows.filter(({ assignedBy }) => assignedBy === undefined).map(({ id }) => id);
}
