// Retrying or cancelling many tasks in one go.
import type { InputOf, OutputOf } from "../../src/operations/table.js";
import type { Form } from "../actions/draft.js";
import { reason } from "../actions/task-forms.js";
import type { Outcome } from "../actions/toast.js";
import { act } from "../api/act.js";
import { call } from "../api/request.js";
import { List, oneLine } from "../parts/agent-text.js";
import { counted, formatCount } from "../parts/wording.js";

type Changed = OutputOf<"task.retry">;

/** The tasks that an action is sent for. They go by id, so that none is changed that was not counted. */
export type Reach = Pick<Changed, "count" | "task_ids">;

export const reachOf = (
  operation: "task.retry" | "task.cancel",
  selector: InputOf<"task.retry">,
  signal: AbortSignal | null,
): Promise<Reach> => call(operation, { ...selector, dry_run: true }, signal);

function outcomeOf(done: string, { count, skipped }: Changed, reach: Reach): Outcome {
  const [first, second] = skipped;
  const left = second ? `${formatCount(skipped.length)} were left as they were. The first:` : "1 was left as it was:";
  const beyond = reach.count - reach.task_ids.length;
  const shortfalls = [
    ...(first ? [`${left} ${oneLine(first.reason)}`] : []),
    ...(beyond > 0 ? [`Do it again for the other ${formatCount(beyond)}.`] : []),
  ];
  const text = [`${done} ${counted(count, "task")}.`, ...shortfalls].join(" ");
  return { text, tone: shortfalls.length > 0 ? "amber" : undefined };
}

export const retryMany = async (reach: Reach): Promise<Outcome> =>
  outcomeOf("Reopened", await act("task.retry", { task_ids: reach.task_ids }), reach);

/** `names` say which tasks these are. */
export function cancelManyForm(reach: Reach, names: string[], after?: () => void): Form {
  const { task_ids } = reach;
  const verb = `Cancel ${counted(task_ids.length, "task")}`;
  return {
    name: "cancel many",
    title: `${verb}?`,
    verb,
    intro: (
      <>
        <p class="muted">Their open subtasks are cancelled too. Tasks that depend on them keep waiting.</p>
        <List class="bullets" items={names}>
          {oneLine}
        </List>
      </>
    ),
    fields: [reason],
    async submit(typed) {
      const changed = await act("task.cancel", { ...typed, task_ids });
      after?.();
      return outcomeOf("Cancelled", changed, reach);
    },
  };
}
