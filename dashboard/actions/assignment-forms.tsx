// The forms that make or change a task's assignment.
import { Plus } from "lucide-preact";
import { hasCode, type Issue, invalid } from "../../src/errors.js";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { nearest } from "../../src/schemas/nearest.js";
import { act } from "../api/act.js";
import { call } from "../api/request.js";
import { mayWrite } from "../api/session.js";
import { nameOf } from "../parts/agent-text.js";
import { labelOf } from "../parts/wording.js";
import { taskHref } from "../shell/route.js";
import { type AssignmentField, assignmentFields, readField, writeField } from "./assignment-fields.js";
import type { Form, Typed } from "./draft.js";
import { listOf } from "./field.js";
import { FormButton } from "./form.js";
import { taskIds } from "./suggestions.js";

const allowMissing = {
  name: "allow_missing",
  label: "Wait for tasks that do not exist yet",
  type: "checkbox",
  waives: "dependencies",
} as const;

async function exists(task_id: string): Promise<boolean> {
  try {
    await call("task.show", { task_id }, null);
    return true;
  } catch (error) {
    if (hasCode(error, "not_found")) return false;
    throw error;
  }
}

/** The store lets a task wait for one that is assigned later. From a person, that is far more often a typo. */
async function refuseUnknownDependencies({ dependencies, allow_missing }: Typed, known: string[] = []): Promise<void> {
  if (allow_missing) return;
  const issues: Issue[] = [];
  for (const id of listOf(dependencies) ?? []) {
    if (known.includes(id) || (await exists(id))) continue;
    const suggestion = nearest(
      id,
      (await taskIds(null)).map(({ value }) => value),
    );
    issues.push({
      path: "dependencies",
      message: `There is no task ${JSON.stringify(id)}.`,
      ...(suggestion && { suggestion }),
    });
  }
  if (issues.length > 0) throw invalid("A dependency is unknown", issues);
}

const { title, description, assigned_to, priority, review_by, deadline, dependencies } = assignmentFields;
const { context_keys, parent, max_attempts, timeout, not_before, repeat, timezone } = assignmentFields;
const basics: AssignmentField[] = [
  title,
  description,
  assigned_to,
  priority,
  review_by,
  deadline,
  dependencies,
  allowMissing,
];
const extras = [context_keys, parent, max_attempts, timeout].map((field) => ({ ...field, isExtra: true }));
const schedule = [not_before, repeat, timezone];

export function assignForm(givenId?: string): Form {
  const fields = [...basics, ...extras, ...schedule.map((field) => ({ ...field, isExtra: true }))];
  const task_id = { name: "task_id", label: "Task id", placeholder: "Made for you if left blank", initial: givenId };
  return {
    name: `assign ${givenId}`,
    title: "Assign a task",
    verb: "Assign",
    fields: [...fields, task_id],
    async submit(typed, id) {
      await refuseUnknownDependencies(typed);
      const input = Object.fromEntries(
        fields.filter(isAssigned).map((field) => [field.name, readField(field, typed) ?? field.blank]),
      );
      const { task, warnings, existed } = await act("task.assign", { ...input, task_id: typed.task_id ?? id } as never);
      const news = existed
        ? `${nameOf(task)} was already assigned, and is ${labelOf(task.state).toLowerCase()}. Nothing was changed.`
        : `Assigned ${nameOf(task)} to ${task.assigned_to}.`;
      const tone = existed || warnings.length > 0 ? "amber" : undefined;
      return { text: [news, ...warnings].join(" "), href: taskHref(task.task_id), tone };
    },
  };
}

export function AssignButton() {
  if (!mayWrite()) return null;
  return (
    <FormButton form={assignForm} icon={Plus} isPrimary>
      Assign task
    </FormButton>
  );
}

const isAssigned = ({ name }: AssignmentField) => name !== allowMissing.name;

/** Sends only what was changed, so that it undoes nobody else's edit. */
function changeForm(task: TaskView, verb: string, done: string, shown: AssignmentField[]): Form {
  const fields = shown.map((field) => ({ ...field, initial: writeField(field, task) }));
  return {
    name: `${verb} ${task.task_id}`,
    title: `${verb} ${nameOf(task)}`,
    verb: verb === "Edit" ? "Save" : verb,
    fields,
    async submit(typed) {
      const differs = (name: string) =>
        fields.some((each) => each.name === name && (typed[name] ?? "") !== each.initial.trim());
      // A new cron expression takes its zone along, or the server would read it in its own.
      const goesAlong = (name: string) => name === "timezone" && typed.repeat !== undefined && differs("repeat");
      const changed = fields.filter((field) => isAssigned(field) && (differs(field.name) || goesAlong(field.name)));
      if (changed.length === 0) return { text: `Nothing in ${nameOf(task)} was changed.` };
      if (differs("dependencies")) await refuseUnknownDependencies(typed, task.dependencies);
      const changes = Object.fromEntries(
        changed.map((field) => [field.name, readField(field, typed) ?? field.blank ?? null]),
      );
      const edited = await act("task.edit", { ...changes, task_id: task.task_id });
      return {
        text: [`${done} ${nameOf(edited.task)}.`, ...edited.warnings].join(" "),
        tone: edited.warnings.length > 0 ? "amber" : undefined,
      };
    },
  };
}

export const editForm = (task: TaskView): Form => changeForm(task, "Edit", "Saved", [...basics, ...extras]);

export const scheduleForm = (task: TaskView): Form => changeForm(task, "Schedule", "Scheduled", schedule);

export const reassignForm = (task: TaskView): Form => ({
  ...changeForm(task, "Reassign", "Reassigned", [{ ...assigned_to, isHalf: false }]),
  intro: task.state !== "in_review" && task.holder && (
    <p class="muted">A new assignee ends the attempt of {task.holder}.</p>
  ),
});
