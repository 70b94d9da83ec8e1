import { RotateCcw } from "lucide-preact";
import { useState } from "preact/hooks";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import type { TaskFilter } from "../../src/fleet/tasks/views/list-tasks.js";
import { ActionButton } from "../actions/action-button.js";
import { FormButton } from "../actions/form.js";
import { useLoad } from "../api/use-query.js";
import { nameOf } from "../parts/agent-text.js";
import { Button } from "../parts/button.js";
import { formatCount, labelOf } from "../parts/wording.js";
import { cancelManyForm, type Reach, reachOf, retryMany } from "./change-many.js";

interface Selection {
  /** Only those on screen. */
  tasks: TaskView[];
  /** It also covers the other pages, which is only ever by the reader's own choice. */
  isWhole: boolean;
  set(tasks: TaskView[], isSelected: boolean): void;
  widen(): void;
}

export function useSelection(shown: TaskView[]): Selection {
  const [ids, setIds] = useState<string[] | "whole">([]);
  const tasks = ids === "whole" ? shown : shown.filter(({ task_id }) => ids.includes(task_id));
  return {
    tasks,
    isWhole: ids === "whole",
    set(changed, isSelected) {
      const others = tasks.filter((task) => !changed.includes(task));
      setIds([...others, ...(isSelected ? changed : [])].map(({ task_id }) => task_id));
    },
    widen: () => setIds("whole"),
  };
}

/** The server says which tasks each action would reach. */
function useReach(selector: TaskFilter | { task_ids: string[] }) {
  const load = async (signal: AbortSignal) => {
    const [retry, cancel] = await Promise.all([
      reachOf("task.retry", selector, signal),
      reachOf("task.cancel", selector, signal),
    ]);
    return { retry, cancel };
  };
  // A filter may match very many, and a count that moved could not be checked before the click.
  return useLoad(JSON.stringify(selector), load, "task_ids" in selector ? ["task"] : []);
}

interface BarProps {
  selection: Selection;
  /** The list's, if it has more pages that could be selected too. */
  filter: TaskFilter | undefined;
}

export function SelectionBar({ selection, filter }: BarProps) {
  return (
    <section class="selection row wrapping" aria-label="Selected tasks">
      {selection.isWhole && filter ? (
        <AllThatMatch selection={selection} filter={filter} />
      ) : (
        <OnThisPage selection={selection} filter={filter} />
      )}
    </section>
  );
}

function OnThisPage({ selection, filter }: BarProps) {
  const { tasks, widen } = selection;
  const all = { task_ids: tasks.map(({ task_id }) => task_id), count: tasks.length };
  const { retry, cancel } = useReach({ task_ids: all.task_ids }).data ?? {};
  return (
    <>
      <strong class="whole">{formatCount(tasks.length)} selected</strong>
      {filter && <Button onClick={widen}>Select all that match</Button>}
      <Actions
        selection={selection}
        retry={retry?.count === 0 ? undefined : all}
        cancel={cancel?.count === 0 ? undefined : all}
        names={tasks.map(nameOf)}
      />
    </>
  );
}

function AllThatMatch({ selection, filter }: { selection: Selection; filter: TaskFilter }) {
  const { data, error } = useReach(filter);
  if (!data) return <span role="status">{error?.message ?? "Counting…"}</span>;
  const [retry, cancel] = [data.retry, data.cancel].map((reach) => (reach.count > 0 ? reach : undefined));
  const names = Object.entries(filter).flatMap(([name, value]) => (value ? `${labelOf(name)}: ${value}` : []));
  return (
    <>
      <strong class="whole">All that match are selected</strong>
      <Actions {...{ selection, retry, cancel, names }} />
    </>
  );
}

interface ActionsProps {
  selection: Selection;
  retry: Reach | undefined;
  cancel: Reach | undefined;
  names: string[];
}

function Actions({ selection: { tasks, isWhole, set }, retry, cancel, names }: ActionsProps) {
  const clear = () => set(tasks, false);
  const labelled = (verb: string, { task_ids }: Reach) => (isWhole ? `${verb} ${formatCount(task_ids.length)}` : verb);
  const reopen = async (reach: Reach) => {
    const outcome = await retryMany(reach);
    clear();
    return outcome;
  };
  return (
    <>
      {retry && (
        <ActionButton run={() => reopen(retry)} icon={RotateCcw}>
          {labelled("Retry", retry)}
        </ActionButton>
      )}
      {cancel && (
        <FormButton form={() => cancelManyForm(cancel, names, clear)}>{labelled("Cancel", cancel)}…</FormButton>
      )}
      {!retry && !cancel && <span class="muted">None that you can retry or cancel</span>}
    </>
  );
}
