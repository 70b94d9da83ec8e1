// Writes the notices that only the clock, or a look at many tasks, can bring about.
import { type Call, onTheSide } from "../../memory/calls/call.js";
import { transact } from "../../memory/calls/transact.js";
import { readBudgets } from "../controls/budgets.js";
import { dayOf } from "../controls/usage.js";
import { quoted } from "../refusal.js";
import { byTheClock, releaseDue, whenDue } from "../tasks/changes/due.js";
import { lapsedRows } from "../tasks/entries/lanes.js";
import { mapTasks } from "../tasks/entries/task-entries.js";
import { deadlineKeys } from "../tasks/entries/task-index.js";
import { dropIdleHoldUps, holdUps } from "../tasks/views/stuck.js";
import { maybeOverdueInFormat1 } from "./format-1-deadlines.js";
import type { Notice } from "./send-notice.js";
import { clearNotice, raiseNotice, readStandingNotices, type StandingNotice } from "./standing-notices.js";
import { withClockNotices } from "./task-notices.js";

const TICK_MS = 1000;
/** Causes of stuck work that the operator is told of at one time. The rest follow as those end. */
const MOST_STUCK = 100;

class LastTick {
  at = Number.NEGATIVE_INFINITY;
  /** The store's revision and day when the standing notices were last looked at. Nothing else can change them. */
  seen = "";
}

/** For claims, which may come thousands of times a second. `now` is the store's time. */
export async function tickSometimes(call: Call, now: number): Promise<void> {
  const last = call.engine.service(LastTick);
  if (Math.abs(now - last.at) < TICK_MS) return;
  last.at = now;
  await tick(call);
}

export async function tick(call: Call): Promise<void> {
  const { store } = call.engine;
  const { now } = await releaseDue(call);
  if (!store.exists) return;
  await whenDue(call, deadlineKeys, (task, _, tx) => withClockNotices(tx, task));
  const lapsed = (await lapsedRows(store, now, 10_000)).filter(({ told }) => !told);
  await byTheClock(call, [...lapsed.map(({ id }) => id), ...(await maybeOverdueInFormat1(call, now))], (task, _, tx) =>
    withClockNotices(tx, task),
  );

  const [last, head] = [call.engine.service(LastTick), await store.head()];
  const seen = `${head.id} ${head.revision} ${dayOf(now)}`;
  if (last.seen === seen) return;
  const standing = await readStandingNotices(store);
  const due = new Map([...(await stuckNotices(call)), ...(await budgetNotices(call, now))]);
  for (const notice of standing) {
    if (!due.delete(notice.name) && (await hasEnded(call, notice, now))) await clearNotice(call, notice.name);
  }
  for (const [name, notice] of due) await raiseNotice(call, { name, ...notice });
  last.seen = seen;
}

/** One for each cause, however many tasks wait behind it. */
async function stuckNotices(call: Call): Promise<[string, Notice][]> {
  const { store } = call.engine;
  const idle: string[] = [];
  const notices: [string, Notice][] = [];
  for await (const { id, waiting } of holdUps(store, 12)) {
    if (waiting.length === 0) {
      idle.push(id);
      continue;
    }
    const [state] = await mapTasks(store, [id], (task) => task?.state);
    const what = state === undefined ? "does not exist" : state === "failed" ? "failed" : "was cancelled";
    const [task_id = ""] = waiting;
    const subject = `Task ${task_id} is stuck: it waits for ${quoted(id)}, which ${what}`;
    const others =
      waiting.length > 1
        ? ` Also waiting: ${waiting.slice(1, 11).map(quoted).join(", ")}${waiting.length > 11 ? " and more" : ""}.`
        : "";
    const body = `${state ? "Retry" : "Assign"} ${quoted(id)}, or edit or cancel what depends on it.${others}`;
    if (notices.push([`stuck/${id}`, { cause: "stuck", subject, body, task_id }]) === MOST_STUCK) break;
  }
  if (idle.length > 0) await transact(onTheSide(call), (tx) => dropIdleHoldUps(tx, idle.slice(0, 1000)));
  return notices;
}

async function budgetNotices({ engine }: Call, now: number): Promise<[string, Notice][]> {
  const spent = (await readBudgets(engine, now)).filter((budget) => budget.spent);
  return spent.map(({ scope, tokens, cost_usd }) => {
    const subject = `${scope === "*" ? "The fleet" : scope} has spent today's budget`;
    const body = `It has used ${tokens} tokens and $${cost_usd.toFixed(2)}. Claims are paused until the UTC day ends, or the budget is raised.`;
    return [`budget/${dayOf(now)}/${scope}`, { cause: "budget", subject, body }];
  });
}

/** Of a notice that this tick found no cause for. */
async function hasEnded({ engine }: Call, { name, cause, lasts }: StandingNotice, now: number): Promise<boolean> {
  const { store, settings } = engine;
  if (cause === "stuck") return true;
  // A process that was started without the config knows of no budget, and must not take that for its end.
  if (cause === "budget") return settings.budget !== undefined || !name.startsWith(`budget/${dayOf(now)}/`);
  if (!lasts) return false;
  const count = lasts.key
    ? Number((await store.get([lasts.key])).entries[0]?.value ?? 0)
    : ((await store.read((backend) => backend.summary())).counters[lasts.counter ?? ""] ?? 0);
  // Not at the first free place, or a loop that is worked off one task at a time would be reported for each.
  return count <= lasts.above / 2;
}
