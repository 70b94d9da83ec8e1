import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { Badge, Priority, ProblemBadge } from "../parts/marks.js";

export function TaskFlags({ task }: { task: TaskView }) {
  const { attention, state, overdue, audit, repeat } = task;
  const isRework = audit?.verdict === "fail" && (state === "ready" || state === "in_progress");
  return (
    <>
      {attention && attention !== state && <ProblemBadge problem={attention} />}
      {overdue && attention !== "overdue" && <ProblemBadge problem="overdue" />}
      {isRework && <Badge tone="violet">Rework</Badge>}
      {repeat !== null && <Badge>Repeats</Badge>}
      <Priority priority={task.priority} />
    </>
  );
}

/** Who has it, who did it, or else whose turn it is. */
export const personOn = ({ holder, reviewer, state, worker, assigned_to }: TaskView): string =>
  holder ?? reviewer ?? (state === "completed" ? worker : null) ?? assigned_to;
