import * as out from "../../../schemas/output.js";
import { keyAfter } from "../../../storage/key-space.js";
import type { Store } from "../../../storage/store.js";
import { formatTime } from "../../../time/iso.js";
import { latestFirst, timeOfLatestFirst } from "../../sort-keys.js";
import { addresseesIn, indexKeys } from "../entries/task-index.js";

const outcomes = ["completed", "failed", "cancelled"] as const;
type Outcome = (typeof outcomes)[number];

export const Activity = out.object({
  now: out.time,
  step: out.noted(out.integer, "Seconds in each period"),
  periods: out.noted(out.array(out.object({ start: out.time, ...out.each(outcomes, out.integer) })), "Oldest first"),
  counted_from: out.noted(out.nullable(out.time), "If counting stopped early: tasks from before this are left out"),
});
export type Activity = out.Type<typeof Activity>;

const MOST_PERIODS = 60;
const MOST_COUNTED = 10_000;
const PAGE = 500;
const DAY = 86_400;
/** Seconds. Each is a length that people tell time by. */
const steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY];

const stepFor = (span: number) =>
  steps.find((step) => step * MOST_PERIODS >= span) ?? Math.ceil(span / MOST_PERIODS / DAY) * DAY;

/** How many tasks finished in each period of the last `span` seconds, which by default fits the tasks found. */
export async function finishedOverTime(store: Store, span: number | undefined, most = MOST_COUNTED): Promise<Activity> {
  const { now } = await store.head();
  const longest = span ?? MOST_PERIODS * DAY;
  const { finishes, stoppedAt } = await latestFinishes(store, now - longest * 1000, most);
  const oldest = finishes.reduce((time, finish) => Math.min(time, finish.time), now);
  // The period under way is not whole, so fitting the oldest task takes a little more than its age.
  const covered = span ?? Math.min(longest, Math.max(60, ((now - oldest) / 1000) * 1.05));
  const step = stepFor(covered);
  const count = Math.ceil(covered / step);
  const first = Math.floor(now / (step * 1000)) - count + 1;
  const periods = Array.from({ length: count }, (_, at) => {
    return { start: formatTime((first + at) * step * 1000), completed: 0, failed: 0, cancelled: 0 };
  });
  for (const { outcome, time } of finishes) {
    const period = periods[Math.floor(time / (step * 1000)) - first];
    if (period) period[outcome]++;
  }
  return { now: formatTime(now), step, periods, counted_from: stoppedAt === undefined ? null : formatTime(stoppedAt) };
}

/** Reads back in time through every addressee's lanes together, so that stopping early leaves out only the oldest. */
async function latestFinishes(store: Store, since: number, most: number) {
  const lanes = outcomes.map(async (outcome) =>
    (await addresseesIn(store, outcome)).map((addressee) => {
      const { start } = indexKeys.range(outcome, addressee);
      return { outcome, start, end: start + latestFirst(since - 1), reached: Number.POSITIVE_INFINITY };
    }),
  );
  const unread = (await Promise.all(lanes)).flat();
  const finishes: { outcome: Outcome; time: number }[] = [];
  const limit = Math.max(1, Math.min(PAGE, Math.floor(most / unread.length)));
  for (let lane = unread.pop(); lane; lane = unread.pop()) {
    const { reached } = lane;
    if (finishes.length >= most && Number.isFinite(reached)) {
      return { finishes: finishes.filter(({ time }) => time >= reached), stoppedAt: reached };
    }
    const { entries, more } = await store.scan({ start: lane.start, end: lane.end, limit });
    for (const { key } of entries) {
      lane.start = keyAfter(key);
      lane.reached = timeOfLatestFirst(indexKeys.partsOf(key)[2] as string);
      finishes.push({ outcome: lane.outcome, time: lane.reached });
    }
    if (more) unread.splice(unread.findLastIndex((other) => other.reached <= lane.reached) + 1, 0, lane);
  }
  return { finishes, stoppedAt: undefined };
}
