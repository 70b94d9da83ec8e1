import type { TaskView } from "../../fleet/tasks/task-view.js";

/** Past this, the oldest are forgotten, and their reports are judged as any that names no attempt. */
const MOST_REMEMBERED = 10_000;

export interface HeldAttempt {
  attempt: number;
  /** The operation with which this conversation ended it: an update, an audit or a release. */
  closedBy: string | undefined;
}

/**
 * The attempts that one conversation made. A closed one is kept: were it forgotten, a late report would name
 * no attempt, and land on the claim of another conversation of the same agent.
 */
export class HeldAttempts {
  private readonly byTask = new Map<unknown, HeldAttempt>();

  get(taskId: unknown): HeldAttempt | undefined {
    return this.byTask.get(taskId);
  }

  set(taskId: string, attempt: number, closedBy?: string): void {
    this.byTask.delete(taskId);
    this.byTask.set(taskId, { attempt, closedBy });
    if (this.byTask.size > MOST_REMEMBERED) this.byTask.delete(this.byTask.keys().next().value);
  }

  /** After a claim or a report that was accepted. An update can be the claim itself. */
  note(operation: string, task: TaskView, agent: string): void {
    const holds = task.holder === agent;
    const known = this.byTask.get(task.task_id);
    const closes = operation === "task.update" || (known?.attempt === task.attempt && !known.closedBy);
    if (holds || closes) this.set(task.task_id, task.attempt, holds ? undefined : operation);
  }
}
