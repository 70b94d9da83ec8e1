// The rules for the six records that their precompiled checks do not hold.
import type { Issue } from "../errors.js";
import { parseTime } from "../time/iso.js";
import { issueAt, type Path, show } from "./issues.js";
import { isSlipFor } from "./nearest.js";
import { BROADCAST, type RecordName } from "./records.js";
import type { UnknownField } from "./unknown-fields.js";

/** Undefined for a known agent or role. `text` ends a sentence that starts with the field and the name. */
export type KnownAgent = (name: string) => { text: string; suggestion: string | undefined } | undefined;

const addressees: Partial<Record<RecordName, string[]>> = {
  task_assignment: ["assigned_to", "review_by"],
  coordination_message: ["recipient"],
};

export function hasRealTimes(name: RecordName, data: Record<string, unknown>): boolean {
  const times = name === "task_assignment" ? [data.deadline, data.not_before] : [data.timestamp];
  return times.every((time) => typeof time !== "string" || parseTime(time) !== undefined);
}

export function brokenRules(
  name: RecordName,
  data: Record<string, unknown>,
  path: Path,
  knownAgent?: KnownAgent,
): Issue[] {
  const issues: Issue[] = [];
  if (
    name === "status_update" &&
    data.status === "completed" &&
    Array.isArray(data.blockers) &&
    data.blockers.length > 0
  ) {
    const tail = 'must be empty or left out when status is "completed". Remove them, or set status to "blocked".';
    issues.push(issueAt([...path, "blockers"], tail, { expected: "an empty array", received: show(data.blockers) }));
  }
  for (const field of (knownAgent && addressees[name]) ?? []) {
    const given = data[field];
    const agents: unknown[] = Array.isArray(given) ? given : [given];
    for (let at = 0; at < agents.length; at++) {
      const agent = agents[at];
      if (typeof agent !== "string" || agent === "" || (agent === BROADCAST && field === "recipient")) continue;
      const unknown = knownAgent?.(agent);
      if (!unknown) continue;
      const details = { expected: "a known agent", received: show(agent), suggestion: unknown.suggestion };
      issues.push(
        issueAt([...path, field, ...(Array.isArray(given) ? [at] : [])], `${show(agent)} ${unknown.text}`, details),
      );
    }
  }
  return issues;
}

/** Version 1.0 had no such fields, so its writers' own `attempts` or `reviewed_by` must stay acceptable. */
const addedSince = new Set([
  "review_by",
  "max_attempts",
  "attempt",
  "task_id",
  "repeat",
  "timezone",
  "timeout",
  "parent",
  "usage",
]);

/** The absent field that an unknown one is a slip for. Keeping `dependecies` would start a task too early. */
export function slipIn({ name, absent }: UnknownField, isBuiltInField: (name: string) => boolean): string | undefined {
  return absent().find((field) => isSlipFor(name, field) && !addedSince.has(field) && isBuiltInField(field));
}
