// The rules for the six records that their precompiled checks do not hold.
import type { Issue } from "../errors.js";
import { parseTime } from "../time/iso.js";
import { issueAt, type Path, show } from "./issues.js";
import { isSlipFor } from "./nearest.js";
import { BROADCAST, type RecordName } from "./records.js";
import type { UnknownField } from "./unknown-fields.js";

/** Undefined for a known agent or role, else the rest of a sentence that starts with the field and the name. */
export type KnownAgent = (name: string) => string | undefined;

const addressees: Partial<Record<RecordName, string[]>> = {
  task_assignment: ["assigned_to", "review_by"],
  coordination_message: ["recipient"],
};

export function hasRealTimes(name: RecordName, data: Record<string, unknown>): boolean {
  const time = name === "task_assignment" ? data.deadline : data.timestamp;
  return typeof time !== "string" || parseTime(time) !== undefined;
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
    const agent = data[field];
    if (typeof agent !== "string" || agent === "" || (agent === BROADCAST && field === "recipient")) continue;
    const tail = knownAgent?.(agent);
    if (tail === undefined) continue;
    const issue = issueAt([...path, field], `${show(agent)} ${tail}`, {
      expected: "a known agent",
      received: show(agent),
    });
    const suggestion = /Did you mean "([^"]+)"\?/.exec(tail)?.[1];
    issues.push(suggestion === undefined ? issue : { ...issue, suggestion });
  }
  return issues;
}

/** Version 1.0 had no such fields, so its writers' own `attempts` or `reviewed_by` must stay acceptable. */
const addedSince = new Set(["review_by", "max_attempts", "attempt", "task_id"]);

/** The absent field that an unknown one is a slip for. Keeping `dependecies` would start a task too early. */
export function slipIn({ name, absent }: UnknownField, isBuiltInField: (name: string) => boolean): string | undefined {
  return absent().find((field) => isSlipFor(name, field) && !addedSince.has(field) && isBuiltInField(field));
}
