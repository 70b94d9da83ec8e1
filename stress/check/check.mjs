// Holds what the actors were told against what the store kept. It imports nothing from the product.
//
// A run has the actors' `calls` and `watches`, and the store's `log`, `entries`, `tasks` and `inbox` at the end.
// A call that has an `output` was acknowledged. One that was cut off, or ended as "unavailable", may have
// happened or not. Any other error is a refusal, and must have changed nothing.
import { isCutOff, isRefused, only } from "./calls.mjs";
import { keyRules } from "./keys.mjs";
import { mailRules } from "./mail.mjs";
import { restoreRules } from "./restores.mjs";
import { controlRules } from "./task-controls.mjs";
import { taskRules } from "./tasks.mjs";

/** Each rule yields a sentence for every place where it is broken. */
const rules = {
  ...keyRules,
  ...taskRules,
  ...controlRules,
  ...mailRules,
  ...restoreRules,

  *"no change is missed or out of order"({ watches, log }) {
    for (const [at, change] of log.entries()) {
      if (change.revision <= log[at - 1]?.revision) yield `The log goes back at revision ${change.revision}.`;
    }
    for (const { id, after, saw } of watches) {
      const due = log.filter(({ revision }) => revision > after);
      const at = saw.findIndex(({ revision, key }, at) => revision !== due[at]?.revision || key !== due[at].key);
      if (at >= 0) yield `Watcher ${id} saw revision ${saw[at].revision} where ${due[at]?.revision} was due.`;
    }
  },

  *"every error has a cause"({ calls, outages, mishaps }) {
    yield* mishaps;
    const mayBeRefused = {
      conflict: ["write", "transact", "task.update", "task.audit"],
      not_found: ["read", "task.claim"],
    };
    for (const { id, op, input, start, end, error, message } of calls.filter(({ error }) => error)) {
      const isPlainWrite = op === "write" && input.if_revision === undefined;
      if (mayBeRefused[error]?.includes(op) && !isPlainWrite) continue;
      if (error === "unavailable" && outages.some((outage) => outage.start <= end && start <= outage.end)) continue;
      yield `${op} ${id} failed with ${error}: ${message}`;
    }
  },
};

export const check = (run) =>
  Object.entries(rules).flatMap(([rule, find]) => [...find(run)].map((detail) => ({ rule, detail })));

/** How much there was to check. */
export const tally = ({ calls, watches, log, tasks, restored }) => ({
  calls: calls.length,
  "calls cut off": calls.filter((call) => isCutOff(call) && call.op !== "watch").length,
  "calls failed by an outage": calls.filter(({ error }) => error === "unavailable").length,
  "changes stored": log.length,
  "changes seen by watchers": watches.reduce((sum, { saw }) => sum + saw.length, 0),
  reads: only(calls, "read").length,
  tasks: tasks.length,
  takeovers: tasks.flatMap(({ timeline }) => timeline.filter(({ event }) => event === "taken_over")).length,
  "stale reports refused": only(calls, "task.update", "task.audit").filter(isRefused).length,
  messages: only(calls, "mail.send").length,
  "delayed tasks": tasks.filter(({ task }) => task.not_before).length,
  "runs of a schedule": tasks.filter(({ task }) => task.repeat).length,
  "reviews in stages": tasks.filter(({ task }) => task.stages.length > 1).length,
  "pauses of claims": only(calls, "pause").length,
  notices: new Set(log.filter(({ kind, value }) => kind === "message" && value?.task_id).map(({ key }) => key)).size,
  restores: restored?.count ?? 0,
  "cursors expired by a restore": only(restored?.calls ?? [], "watch").filter(({ error }) => error === "not_found")
    .length,
});
