import type { TaskView } from "../../src/fleet/tasks/task-view.js";
import { Badge, Priority } from "../parts/marks.js";

export function TaskFlags({ task }: { task: TaskView }) {
  const isRework = task.audit?.verdict === "fail" && (task.state === "ready" || task.state === "in_progress");
  return (
    <>
      {task.lapsed && <Badge tone="red">Lapsed</Badge>}
      {task.overdue && <Badge tone="amber">Overdue</Badge>}
      {isRework && <Badge tone="violet">Rework</Badge>}
      <Priority priority={task.priority} />
    </>
  );
}

/** Who has it, who did it, or else whose turn it is. */
export function personOn(task: TaskView): string {
  const next = { in_review: task.reviewer, completed: task.worker }[task.state as string];
  return task.holder ?? next ?? task.assigned_to;
}
