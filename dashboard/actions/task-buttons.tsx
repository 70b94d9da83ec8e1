import { Check, RotateCcw } from "lucide-preact";
import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import type { TaskDetail } from "../../src/fleet/tasks/views/show-task.js";
import { act } from "../api/act.js";
import { useQuery } from "../api/use-query.js";
import { nameOf, oneLine } from "../parts/agent-text.js";
import { taskHref } from "../shell/route.js";
import { ActionButton } from "./action-button.js";
import { editForm, reassignForm, scheduleForm } from "./assignment-forms.js";
import { FormButton } from "./form.js";
import { answerForm, cancelForm, noteForm, releaseForm, type Subject } from "./task-forms.js";
import { approveForm, rejectForm } from "./verdict-forms.js";

/** What the server says of a task: what would move it, and what this caller may do. */
type Standing = Pick<TaskDetail, "next" | "allowed">;

async function retry(task: Subject) {
  await act("task.retry", { task_id: task.task_id });
  return { text: `Reopened ${nameOf(task)}.`, href: taskHref(task.task_id) };
}

function ButtonFor({ operation, task }: { operation: string; task: Subject }) {
  switch (operation) {
    case "task.answer":
      return <FormButton form={() => answerForm(task)}>Answer…</FormButton>;
    case "task.audit":
      return (
        <>
          <FormButton form={() => approveForm(task)} icon={Check}>
            Approve…
          </FormButton>
          <FormButton form={() => rejectForm(task)}>Reject…</FormButton>
        </>
      );
    case "task.retry":
      return (
        <ActionButton run={() => retry(task)} icon={RotateCcw}>
          Retry
        </ActionButton>
      );
    case "task.release":
      return <FormButton form={() => releaseForm(task)}>Release…</FormButton>;
    case "task.cancel":
      return <FormButton form={() => cancelForm(task)}>{task.state === "failed" ? "Dismiss…" : "Cancel…"}</FormButton>;
    default:
      return null;
  }
}

const isNext = ({ next }: Standing, task: Subject, operation: string) =>
  next.some((step) => step.operation === operation && step.input?.task_id === task.task_id);

/** What would move the task. A step on another task is a link to that one. */
export function NextSteps({ task, standing: { next, allowed } }: { task: Subject; standing: Standing }) {
  return (
    <div class="steps">
      {next.map(({ operation, input }) => {
        const id = String(input?.task_id);
        if (id === task.task_id)
          return allowed.includes(operation) && <ButtonFor key={operation} {...{ operation, task }} />;
        return (
          <a key={operation} class="button" href={taskHref(id)} title={oneLine(id)}>
            Open the cause
          </a>
        );
      })}
    </div>
  );
}

/** From the task as it is now, which may have moved on since a notice or a list named it. */
export function StepsOn({ id }: { id: string }) {
  const detail = useQuery("task.show", { task_id: id }, ["task"]).data;
  return detail && <NextSteps task={detail.task} standing={detail} />;
}

/** All else that this caller may do to it. */
export function OtherActions({ task, standing }: { task: TaskView; standing: Standing }) {
  const { allowed } = standing;
  const others = ["task.audit", "task.release", "task.retry", "task.cancel"].filter(
    (each) => allowed.includes(each) && !isNext(standing, task, each),
  );
  return (
    <>
      {allowed.includes("task.note") && <FormButton form={() => noteForm(task)}>Note…</FormButton>}
      {allowed.includes("task.edit") && (
        <>
          <FormButton form={() => editForm(task)}>Edit…</FormButton>
          <FormButton form={() => reassignForm(task)}>Reassign…</FormButton>
          <FormButton form={() => scheduleForm(task)}>Schedule…</FormButton>
        </>
      )}
      {others.map((operation) => (
        <ButtonFor key={operation} {...{ operation, task }} />
      ))}
    </>
  );
}
