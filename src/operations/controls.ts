// The operator's controls on the whole fleet.
import { invalid } from "../errors.js";
import { BudgetView, readBudgets } from "../fleet/controls/budgets.js";
import { pause, resume } from "../fleet/controls/stops.js";
import { addUsage, dayOf, NO_USAGE, sumUsage } from "../fleet/controls/usage.js";
import { clearNotice, raiseNotice } from "../fleet/notices/standing-notices.js";
import { tick } from "../fleet/notices/tick.js";
import { Usage } from "../fleet/tasks/task-event.js";
import { mismatch } from "../schemas/issues.js";
import * as out from "../schemas/output.js";
import { secondsOf } from "../time/duration.js";
import { parseTime } from "../time/iso.js";
import { limit, name, noInput, operation, text } from "./operation.js";

const target = { type: "object", properties: { target: name("An agent or a role (default: all)") } } as const;
const Paused = out.object(
  { paused: out.noted(out.strings, "The pauses now in force; * is the whole fleet") },
  "Pauses",
);
const cause = { ...name("Names what it is about"), maxLength: 1000 } as const;

/** The UTC day of a date, a time, or a span back from now. */
function firstDay(since: string, now: number): string {
  if (/^\d{4}-\d\d-\d\d$/.test(since) && parseTime(since) !== undefined) return since;
  const seconds = secondsOf(since);
  const time = seconds === undefined ? parseTime(since) : Math.max(0, now - seconds * 1000);
  if (time !== undefined) return dayOf(time);
  throw invalid("The input is not valid", [
    mismatch(["since"], 'an ISO 8601 date or time, or a span such as "7d"', since),
  ]);
}

export const controlOperations = {
  pause: operation({
    summary: "Stop new claims by an agent, a role or the whole fleet. Held tasks finish.",
    access: "admin",
    positional: ["target"],
    input: target,
    output: Paused,
    run: (call, input) => pause(call, input.target),
  }),

  resume: operation({
    summary: "End the pause of an agent or a role, or every pause.",
    access: "admin",
    positional: ["target"],
    input: target,
    output: Paused,
    run: (call, input) => resume(call, input.target),
  }),

  usage: operation({
    summary: "Add up the tokens and cost that were reported, and say how today's budgets stand.",
    access: "read",
    input: {
      type: "object",
      properties: {
        by: { type: "string", enum: ["agent", "task", "day"], description: "What each row is (default agent)" },
        since: name("From the UTC day of this date or time, or this long ago, as in 7d"),
        limit: limit(100),
      },
    },
    output: out.object({
      by: out.literal("agent", "task", "day"),
      since: out.nullable(out.string),
      total: Usage,
      rows: out.noted(
        out.array(out.extend(Usage, { name: out.string }, "UsageRow")),
        "Days latest first, others largest first",
      ),
      more: out.boolean,
      budgets: out.array(BudgetView),
    }),
    async run({ engine }, { by = "agent", since: given, limit = 100 }) {
      const { now } = await engine.store.head();
      const since = given === undefined ? null : firstDay(given, now);
      const all = await sumUsage(engine.store, by, since ?? "");
      const rows =
        by === "day" ? all.toReversed() : all.toSorted((a, b) => b.cost_usd - a.cost_usd || b.tokens - a.tokens);
      const budgets = await readBudgets(engine, now);
      return {
        by,
        since,
        total: all.reduce(addUsage, NO_USAGE),
        rows: rows.slice(0, limit),
        more: rows.length > limit,
        budgets,
      };
    },
  }),

  tick: operation({
    summary: "Write what only the clock causes: due tasks, and notices to the operator. serve and up do it for you.",
    access: "agent",
    input: noInput,
    output: out.object({}),
    run: (call) => tick(call).then(() => ({})),
  }),

  "notice.raise": operation({
    summary: "Tell the operator of something once, until that cause is cleared.",
    access: "admin",
    positional: ["cause", "subject", "body"],
    input: {
      type: "object",
      required: ["cause", "subject"],
      properties: {
        cause,
        subject: name("One line"),
        body: text("What to do"),
        task_id: { ...name("The task that it is about"), maxLength: 16_384 },
      },
    },
    output: out.object({ raised: out.noted(out.boolean, "False if it stood already") }),
    async run(call, { cause, subject, body = "", task_id }) {
      return { raised: await raiseNotice(call, { name: `other/${cause}`, cause: "other", subject, body, task_id }) };
    },
  }),

  "notice.clear": operation({
    summary: "Say that the cause of a notice has ended, which acknowledges it.",
    access: "admin",
    positional: ["cause"],
    input: { type: "object", required: ["cause"], properties: { cause } },
    output: out.object({ cleared: out.noted(out.boolean, "False if none stood") }),
    run: async (call, { cause }) => ({ cleared: await clearNotice(call, `other/${cause}`) }),
  }),
};
