import { RotateCcw } from "lucide-preact";
import { messageOf } from "../../src/errors.js";
import type { BoardTask } from "../../src/fleet/board.js";
import { act } from "../api/act.js";
import { mayWrite } from "../api/session.js";
import { oneLine } from "../parts/agent-text.js";
import { dialog } from "./dialog.js";
import { Field, FormDialog, type Typed } from "./form.js";
import { toast } from "./toast.js";

type Props = { task: Pick<BoardTask, "task_id" | "title" | "state" | "holder" | "attempt"> };

export function RetryButton({ task: { task_id, state } }: Props) {
  if (!mayWrite() || (state !== "failed" && state !== "cancelled")) return null;
  const retry = async () => {
    try {
      const { task } = await act("task.retry", { task_id });
      toast.set({ text: `Reopened, and now ${task?.state}.` });
    } catch (error) {
      toast.set({ text: messageOf(error), isFailure: true });
    }
  };
  return (
    <button type="button" class="button" onClick={retry}>
      <RotateCcw />
      Retry
    </button>
  );
}

function ConfirmButton(props: Props & { verb: string; effect: string; run: (typed: Typed) => Promise<string> }) {
  const { task, verb, effect, run } = props;
  const open = () =>
    dialog.set(
      <FormDialog
        title={`${verb} this task?`}
        verb={`${verb} task`}
        submit={async (typed) => ({ text: await run(typed) })}
      >
        <p class="prose">
          <strong>{oneLine(task.title)}</strong>
          <br />
          <span class="muted">{effect}</span>
        </p>
        <Field name="reason" label="Reason" placeholder="Optional, for the timeline" />
      </FormDialog>,
    );
  return (
    <button type="button" class="button" onClick={open}>
      {verb}…
    </button>
  );
}

export function ReleaseButton({ task }: Props) {
  const { task_id, holder, attempt } = task;
  if (!mayWrite() || holder === null) return null;
  // With the attempt that was on screen, so that it is never taken from someone who has claimed it since.
  const run = ({ reason }: Typed) => act("task.release", { task_id, attempt, reason }).then(() => "Released.");
  const effect = `It is taken from ${holder} and can be claimed again. This does not use up an attempt.`;
  return <ConfirmButton task={task} verb="Release" effect={effect} run={run} />;
}

export function CancelButton({ task }: Props) {
  const { task_id, state } = task;
  if (!mayWrite() || state === "completed" || state === "failed" || state === "cancelled") return null;
  const run = ({ reason }: Typed) => act("task.cancel", { task_id, reason }).then(() => "Cancelled.");
  const effect = "Tasks that depend on it keep waiting. A retry reopens it.";
  return <ConfirmButton task={task} verb="Cancel" effect={effect} run={run} />;
}
