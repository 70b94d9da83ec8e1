// A server that `work` starts for one run is pinned to that run's task and attempt.
import { MemorySyncError } from "../../errors.js";
import type { Arguments } from "./normalise.js";

export interface Pin {
  task_id: string;
  attempt: number;
  /** The run is a review of the task. */
  review: boolean;
  /**
   * Takes a `failed` report in the store's place, and undefined once a later report replaces it. Only when the run has
   * ended does its worker know whether a tool was denied, which blocks the task instead.
   */
  keepFailure?(report: Arguments | undefined): void;
}

/** The operations that name an attempt. */
export const fencedOperations = new Set(["task.update", "task.output", "task.audit", "task.release"]);

const aboutOwnTask = new Set(["brief", "task.note", "finding.share"]);

/** Fills in the run's task and attempt, and refuses a report on any other. */
export function applyPin(operation: string, input: Arguments, { task_id, attempt }: Pin): void {
  if (aboutOwnTask.has(operation)) input.task_id ??= task_id;
  if (!fencedOperations.has(operation)) return;
  if ((input.task_id ?? task_id) !== task_id || (input.attempt ?? attempt) !== attempt || input.claim_next) {
    const own = `attempt ${attempt} of task ${JSON.stringify(task_id)}`;
    throw new MemorySyncError("forbidden", `This run is only for ${own}. Leave out task_id, attempt and claim_next.`);
  }
  Object.assign(input, { task_id, attempt });
}
