// How `work` and the OpenClaw dispatcher hold an attempt. The store says how it stands; nothing here works that out.
import { hasCode } from "../../errors.js";
import type { TaskView } from "../../fleet/tasks/task-view.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import { delayAfter, type Rest } from "./rest.js";

/** A call as the agent that holds the attempt. */
export type AgentCall = <Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  signal?: AbortSignal,
) => Promise<OutputOf<Name>>;

export type Attempt = OutputOf<"task.attempt">;

/** It still needs its lease. That includes finished work that waits to be committed and submitted. */
export const isOpen = ({ standing, task }: Attempt): boolean =>
  standing === "held" || (standing === "reported" && task?.awaits_submit === true);

/** What a run that is told to stop is handed back with. A timeout is its own fault, and a spent budget is not. */
export const STOPS = {
  timeout: { reason: "The run was stopped at the task's timeout.", spend: true },
  budget: { reason: "The budget is spent, so the run was stopped.", spend: false },
} as const;

export interface HandBack {
  reason: string;
  /** Count it against the task's attempts. */
  spend?: boolean | undefined;
  /** How many times this has gone wrong, which decides how long the task waits. With none it is ready at once. */
  failures?: number | undefined;
}

/** A review's failures are not counted against the work, so for those it is the agent's own run of errors that tells. */
export const failuresOf = ({ state, attempts_used }: TaskView, rest: Rest): number =>
  Math.max(state === "in_review" ? 1 : attempts_used + 1, rest.errors);

/** The attempt ended just then, which the next look shows. */
export function unlessOver(error: unknown): undefined {
  if (!hasCode(error, "conflict") && !hasCode(error, "not_found")) throw error;
}

export class Hold {
  constructor(
    readonly call: AgentCall,
    /** What every report on it names. */
    readonly names: { task_id: string; attempt: number },
  ) {}

  look(signal?: AbortSignal): Promise<Attempt> {
    return this.call("task.attempt", this.names, signal);
  }

  renew(signal?: AbortSignal): Promise<OutputOf<"task.renew"> | undefined> {
    return this.call("task.renew", this.names, signal).catch(unlessOver);
  }

  /** False if the attempt was over already. */
  async handBack({ reason, spend = false, failures }: HandBack): Promise<boolean> {
    const delay = failures ? { retry_after: delayAfter(failures) / 1000 } : {};
    const release = { ...this.names, reason, spend_attempt: spend, ...delay };
    return (await this.call("task.release", release).catch(unlessOver)) !== undefined;
  }
}
