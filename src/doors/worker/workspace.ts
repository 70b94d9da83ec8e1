// Where a claim's program works. The lease is renewed throughout both steps.
import type { Claim, Standing } from "./held-task.js";
import type { Run } from "./program.js";

export interface Workspace {
  /** Completed work waits for `close`, and is then submitted with its branch. */
  submits: boolean;
  /**
   * Undefined: the worker's own folder will do. An error counts as one from `Program.launch` does, unless the task has
   * been blocked. The signal aborts when the run must stop.
   */
  open(
    claim: Claim,
    context: Pick<Run, "agent" | "call" | "log" | "notice"> & { signal: AbortSignal },
  ): Promise<Place | undefined>;
}

export interface Place {
  folder: string;
  /** Goes over the program's environment. Undefined removes a variable. */
  env?: NodeJS.ProcessEnv | undefined;
  /** For the agent's prompt. A plain command gets it as `note` in its claim. */
  note?: string | undefined;
  /**
   * Called once, when the program has stopped, however it ended, and before the worker lets the task go.
   * The branch goes to `task.submit` if the work was completed, which is "reported". If this throws, nothing is submitted, and the error
   * counts as one from `open` does.
   */
  close(standing: Standing["is"]): Promise<Branch | undefined>;
}

export interface Branch {
  name: string;
  commit: string;
}
