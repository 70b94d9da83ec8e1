import { setTimeout as sleep } from "node:timers/promises";
import { toolName } from "../../../briefing/tool-calls.js";
import { hasCode, MemorySyncError, messageOf } from "../../../errors.js";
import { DEFAULT_LEASE_MS } from "../../../fleet/tasks/task.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import { safeSlice } from "../../../text/safe-slice.js";
import type { Conversations } from "../conversations.js";
import { type Host, newRunSession, type RunOutcome } from "../host.js";
import type { StoreLink } from "../store-link.js";
import { type Allowance, type Cause, MINUTE } from "./allowance.js";
import type { Offer } from "./find-work.js";
import type { HeldClaim, Ledger, Run } from "./ledger.js";

const GATEWAY = Symbol.for("memory-sync.gateway");
const shared = globalThis as { [GATEWAY]?: string | undefined };

function thisGateway(): string {
  shared[GATEWAY] ??= crypto.randomUUID();
  return shared[GATEWAY];
}

/** Every run so far counts as dead from now on. */
export function forgetGateway(): void {
  shared[GATEWAY] = undefined;
}

/** `reason` goes on the timeline of a task that the run still holds. Without one, the task is left to its lease. */
interface Ending {
  reason?: string;
  spend?: boolean;
}

export interface RunParts {
  host: Host;
  link: StoreLink;
  conversations: Conversations;
  ledger: Ledger;
  allowance: Allowance;
  signal: AbortSignal;
  /** `failure` is the host's or the model's, which the next run would probably meet too. */
  onEnd(agent: string, failure: string | undefined): void;
}

/** Starts runs and sees each to its end. Only `start` and `tend` write, and the dispatcher calls one at a time. */
export class Runs {
  private readonly endings = new WeakMap<Run, Ending>();
  private readonly stopped = new WeakSet<Run>();
  private readonly renewed = new WeakMap<Run, number>();

  constructor(private readonly parts: RunParts) {
    for (const run of this.all) {
      if (run.runId === undefined) this.endings.set(run, { reason: "The gateway stopped before its run began." });
      else if (run.gateway === thisGateway()) this.adopt(run, run.runId);
      else this.endings.set(run, { reason: "The gateway stopped during its run.", spend: true });
    }
  }

  get all(): Run[] {
    return this.parts.ledger.state.runs;
  }

  /** The claim comes before the run and is atomic, so no attempt is started twice, by any number of gateways. */
  async start({ agent, task: { task_id, attempt } }: Offer, cause: Cause): Promise<void> {
    const { host, link, ledger, allowance } = this.parts;
    const sessionKey = newRunSession(agent, task_id);
    const claim = { task_id, attempt: attempt + 1 };
    const run: Run = { agent, sessionKey, claims: [claim], started: Date.now(), gateway: thisGateway() };
    const refund = allowance.spend(cause);
    this.all.push(run);
    let stage: "saving" | "claiming" | "claimed" = "saving";
    try {
      // Saved first, so that a crash at any later point leaves no claim that the next start does not know of.
      await ledger.save();
      stage = "claiming";
      const claimed = await link.call(agent, "task.claim", { task_id });
      stage = "claimed";
      claim.attempt = claimed.attempt;
      this.renewed.set(run, Date.now());
      const { text } = await link.call(agent, "brief", { task_id, wording: "tools" });
      this.tellConversation(run);
      const message = `${instructions(claimed.review)}\n\n${text}`;
      run.runId = (await host.runtime.subagent.run({ sessionKey, message, deliver: false })).runId;
    } catch (error) {
      refund();
      // After `unavailable`, the claim may have been made.
      if (stage === "claimed" || (stage === "claiming" && hasCode(error, "unavailable"))) {
        this.end(run, { reason: `Its run could not start: ${shortly(error)}` }, shortly(error));
        return;
      }
      this.drop(run);
      if (hasCode(error, "conflict") || hasCode(error, "not_found")) return;
      throw error;
    }
    host.logger.info(`memory-sync: started ${agent} on task ${JSON.stringify(task_id)} in ${sessionKey}`);
    void this.watch(run, run.runId);
    await ledger.save();
  }

  /** A run that claims more for itself answers for that too. */
  noteHeld(sessionKey: string | undefined, { task_id, attempt, holder }: TaskView): void {
    const run = this.all.find((candidate) => candidate.sessionKey === sessionKey && candidate.agent === holder);
    if (run?.claims.every((held) => held.task_id !== task_id || held.attempt !== attempt)) {
      run.claims.push({ task_id, attempt });
    }
  }

