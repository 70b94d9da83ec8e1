// The forms that say something to a task, or take it from its holder.
import type { ComponentChildren } from "preact";
import type { BoardTask } from "../../src/fleet/board.js";
import { act } from "../api/act.js";
import { useQuery } from "../api/use-query.js";
import { nameOf, oneLine, Prose } from "../parts/agent-text.js";
import { Loaded } from "../parts/loaded.js";
import type { Form, Typed } from "./draft.js";
import type { FieldSpec } from "./field.js";

export type Subject = Pick<BoardTask, "task_id" | "title" | "state" | "holder" | "attempt">;

interface TaskForm {
  title: string;
  verb: string;
  /** What sending it will do, or what it answers. */
  effect: ComponentChildren;
  fields: FieldSpec[];
  /** Resolves to the start of the sentence that reports it, as in "Released". */
  run: (typed: Typed) => Promise<string>;
}

export function taskForm(task: Subject, { effect, run, ...form }: TaskForm): Form {
  return {
    ...form,
    name: `${form.verb} ${task.task_id}`,
    intro: (
      <div>
        <strong>{oneLine(task.title || task.task_id)}</strong>
        <div class="muted">{effect}</div>
      </div>
    ),
    submit: async (typed) => ({ text: `${await run(typed)} ${nameOf(task)}.` }),
  };
}

export const reason = { name: "reason", label: "Reason", placeholder: "Optional, for the timeline" };

export const releaseForm = (task: Subject): Form =>
  taskForm(task, {
    title: "Release this task?",
    verb: "Release task",
    effect: `It is taken from ${task.holder} and can be claimed again. This does not use up an attempt.`,
    fields: [reason],
    // With the attempt that was on screen, so that it is never taken from someone who has claimed it since.
    run: (typed) =>
      act("task.release", { ...typed, task_id: task.task_id, attempt: task.attempt }).then(() => "Released"),
  });

/** Cancelling a failed task is how it is dismissed. */
export function cancelForm(task: Subject): Form {
  const [verb, done] = task.state === "failed" ? ["Dismiss", "Dismissed"] : ["Cancel", "Cancelled"];
  return taskForm(task, {
    title: `${verb} this task?`,
    verb: `${verb} task`,
    effect: "It is cancelled, with any open subtasks. Tasks that depend on it keep waiting. A retry reopens it.",
    fields: [reason],
    run: (typed) => act("task.cancel", { ...typed, task_id: task.task_id }).then(() => done),
  });
}

/** All of it, where a listing has only its start. */
function Question({ id }: { id: string }) {
  const query = useQuery("task.show", { task_id: id }, []);
  return (
    <Loaded query={query}>{({ task }) => <Prose text={[task.message, ...task.blockers].join("\n").trim()} />}</Loaded>
  );
}

export const answerForm = (task: Subject): Form =>
  taskForm(task, {
    title: `Answer ${task.holder}`,
    verb: "Answer",
    effect: <Question id={task.task_id} />,
    fields: [{ name: "message", label: "Your answer", type: "lines" }],
    run: ({ message }) =>
      act("task.answer", { task_id: task.task_id, message: message as string }).then(() => "Answered"),
  });

export const noteForm = (task: Subject): Form =>
  taskForm(task, {
    title: "Add a note",
    verb: "Add note",
    effect: "Everyone who works on it from now on is shown the note.",
    fields: [{ name: "message", label: "Note", type: "lines" }],
    run: ({ message }) =>
      act("task.note", { task_id: task.task_id, message: message as string }).then(() => "Added a note to"),
  });
