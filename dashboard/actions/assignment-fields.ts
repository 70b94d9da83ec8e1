// Each field of an assignment as a person types it.
import { invalid } from "../../src/errors.js";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { OPERATOR } from "../../src/memory/calls/call.js";
import { secondsOf } from "../../src/time/duration.js";
import type { Typed } from "./draft.js";
import { type FieldSpec, listOf, numberOf } from "./field.js";
import { addressees, addresseesAnd, taskIds } from "./suggestions.js";

export interface AssignmentField extends FieldSpec {
  /** Text that it cannot read goes to the server as it is, to be refused in the server's words. */
  read?: (text: string) => unknown;
  /** What is sent for a blank. Without it the field is left out, and an edit removes it. */
  blank?: string;
}

const seconds = (text: string) => secondsOf(text) ?? text;

const specs = {
  title: { label: "Title" },
  description: { label: "Description", type: "lines", blank: "" },
  assigned_to: { label: "Assignee", placeholder: "An agent or role", suggest: addressees, isHalf: true },
  priority: { label: "Priority", choices: ["normal", "low", "high", "critical"], isHalf: true },
  review_by: {
    label: "Reviewers",
    type: "list",
    placeholder: "In order, with commas",
    suggest: addresseesAnd(OPERATOR),
    read: (text) => (text.includes(",") ? listOf(text) : text),
    isHalf: true,
  },
  deadline: { label: "Deadline", type: "datetime-local", isHalf: true },
  dependencies: { label: "Depends on", type: "list", placeholder: "Task ids, with commas", suggest: taskIds },
  context_keys: { label: "Context keys", type: "list", placeholder: "Keys, with commas", isHalf: true },
  parent: { label: "Subtask of", placeholder: "A task id", suggest: taskIds, isHalf: true },
  max_attempts: { label: "Most attempts", read: numberOf, isHalf: true },
  timeout: { label: "Time for an attempt", placeholder: "As in 45m", read: seconds, isHalf: true },
  not_before: { label: "Not before", type: "datetime-local" },
  repeat: { label: "Repeat", placeholder: "As in 6h, or 0 9 * * 1-5", read: seconds, isHalf: true },
  timezone: { label: "Time zone", placeholder: Intl.DateTimeFormat().resolvedOptions().timeZone, isHalf: true },
} satisfies Record<string, Omit<AssignmentField, "name">>;

export const assignmentFields = Object.fromEntries(
  Object.entries(specs).map(([name, spec]) => [name, { name, ...spec }]),
) as Record<keyof typeof specs, AssignmentField>;

/** Times are typed in this browser's zone, which the server cannot know. So is a cron expression that names none. */
export function readField({ name, type, read, placeholder }: AssignmentField, typed: Typed): unknown {
  const text = typed[name];
  if (text === undefined) return name === "timezone" && typed.repeat?.includes(" ") ? placeholder : undefined;
  if (read) return read(text);
  if (type === "list") return listOf(text);
  if (type !== "datetime-local") return text;
  const time = new Date(text);
  if (Number.isNaN(time.getTime())) throw invalid("Not a time", [{ path: name, message: `${name} is not a time.` }]);
  return time.toISOString();
}

export function writeField({ name, type }: AssignmentField, task: TaskView): string {
  const value = Object.hasOwn(specs, name) ? task[name] : null;
  if (value === null || value === undefined) return "";
  if (type !== "datetime-local") return [value].flat().join(", ");
  const time = new Date(String(value));
  if (Number.isNaN(time.getTime())) return "";
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}
