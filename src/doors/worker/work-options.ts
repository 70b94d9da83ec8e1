interface Attempt {
  task_id: string;
  attempt: number;
}

export type WorkEvent =
  | ({ event: "claimed"; review: boolean; title: string } & Attempt)
  | ({ event: "ended"; outcome: Outcome; message: string } & Attempt);

/** `reported`: the command gave its own result. `lost`: someone else ended the attempt. */
export type Outcome = "completed" | "failed" | "blocked" | "pass" | "fail" | "released" | "reported" | "lost";

export interface WorkOptions {
  agent: string;
  /** The program and its arguments. No shell reads them. */
  command: readonly [string, ...string[]];
  /** The command's environment, to which the task's variables are added. */
  env: NodeJS.ProcessEnv;
  concurrency: number;
  /** One round: wait for a task, take as many as `concurrency` allows, and end. */
  once: boolean;
  /** Seconds. */
  lease: number;
  /** End after this many seconds with nothing to do. */
  wait: number | undefined;
  /** Stops the commands and hands their tasks back. */
  signal: AbortSignal;
  onEvent(event: WorkEvent): void;
  onNotice(message: string): void;
  onStderr(text: string): void;
}
