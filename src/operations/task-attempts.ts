// The operations of a task's holder that are no record.
import { spentBudget } from "../fleet/controls/budgets.js";
import { reserve } from "../fleet/controls/reservations.js";
import { recordUsage } from "../fleet/controls/usage.js";
import { changeTask } from "../fleet/tasks/changes/change-task.js";
import { bounceTask, manage, releaseTask, renewTask } from "../fleet/tasks/changes/manage-task.js";
import { commitReport } from "../fleet/tasks/changes/report.js";
import { Claim } from "../fleet/tasks/claims/claim-task.js";
import { claimTask } from "../fleet/tasks/claims/wait-for-claim.js";
import { readTasks } from "../fleet/tasks/entries/task-entries.js";
import { hasTimedOut, standingOf } from "../fleet/tasks/rules/attempts.js";
import { refuse } from "../fleet/tasks/rules/refusals.js";
import { submitDeferred } from "../fleet/tasks/rules/reports.js";
import { LANDING, losses } from "../fleet/tasks/task.js";
import { TaskView, taskFields, viewTask } from "../fleet/tasks/task-view.js";
import { agentOf, authorOf, type Call } from "../memory/calls/call.js";
import * as out from "../schemas/output.js";
import { usageSchema } from "../schemas/records.js";
import { duration, flag, integer, name, operation, positiveDuration, text, wait } from "./operation.js";
import { claim_next, Reported } from "./task-records.js";

export const task_id = name("The task");
export const reason = text("Why, for the timeline");
export const Managed = out.object({ task: TaskView }, "ChangedTask");

const attempt = integer("The number that the claim returned", 1);
const ofAttempt = { type: "object", required: ["task_id", "attempt"], properties: { task_id, attempt } } as const;
const gitName = { type: "string", minLength: 1, maxLength: 1000 } as const;

async function isOverBudget(call: Call): Promise<boolean> {
  const { engine } = call;
  if (!engine.settings.budget || authorOf(call) === LANDING) return false;
  const [names, { now }] = await Promise.all([engine.roster.namesOf(authorOf(call)), engine.store.head()]);
  return (await spentBudget(engine, names, now)) !== undefined;
}

export const taskAttemptOperations = {
  "task.claim": operation({
    summary: "Claim the next task or review, under a lease, with its context.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      properties: {
        task_id: name("This task and no other"),
        lease: positiveDuration("Seconds that it is held after each report (default 1800)"),
        wait,
        defer_submit: flag("Keep a report of completed back until task.submit"),
      },
    },
    output: Claim,
    run: claimTask,
  }),

  "task.attempt": operation({
    summary: "Say whether an attempt is still yours, and whether to stop work on it.",
    access: "read",
    positional: ["task_id"],
    input: ofAttempt,
    output: out.object({
      standing: out.literal("held", "blocked", "reported", "lost"),
      reason: out.noted(out.nullable(out.literal(...losses, "removed")), "How it was lost"),
      stop: out.nullable(out.literal("timeout", "budget")),
      timeout_at: taskFields.timeout_at,
      task: out.nullable(TaskView),
    }),
    async run(call, { task_id, attempt }) {
      const {
        tasks: [stored],
        now,
      } = await readTasks(call.engine.store, [task_id]);
      const standing = standingOf(stored, agentOf(call), attempt);
      const task = stored ? viewTask(stored, now) : null;
      const isHeld = stored !== undefined && standing.standing === "held";
      const stop =
        isHeld && hasTimedOut(stored, now)
          ? ("timeout" as const)
          : isHeld && (await isOverBudget(call))
            ? ("budget" as const)
            : null;
      return { reason: null, ...standing, stop, timeout_at: (isHeld && task?.timeout_at) || null, task };
    },
  }),

  "task.renew": operation({
    summary: "Renew the lease on a task that you hold, and change nothing else. A blocked task stays blocked.",
    access: "agent",
    positional: ["task_id"],
    input: ofAttempt,
    output: Managed,
    run: renewTask,
  }),

  "task.release": operation({
    summary: "Hand back a held or blocked task, as its holder or its assigner.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id"],
      properties: {
        task_id,
        attempt,
        reason,
        spend_attempt: flag("Count it against max_attempts, as a lapse would be"),
        retry_after: duration("Seconds before it can be claimed again"),
      },
    },
    output: Managed,
    run: releaseTask,
  }),

  "task.spend": operation({
    summary: "Add to the tokens and cost of an attempt, also after it has ended.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id", "attempt", "usage"],
      properties: { task_id, attempt, usage: { ...usageSchema, additionalProperties: false } },
    },
    output: out.object({ stop: out.nullable(out.literal("budget")) }),
    async run(call, { task_id, attempt, usage }) {
      await manage(call, task_id, (task, actor, tx) => {
        if (attempt > task.attempt) throw refuse(task, `has had no attempt ${attempt}.`);
        return recordUsage(tx, task, actor.agent, usage);
      });
      return { stop: (await isOverBudget(call)) ? ("budget" as const) : null };
    },
  }),

  "task.reserve": operation({
    summary: "Set aside a part of today's usdPerDay for an attempt, for two minutes. Workers do it for their hosts.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id", "attempt"],
      properties: {
        task_id,
        attempt,
        keep: { type: "number", minimum: 0, description: "Renew it with this many dollars; 0 gives it back" },
      },
    },
    output: out.object({ usd: out.noted(out.nullable(out.number), "Null if no usdPerDay binds the agent") }),
    run: async (call, input) => ({ usd: await reserve(call, input) }),
  }),

  "task.submit": operation({
    summary:
      "Submit a task that was claimed with defer_submit and reported completed. A branch adds the stage landing.",
    access: "agent",
    positional: ["task_id"],
    input: {
      ...ofAttempt,
      properties: {
        ...ofAttempt.properties,
        branch: {
          type: "object",
          required: ["name", "commit"],
          properties: { name: gitName, commit: gitName },
          additionalProperties: false,
          description: "The branch that holds the work, and its commit",
        },
        claim_next,
      },
    },
    output: Reported,
    run(call, { task_id: id, attempt, branch, claim_next: claimNext }) {
      const agent = agentOf(call);
      return commitReport(call, { agent, claimNext }, async (tx) => {
        const task = await changeTask(call, tx, { id, agent, may: "finish" }, (held, actor) =>
          submitDeferred(held, actor, attempt, branch),
        );
        return { task, warnings: [] };
      });
    },
  }),

  "task.bounce": operation({
    summary: "As landing: send a task back to its builder with a merge conflict, at no cost in attempts.",
    access: "agent",
    positional: ["task_id"],
    input: {
      type: "object",
      required: ["task_id", "attempt", "message"],
      properties: { task_id, attempt, message: name("What conflicts") },
    },
    output: Managed,
    run: bounceTask,
  }),
};
