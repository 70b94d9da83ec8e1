import { safeName } from "./state-folder.js";

export const TASK_BRANCHES = "fleet/task/";

export interface TaskIdentity {
  task_id: string;
  created_at: string;
}

/** With the time in it, an id that is used again, or in another store, does not inherit a branch. */
export const taskName = ({ task_id, created_at }: TaskIdentity): string =>
  safeName(task_id, `${created_at} ${task_id}`);

export const taskBranch = (task: TaskIdentity): string => TASK_BRANCHES + taskName(task);
