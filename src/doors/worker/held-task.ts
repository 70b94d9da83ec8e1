import type { OutputOf } from "../../operations/table.js";
import { type Attempt, Hold, isOpen } from "./hold.js";
import { pause, type StoreLink } from "./store-link.js";

/** How often a running task is looked at, which bounds how long a cancelled command runs on. */
const LOOK_MS = 1000;

export type Claim = OutputOf<"task.claim">;

/** `reported`: this agent has given its result for the attempt. `lost`: the attempt was ended for it. */
export type Standing = { is: "held" | "blocked" | "reported" } | { is: "lost"; why: string };

const losses: Record<string, string> = {
  cancelled: "It was cancelled.",
  lapsed: "Its lease or its time ran out.",
  reassigned: "It was given to another agent.",
  answered: "Its question was answered, so it starts again.",
  handed_back: "Its program handed it back.",
  removed: "It was removed, or the store was restored.",
};

export const standingOf = ({ standing, reason }: Attempt): Standing =>
  standing === "lost" ? { is: standing, why: losses[reason ?? ""] ?? "It was released." } : { is: standing };

/** A claim that a worker holds for as long as it works on it. */
export class HeldTask extends Hold {
  constructor(
    readonly link: StoreLink,
    readonly claim: Claim,
    readonly giveUp: AbortSignal,
  ) {
    const names = { task_id: claim.task.task_id, attempt: claim.attempt };
    super((name, input, signal = giveUp) => link.call(name, input, { signal }), names);
  }

  override async look(signal?: AbortSignal): Promise<Attempt> {
    const attempt = await super.look(signal);
    // The task was removed, and a new one has its id.
    const isAnother = attempt.task !== null && attempt.task.created_at !== this.claim.task.created_at;
    return isAnother ? { ...attempt, standing: "lost", reason: "removed" } : attempt;
  }

  async standing(): Promise<Standing> {
    return standingOf(await this.look());
  }

  /**
   * Renews the lease until `done` aborts or the attempt is over. Resolves to true if it was lost. `onLook` hears how
   * it stands about once a second, and whether anything but a renewal has changed the task.
   */
  async keep(leaseMs: number, done: AbortSignal, onLook?: (attempt: Attempt, hasChanged: boolean) => void) {
    let updated = this.claim.task.updated_at;
    for (let renewAt = performance.now() + leaseMs / 3; ; ) {
      await pause(Math.max(0, Math.min(LOOK_MS, renewAt - performance.now())), done);
      if (done.aborted) return false;
      const attempt = await this.look(done);
      onLook?.(attempt, attempt.task?.updated_at !== updated);
      if (!isOpen(attempt) && attempt.standing !== "blocked") return attempt.standing === "lost";
      updated = attempt.task?.updated_at ?? updated;
      if (performance.now() < renewAt) continue;
      renewAt = performance.now() + leaseMs / 3;
      updated = (await this.renew(done))?.task.updated_at ?? updated;
    }
  }
}
