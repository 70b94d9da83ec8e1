import type { TaskState } from "../../fleet/tasks/task.js";
import type { Program } from "./program.js";
import type { Workspace } from "./workspace.js";

interface Attempt {
  task_id: string;
  attempt: number;
}

/** What an outcome alone does not tell. */
export interface Aftermath {
  /** The task's, after an attempt that was spent, a review, or a report by the program itself. */
  state?: TaskState | undefined;
  /** It cost the task an attempt. */
  spent?: boolean | undefined;
  /** It was completed with no change in its worktree. */
  unchanged?: boolean | undefined;
}

export type WorkEvent =
  | ({ event: "claimed"; review: boolean; title: string } & Attempt)
  | ({ event: "ended"; outcome: Outcome; message: string } & Attempt & Aftermath)
  | { event: "resting"; seconds: number; message: string };

/** `reported`: the command gave its own result. `lost`: someone else ended the attempt. */
export type Outcome = "completed" | "failed" | "blocked" | "pass" | "fail" | "released" | "reported" | "lost";

export interface WorkOptions {
  agent: string;
  program: Program;
  workspace?: Workspace | undefined;
  /** The command's environment, to which the task's variables are added. */
  env: NodeJS.ProcessEnv;
  /** Where a program with no workspace runs. */
  cwd?: string | undefined;
  concurrency: number;
  /** One round: wait for a task, take as many as `concurrency` allows, and end. */
  once: boolean;
  /** Seconds. */
  lease: number;
  /** Seconds for one run (default: the task's own timeout, or else 2 hours). */
  timeout?: number | undefined;
  /** Seconds that a run may go with no sign of life and no report. */
  stall?: number | undefined;
  /** End after this many seconds with nothing to do. */
  wait: number | undefined;
  /** Stops the commands and hands their tasks back. */
  signal: AbortSignal;
  onEvent(event: WorkEvent): void;
  onNotice(message: string): void;
}
