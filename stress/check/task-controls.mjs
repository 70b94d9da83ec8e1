// Delays, schedules, stages, pauses and notices. What was asked for comes from the calls, and what happened from the store.
import { groupBy, isAcknowledged, only } from "./calls.mjs";

const OPEN = ["waiting", "ready", "in_progress", "blocked", "in_review"];

const assignments = (calls) => new Map(only(calls, "task.assign").map(({ input }) => [input.task_id, input]));
const taskChanges = (log) => log.filter(({ kind }) => kind === "task");
const isRunOf = (series, id) => id === series || id.startsWith(`${series}@`);
const seriesIn = (calls) => [...assignments(calls).values()].filter(({ repeat }) => repeat);

/** Each change in the log that is a claim. */
function* claimsIn(log) {
  const attempts = new Map();
  for (const change of taskChanges(log)) {
    if (change.value.attempt > (attempts.get(change.key) ?? 0)) yield change;
    attempts.set(change.key, change.value.attempt);
  }
}

export const controlRules = {
  *"no task starts before its time"({ calls, log }) {
    const asked = assignments(calls);
    for (const { key, timestamp } of claimsIn(log)) {
      const { not_before } = asked.get(key) ?? {};
      if (Date.parse(timestamp) < Date.parse(not_before)) yield `${key} began at ${timestamp}, before ${not_before}.`;
    }
  },

  *"runs of a schedule never overlap"({ calls, log }) {
    for (const { task_id: series } of seriesIn(calls)) {
      const open = new Set();
      for (const { key, value, revision } of taskChanges(log).filter(({ key }) => isRunOf(series, key))) {
        if (OPEN.includes(value.state)) open.add(key);
        else open.delete(key);
        if (value.holder && open.size > 1) yield `Runs ${[...open].join(" and ")} are open at revision ${revision}.`;
      }
    }
  },

  *"each time of a schedule has one run at most"({ calls, log }) {
    for (const { task_id: series, repeat } of seriesIn(calls)) {
      const starts = [...claimsIn(log)].filter(({ key, value }) => isRunOf(series, key) && value.attempt === 1);
      // By the time at which each claim was decided. Its commit may fall into the next period.
      const began = Date.parse(starts[0]?.value.created_at);
      const periodOf = ({ value }) => Math.floor((Date.parse(value.updated_at) - began) / (1000 * repeat));
      for (const [period, runs] of groupBy(starts, periodOf)) {
        if (runs.length > 1) yield `Runs ${runs.map(({ key }) => key).join(" and ")} began in period ${period}.`;
      }
    }
  },

  *"no stage of a review is skipped"({ calls, tasks }) {
    const asked = assignments(calls);
    for (const { task, timeline } of tasks.filter(({ task }) => task.state === "completed")) {
      const stages = [asked.get(task.task_id)?.review_by ?? []].flat();
      const audits = timeline.filter(({ event }) => event === "audit");
      const passes = audits.slice(audits.findLastIndex(({ audit }) => audit.verdict === "fail") + 1);
      const passedBy = passes.map(({ agent }) => agent).join();
      if (passedBy !== stages.join()) yield `${task.task_id} needed [${stages}], and was passed by [${passedBy}].`;
    }
  },

  *"nothing is claimed during a pause"({ calls, log }) {
    const covers = (targets, agent) => targets.includes(agent) || targets.includes("*");
    const pauses = log.filter(({ kind }) => kind === "pauses");
    for (const { key, value, revision } of claimsIn(log)) {
      const targets = pauses.findLast((change) => change.revision < revision)?.value ?? [];
      if (covers(targets, value.holder)) yield `${key} was claimed at revision ${revision}, with ${targets} paused.`;
    }
    const claims = only(calls, "task.claim").filter(isAcknowledged);
    for (const pause of only(calls, "pause").filter(isAcknowledged)) {
      const until = only(calls, "resume").find(({ start }) => start >= pause.end)?.start ?? Infinity;
      const during = claims.filter(({ start, end }) => start > pause.end && end < until);
      const claim = during.find(({ output }) => covers([pause.input.target], output.holder));
      if (claim) yield `Claim ${claim.id} succeeded while ${pause.input.target} was paused.`;
    }
  },

  *"each notice is sent once"({ log }) {
    const [tasks, messages, told] = [new Map(), new Set(), new Map()];
    for (const { kind, key, value } of log) {
      if (kind === "task") tasks.set(key, value);
      if (kind !== "message" || !value?.task_id || messages.has(key)) continue;
      messages.add(key);
      // Each attempt may lapse.
      const attempt = value.cause === "lapse" ? ` on attempt ${tasks.get(value.task_id).attempt}` : "";
      const news = `${value.recipient} was told "${value.subject}"${attempt}`;
      if (told.has(news)) yield `${news} twice.`;
      told.set(news, value);
    }
    const completions = new Set([...told.values()].filter(({ cause }) => !cause).map(({ task_id }) => task_id));
    for (const { task_id, state } of tasks.values()) {
      if (state === "completed" && !completions.has(task_id)) yield `Nobody was told that ${task_id} is completed.`;
    }
  },
};
