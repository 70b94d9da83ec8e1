import { RotateCcw } from "lucide-preact";
import { useState } from "preact/hooks";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import type { OutputOf } from "../../src/operations/table.js";
import { ActionButton } from "../actions/action-button.js";
import type { Form } from "../actions/draft.js";
import { FormButton } from "../actions/form.js";
import { reason } from "../actions/task-forms.js";
import type { Outcome } from "../actions/toast.js";
import { act } from "../api/act.js";
import { List, nameOf, oneLine } from "../parts/agent-text.js";
import { counted, formatCount } from "../parts/wording.js";

interface Selection {
  /** Only those on screen, so that nothing unseen is ever changed. */
  tasks: TaskView[];
  set(tasks: TaskView[], isSelected: boolean): void;
}

export function useSelection(shown: TaskView[]): Selection {
  const [ids, setIds] = useState<string[]>([]);
  return {
    tasks: shown.filter(({ task_id }) => ids.includes(task_id)),
    set(tasks, isSelected) {
      const changed = tasks.map(({ task_id }) => task_id);
      setIds((old) => [...old.filter((id) => !changed.includes(id)), ...(isSelected ? changed : [])]);
    },
  };
}

function outcomeOf(done: string, { count, skipped }: OutputOf<"task.retry">): Outcome {
  const text = `${done} ${counted(count, "task")}.`;
  const [first, second] = skipped;
  if (!first) return { text };
  const left = second ? `${formatCount(skipped.length)} were left as they were. The first:` : "1 was left as it was:";
  return { text: `${text} ${left} ${oneLine(first.reason)}`, tone: "amber" };
}

export function SelectionBar({ selection: { tasks, set } }: { selection: Selection }) {
  if (tasks.length === 0) return null;
  const task_ids = tasks.map(({ task_id }) => task_id);
  const finish = (done: string) => (result: OutputOf<"task.retry">) => {
    set(tasks, false);
    return outcomeOf(done, result);
  };
  const cancelForm = (): Form => ({
    name: "cancel many",
    title: `Cancel ${counted(tasks.length, "task")}?`,
    verb: `Cancel ${counted(tasks.length, "task")}`,
    intro: (
      <>
        <p class="muted">Their open subtasks are cancelled too. Tasks that depend on them keep waiting.</p>
        <List class="bullets" items={tasks}>
          {nameOf}
        </List>
      </>
    ),
    fields: [reason],
    submit: (typed) => act("task.cancel", { ...typed, task_ids }).then(finish("Cancelled")),
  });
  return (
    <section class="selection row" aria-label="Selected tasks">
      <strong>{formatCount(tasks.length)} selected</strong>
      <ActionButton run={() => act("task.retry", { task_ids }).then(finish("Reopened"))} icon={RotateCcw}>
        Retry
      </ActionButton>
      <FormButton form={cancelForm}>Cancel…</FormButton>
    </section>
  );
}
