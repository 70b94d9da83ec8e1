import { groupBy, isAcknowledged, isRefused, only } from "./calls.mjs";

const CLAIMS = ["claimed", "review_claimed", "taken_over"];

const reportsIn = (calls) => only(calls, "task.update", "task.audit");
const claimsByTask = (calls) =>
  groupBy(only(calls, "task.claim").filter(isAcknowledged), ({ output }) => output.task_id);
const timelinesOf = (tasks) => new Map(tasks.map(({ task, timeline }) => [task.task_id, timeline]));

/** Works on a report, and on the event that it became. */
const tokenOf = ({ message, audit, findings = audit?.findings }) => findings?.[0]?.description ?? message;
const placeOf = ({ input }, timeline = []) => timeline.findIndex((event) => tokenOf(event) === tokenOf(input));

export const taskRules = {
  *"no task is lost or stranded"({ calls, tasks }) {
    const timelines = timelinesOf(tasks);
    for (const { input } of only(calls, "task.assign").filter(isAcknowledged)) {
      if (!timelines.has(input.task_id)) yield `Task ${input.task_id} was assigned, and is not listed.`;
    }
    // A schedule is ended by cancelling its open run.
    const hasEnded = ({ state, repeat }) => state === "completed" || (repeat && state === "cancelled");
    for (const { task, why } of tasks) if (!hasEnded(task)) yield `Task ${task.task_id}: ${why}`;
  },

  *"no task is finished twice"({ calls, tasks }) {
    const reports = groupBy(reportsIn(calls).filter(isAcknowledged), ({ input }) => input.task_id);
    for (const { task, timeline } of tasks) {
      const finishes = ({ input, output }) => (task.review_by ? output.state : input.status) === "completed";
      const told = (reports.get(task.task_id) ?? []).filter(finishes).length;
      const recorded = timeline.filter(({ event }) => event === "completed").length;
      if (told > 1 || recorded > 1) yield `Task ${task.task_id}: ${told} were told so, and ${recorded} are recorded.`;
    }
  },

  *"each attempt has one holder"({ calls, tasks }) {
    const timelines = timelinesOf(tasks);
    for (const [id, claims] of claimsByTask(calls)) {
      const recorded = (timelines.get(id) ?? []).filter(({ event }) => CLAIMS.includes(event));
      const unmatched = new Set(recorded.map(({ attempt }) => attempt));
      for (const { output } of claims) {
        if (!unmatched.delete(output.attempt)) yield `Attempt ${output.attempt} on ${id} was given twice, or not kept.`;
      }
    }
  },

  *"no stale report is accepted"({ calls, tasks }) {
    const [claims, timelines] = [claimsByTask(calls), timelinesOf(tasks)];
    for (const report of reportsIn(calls)) {
      const { task_id, attempt } = report.input;
      const timeline = timelines.get(task_id) ?? [];
      const before = timeline.slice(0, Math.max(0, placeOf(report, timeline)));
      const landedLate = before.some((event) => event.attempt > attempt);
      const wasReplaced = claims.get(task_id).some(({ output, end }) => output.attempt > attempt && end < report.start);
      if (landedLate || (wasReplaced && isAcknowledged(report))) {
        yield `${report.id} reported on attempt ${attempt} of ${task_id} after a later claim.`;
      }
    }
  },

  *"a report is kept if acknowledged, and refused only if replaced"({ calls, tasks }) {
    const timelines = timelinesOf(tasks);
    for (const report of reportsIn(calls)) {
      const timeline = timelines.get(report.input.task_id) ?? [];
      const isKept = placeOf(report, timeline) >= 0;
      if (isAcknowledged(report) && !isKept) yield `${report.id} was acknowledged, and is not on the timeline.`;
      if (!isRefused(report)) continue;
      if (isKept) yield `${report.id} was refused, and is on the timeline.`;
      const isReplaced = /superseded/.test(report.message) && timeline.at(-1)?.attempt > report.input.attempt;
      if (!isReplaced) yield `${report.id} was refused for no reason: ${report.message}`;
    }
  },

  *"no task starts before its dependencies"({ log }) {
    const completed = new Set();
    for (const { value: task, revision } of log.filter(({ kind }) => kind === "task")) {
      const isEarly = task.holder && !task.dependencies.every((id) => completed.has(id));
      if (isEarly) yield `Task ${task.task_id} is held at revision ${revision}.`;
      if (task.state === "completed") completed.add(task.task_id);
    }
  },
};