  /** Gives back what an ended run holds. For a live one, renews its leases, or stops it if its task was taken away. */
  async tend(run: Run): Promise<void> {
    const { link, host, allowance } = this.parts;
    const ending = this.endings.get(run);
    const isDue = Date.now() - (this.renewed.get(run) ?? 0) >= MINUTE;
    let isWanted = false;
    for (const claim of run.claims) {
      const standing = await this.standingOf(run, claim);
      isWanted ||= standing !== "taken";
      if (standing !== "held") continue;
      if (ending?.reason) {
        const release = { ...claim, reason: ending.reason, spend_attempt: ending.spend ?? false };
        await link.call(run.agent, "task.release", release).catch(unlessRefused);
      } else if (isDue) await link.call(run.agent, "task.renew", claim).catch(unlessRefused);
    }
    if (ending) {
      // One that is left to its lease may still be at work. The minute is for a store with another machine's clock.
      const lingers = ending.reason ? MINUTE : DEFAULT_LEASE_MS;
      if (run.runId !== undefined) allowance.markAwake(run.agent, lingers, run.started);
      this.drop(run);
    } else if (!isWanted) {
      // Its reports would be refused, so all that it does from here is wasted. The host has no other way to stop it.
      this.stopped.add(run);
      await host.runtime.subagent.deleteSession({ sessionKey: run.sessionKey, deleteTranscript: false });
      this.end(run, {}, undefined);
    } else if (isDue) this.renewed.set(run, Date.now());
  }

  /** "closed" is by the run's own report, `blocked` included. */
  private async standingOf({ agent }: Run, { task_id, attempt }: HeldClaim): Promise<"held" | "closed" | "taken"> {
    const shown = await this.parts.link.call(agent, "task.show", { task_id }).catch(unlessRefused);
    if (!shown) return "closed";
    const { task, timeline } = shown;
    if (task.holder === agent && task.attempt === attempt) return task.state === "blocked" ? "closed" : "held";
    const wasTaken = timeline.some(
      (entry) =>
        entry.attempt === attempt &&
        (entry.event === "cancelled" ||
          entry.event === "lapsed" ||
          (entry.event === "released" && entry.agent !== agent)),
    );
    return wasTaken ? "taken" : "closed";
  }

  /** The plugin was reloaded, and the run went on. */
  private adopt(run: Run, runId: string): void {
    this.tellConversation(run);
    void this.watch(run, runId);
  }

  private tellConversation({ agent, sessionKey, claims }: Run): void {
    const conversation = this.parts.conversations.of({ agentId: agent, sessionKey });
    for (const { task_id, attempt } of claims) conversation.remember(task_id, attempt);
  }

  private async watch(run: Run, runId: string): Promise<void> {
    const { host, signal } = this.parts;
    for (let failures = 0; !signal.aborted && !this.endings.has(run); ) {
      // The wait is short because a reload of the plugin waits for it.
      const outcome = await host.runtime.subagent.waitForRun({ runId, timeoutMs: 2000 }).catch(() => undefined);
      if (outcome && hasEnded(outcome)) {
        const failure =
          outcome.status === "ok" || this.stopped.has(run) ? undefined : shortly(outcome.error ?? outcome.status);
        const reason = failure ? `Its run failed: ${failure}` : "Its run ended without a report.";
        return this.end(run, outcome.yielded ? {} : { reason, spend: true }, failure);
      }
      failures = outcome ? 0 : failures + 1;
      // With no word of the run, it may be alive or not. Its lease decides.
      if (failures >= 60) return this.end(run, {}, undefined);
      await sleep(outcome ? 100 : 1000, undefined, { ref: false });
    }
  }

  private end(run: Run, ending: Ending, failure: string | undefined): void {
    if (this.endings.has(run)) return;
    this.endings.set(run, ending);
    this.parts.onEnd(run.agent, failure);
  }

  private drop(run: Run): void {
    this.parts.ledger.state.runs = this.all.filter((other) => other !== run);
  }
}

const hasEnded = ({ status, endedAt, pendingError }: RunOutcome) =>
  status === "ok" || status === "error" || (status === "timeout" && endedAt !== undefined && !pendingError);

const shortly = (error: unknown) => safeSlice(messageOf(error), 0, 300);

/** A refusal settles the matter. Anything else is tried again. */
function unlessRefused(error: unknown): undefined {
  if (error instanceof MemorySyncError && ["conflict", "not_found", "forbidden"].includes(error.code)) return undefined;
  throw error;
}

function instructions(isReview: boolean): string {
  const report = isReview
    ? `give your verdict with ${toolName("task.audit")}`
    : `report with ${toolName("task.update")}: status completed, blocked or failed`;
  return `The ${isReview ? "review" : "task"} below is already claimed for you. Do it now, and no other. Nobody reads your reply, so before you end your turn, ${report}. A turn that ends without that counts as a failed attempt.`;
}
