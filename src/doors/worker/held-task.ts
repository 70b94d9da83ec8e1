import { hasCode } from "../../errors.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import { pause, type StoreLink } from "./store-link.js";

/** How often a running task is looked at, which bounds how long a cancelled command runs on. */
const LOOK_MS = 1000;

export type Claim = OutputOf<"task.claim">;

/** `reported`: this agent has given its result for the attempt. `lost`: the attempt was ended for it. */
export type Standing = { is: "held" | "blocked" | "reported" } | { is: "lost"; why: string };

const RESULTS = ["submitted", "completed", "failed", "audit"];
const LOSSES: Partial<Record<string, string>> = {
  cancelled: "It was cancelled.",
  lapsed: "Its lease ran out, and another claim took it.",
  released: "It was released.",
};

/** One attempt at one task, as the store sees it. */
export class HeldTask {
  /** What every report on it names. */
  readonly names: { task_id: string; attempt: number };

  constructor(
    readonly link: StoreLink,
    readonly claim: Claim,
    private readonly giveUp: AbortSignal,
  ) {
    this.names = { task_id: claim.task.task_id, attempt: claim.attempt };
  }

  call<Name extends OperationName>(name: Name, input: InputOf<Name>, signal = this.giveUp): Promise<OutputOf<Name>> {
    return this.link.call(name, input, { signal });
  }

  async standing(signal?: AbortSignal): Promise<Standing> {
    const { task_id, attempt } = this.names;
    const shown = await this.call("task.show", { task_id }, signal).catch((error) => {
      if (!hasCode(error, "not_found")) throw error;
    });
    if (shown?.task.created_at !== this.claim.task.created_at) return { is: "lost", why: "It was removed." };
    const { task, timeline } = shown;
    if (task.attempt === attempt && task.holder === this.link.agent) {
      return { is: task.state === "blocked" ? "blocked" : "held" };
    }
    // The task may have moved on since, so it is the event that ended this attempt that tells.
    for (const { event, agent } of timeline.filter((event) => event.attempt === attempt)) {
      if (agent === this.link.agent && RESULTS.includes(event)) return { is: "reported" };
      const why = LOSSES[event];
      if (why) return { is: "lost", why };
    }
    return { is: "lost", why: `It is ${task.state}.` };
  }

  /** Renews the lease until `done` aborts or the attempt is over. Resolves to true if it was lost. */
  async keep(leaseMs: number, done: AbortSignal): Promise<boolean> {
    const renewEvery = leaseMs / 3;
    for (let renewAt = performance.now() + renewEvery; ; ) {
      await pause(Math.max(0, Math.min(LOOK_MS, renewAt - performance.now())), done);
      if (done.aborted) return false;
      if (performance.now() >= renewAt) {
        renewAt = performance.now() + renewEvery;
        await this.call("task.renew", this.names, done).catch((error) => {
          if (!hasCode(error, "conflict") && !hasCode(error, "not_found")) throw error;
        });
      }
      const { is } = await this.standing(done);
      if (is === "lost" || is === "reported") return is === "lost";
    }
  }
}
