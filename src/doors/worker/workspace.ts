// Where a claim's program works. The lease is renewed throughout both steps.
import type { Claim, Standing } from "./held-task.js";
import type { Run } from "./program.js";

export interface Workspace {
  /**
   * A `usage` error ends the worker at no cost to the task, and an `unavailable` one rests it. Any other spends an
   * attempt. The signal aborts when the run must stop.
   */
  open(claim: Claim, context: Pick<Run, "agent" | "call" | "log" | "notice"> & { signal: AbortSignal }): Promise<Place>;
}

export interface Place {
  folder: string;
  /** For the agent's prompt. A plain command gets it as `note` in its claim. */
  note?: string | undefined;
  /**
   * Called once, when the program has stopped, however it ended, and before the worker reports or hands the task back.
   * The branch goes to `task.submit` if the work was completed. If this throws, nothing is submitted, and the error
   * counts as one from `open` does.
   */
  close(standing: Standing["is"]): Promise<Branch | undefined>;
}

export interface Branch {
  name: string;
  commit: string;
}
