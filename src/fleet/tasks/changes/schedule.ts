// Repeating tasks. Loaded on first use, as the cron library is of no use to other calls.
import { Cron } from "croner";
import { messageOf } from "../../../errors.js";
import type { TaskAssignment } from "../../../schemas/records.js";
import { formatTime } from "../../../time/iso.js";
import { quoted, refuseField } from "../../refusal.js";
import type { Plan } from "../rules/revise.js";
import type { Run, Task } from "../task.js";

function zoneOf(timeZone: string | undefined): string {
  try {
    const resolved = new Intl.DateTimeFormat("en", timeZone ? { timeZone } : {}).resolvedOptions().timeZone;
    return timeZone ?? resolved;
  } catch {
    throw refuseField(
      "timezone",
      `${quoted(timeZone ?? "")} is not a time zone. Use a name such as Europe/Paris or UTC.`,
    );
  }
}

/** The first time after `time` that the expression names. Undefined if there is none. */
function cronAfter(expression: string, timezone: string, time: number): number | undefined {
  try {
    // The library would take a date here, as a single run.
    if (expression.includes(":")) throw new Error("it holds a colon");
    // A fixed time runs once on the day that the clocks change, however its hours are listed.
    return new Cron(expression, { timezone, fixedTimeRule: "no-wildcard" }).nextRun(new Date(time))?.getTime();
  } catch (error) {
    const problem = `${quoted(expression)} is not a cron expression (${messageOf(error).slice(0, 200)}).`;
    throw refuseField("repeat", `${problem} Give one such as "0 9 * * 1-5", or a number of seconds.`);
  }
}

/** The run that a new or edited schedule starts with: at `from` if it counts seconds, else at its first time. */
export function firstRun({ task_id, repeat, timezone }: TaskAssignment, from: number, current: Run | undefined): Run {
  const zone = zoneOf(timezone ?? current?.zone);
  const at = typeof repeat === "string" ? cronAfter(repeat, zone, from - 1) : from;
  if (at === undefined) throw refuseField("repeat", `${quoted(`${repeat}`)} names no time in the future.`);
  return { series: task_id, number: 1, ...current, zone, at };
}

/** When a later run is due under a new number of seconds, which count from the run before it. */
export function afterLastRun({ run, assignment, created }: Task, repeat: string | number): number | undefined {
  if (!run || run.number === 1 || typeof repeat === "string") return undefined;
  const last = typeof assignment.repeat === "number" ? run.at - assignment.repeat * 1000 : created;
  // An earlier edit or a not_before may have moved this run, but the last one was over when this was made.
  return Math.ceil(Math.min(last, created) + repeat * 1000);
}

/**
 * The run after one that has ended, unless the schedule names no later time. A run stands for every time up to its
 * start, and the next for all that passed while it ran.
 */
export function nextRun(ended: Task, run: Run, number: number, now: number): Plan | undefined {
  const { not_before: _, dependencies: __, deadline, ...kept } = ended.assignment;
  const since = Math.max(run.at, run.started ?? now);
  const every = Math.ceil(Number(kept.repeat) * 1000);
  const at =
    typeof kept.repeat === "string"
      ? cronAfter(kept.repeat, run.zone, since)
      : run.at + (Math.floor((since - run.at) / every) + 1) * every;
  if (at === undefined) return undefined;
  // Each run has as long as the first had.
  const due = ended.due === undefined ? undefined : at + (ended.due - run.at);
  return {
    assignment: {
      ...kept,
      task_id: `${run.series}@${number}`,
      ...(due !== undefined && { deadline: formatTime(due) }),
    },
    due,
    notBefore: at,
    run: { series: run.series, number, zone: run.zone, at },
    reviewers: ended.reviewers,
    soleReviewers: ended.soleReviewers,
  };
}
