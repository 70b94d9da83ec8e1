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
import { useQuery } from "../api/use-query.js";
import { List, nameOf, oneLine } from "../parts/agent-text.js";
import { counted, formatCount } from "../parts/wording.js";

type Changed = OutputOf<"task.retry">;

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

function outcomeOf(done: string, { count, skipped }: Changed): Outcome {
  const text = `${done} ${counted(count, "task")}.`;
  const [first, second] = skipped;
  if (!first) return { text };
  const left = second ? `${formatCount(skipped.length)} were left as they were. The first:` : "1 was left as it was:";
  return { text: `${text} ${left} ${oneLine(first.reason)}`, tone: "amber" };
}

export function SelectionBar({ selection: { tasks, set } }: { selection: Selection }) {
  const task_ids = tasks.map(({ task_id }) => task_id);
  // The server says which of them each action would reach.
  const retriable = useQuery("task.retry", { task_ids, dry_run: true }, ["task"]).data;
  const cancellable = useQuery("task.cancel", { task_ids, dry_run: true }, ["task"]).data;
  const finish = (done: string) => (result: Changed) => {
    set(tasks, false);
    return outcomeOf(done, result);
  };
  const retry = () => act("task.retry", { task_ids }).then(finish("Reopened"));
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
      <strong class="whole">{formatCount(tasks.length)} selected</strong>
      {retriable?.count !== 0 && (
        <ActionButton run={retry} icon={RotateCcw}>
          Retry
        </ActionButton>
      )}
      {cancellable?.count !== 0 && <FormButton form={cancelForm}>Cancel…</FormButton>}
      {retriable?.count === 0 && cancellable?.count === 0 && (
        <span class="muted">None that you can retry or cancel</span>
      )}
    </section>
  );
}
