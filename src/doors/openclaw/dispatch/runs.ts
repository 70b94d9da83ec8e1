import { setTimeout as sleep } from "node:timers/promises";
import { toolName } from "../../../briefing/tool-calls.js";
import { hasCode, messageOf } from "../../../errors.js";
import { DEFAULT_LEASE_MS } from "../../../fleet/tasks/task.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import { safeSlice } from "../../../text/safe-slice.js";
import { type Attempt, failuresOf, type HandBack, Hold, isOpen, STOPS } from "../../worker/hold.js";
import type { Rest } from "../../worker/rest.js";
import type { AgentConnections } from "../agent-connections.js";
import type { Conversations } from "../conversations.js";
import { type Host, newRunSession, type RunOutcome } from "../host.js";
import type { Offer } from "./find-work.js";
import type { HeldClaim, Ledger, Run } from "./ledger.js";
import type { StorePoller } from "./store-poller.js";
import { usageSince } from "./usage.js";
import { type Cause, MINUTE, type WakeLimits } from "./wake-limits.js";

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

/** How the tasks that a run still holds are handed back. Null leaves them to their leases. */
type Ending = (HandBack & { isError?: boolean }) | null;

const RENEW_MS = MINUTE;
const METER_MS = 15_000;

/** The host gives only text for a failure. These words mean the model's provider, and not the task. */
const outage =
  /rate.?limit|usage limit|quota|overloaded|cooldown|temporarily unavailable|connection (error|refused)|\b(429|50[0234]|529)\b/i;

export interface RunParts {
  host: Host;
  connections: AgentConnections;
  conversations: Conversations;
  ledger: Ledger;
  wakeLimits: WakeLimits;
  poller: StorePoller;
  restOf(agent: string): Rest;
}

/** Starts runs and sees each to its end. Only `start` and `tend` write, and the dispatcher calls one at a time. */
export class Runs {
  private readonly endings = new WeakMap<Run, Ending>();
  private readonly renewed = new WeakMap<Run, number>();
  private readonly metered = new WeakMap<Run, number>();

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
    const { host, connections, ledger, wakeLimits } = this.parts;
    const sessionKey = newRunSession(agent, task_id);
    const claim = { task_id, attempt: attempt + 1 };
    const run: Run = { agent, sessionKey, claims: [claim], started: Date.now(), gateway: thisGateway() };
    const refund = wakeLimits.spend(cause);
    this.all.push(run);
    let stage: "saving" | "claiming" | "claimed" = "saving";
    try {
      // Saved first, so that a crash at any later point leaves no claim that the next start does not know of.
      await ledger.save();
      stage = "claiming";
      const claimed = await connections.call(agent, "task.claim", { task_id });
      stage = "claimed";
      claim.attempt = claimed.attempt;
      const { text } = await connections.call(agent, "brief", { task_id, wording: "tools" });
      this.tellConversation(run);
      const message = `${instructions(claimed.review)}\n\n${text}`;
      run.runId = (await host.runtime.subagent.run({ sessionKey, message, deliver: false })).runId;
    } catch (error) {
      refund();
      // After `unavailable`, the claim may have been made.
      if (stage === "claimed" || (stage === "claiming" && hasCode(error, "unavailable"))) {
        const reason = `Its run could not start: ${shortly(error)}`;
        this.parts.restOf(agent).begin(reason);
        return this.end(run, { reason });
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

  /** Keeps a live run going, and gives back what an ended one holds. */
  async tend(run: Run): Promise<void> {
    const holds = run.claims.map((claim) => this.holdOf(run, claim));
    if (!this.endings.has(run) && isDue(this.metered, run, METER_MS)) await this.meter(run);
    const wasStopped = !this.endings.has(run) && (await this.renewOrStop(run, holds));
    const ending = this.endings.get(run);
    if (ending === undefined) return;
    if (!wasStopped) await this.meter(run);
    try {
      if (ending) await this.handBack(run, holds, ending);
    } catch (error) {
      // With its token revoked, the agent can hand nothing back, and its run must not keep a place from the others.
      if (!hasCode(error, "forbidden")) throw error;
    }
    // One that is left to its lease may still be at work. The minute is for a store with another machine's clock.
    const lingers = ending ? MINUTE : DEFAULT_LEASE_MS;
    if (run.runId !== undefined) this.parts.wakeLimits.markAwake(run.agent, lingers, run.started);
    this.drop(run);
  }

  /** True if it stopped the run. */
  private async renewOrStop(run: Run, holds: Hold[]): Promise<boolean> {
    const looks = await Promise.all(holds.map((hold) => hold.look()));
    const stop = looks.find((look) => look.stop && isOpen(look))?.stop;
    if (!stop && !looks.every(wasTaken)) {
      if (!isDue(this.renewed, run, RENEW_MS)) return false;
      for (const [at, look] of looks.entries()) if (isOpen(look)) await holds[at]?.renew();
      return false;
    }
    // The host has no other way to stop a run, and this one takes the record of its usage with it.
    await this.meter(run);
    this.endings.set(run, stop ? { ...STOPS[stop], isError: STOPS[stop].spend } : null);
    try {
      await this.parts.host.runtime.subagent.deleteSession({ sessionKey: run.sessionKey, deleteTranscript: false });
      return true;
    } catch (error) {
      this.endings.delete(run);
      throw error;
    }
  }

  private async handBack(run: Run, holds: Hold[], { isError, ...ending }: NonNullable<Ending>): Promise<void> {
    const rest = this.parts.restOf(run.agent);
    for (const hold of holds) {
      const look = await hold.look();
      if (look.standing === "reported" || look.standing === "blocked") rest.worked();
      if (!isOpen(look) || !look.task) continue;
      if (isError) rest.failed(ending.reason);
      await hold.handBack({ ...ending, failures: isError ? failuresOf(look.task, rest) : 0 });
    }
  }

  private holdOf({ agent }: Run, claim: HeldClaim): Hold {
    return new Hold((name, input) => this.parts.connections.call(agent, name, input), claim);
  }

  /** All of a run's usage goes to the task that it was started on. */
  private async meter(run: Run): Promise<void> {
    const { host, connections } = this.parts;
    if (run.runId === undefined) return;
    try {
      const { usage, until } = await usageSince(host, run.sessionKey, run.metered ?? 0);
      if (usage.tokens || usage.cost_usd) await connections.call(run.agent, "task.spend", { ...run.claims[0], usage });
      run.metered = until;
    } catch (error) {
      if (hasCode(error, "unavailable")) throw error;
      host.logger.warn(`memory-sync: the usage of ${run.sessionKey} was not recorded: ${messageOf(error)}`);
    }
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
    const {
      host,
      poller: { signal },
    } = this.parts;
    for (let failures = 0; !signal.aborted && !this.endings.has(run); ) {
      // The wait is short because a reload of the plugin waits for it.
      const outcome = await host.runtime.subagent.waitForRun({ runId, timeoutMs: 2000 }).catch(() => undefined);
      if (outcome && hasEnded(outcome)) return this.noteEnd(run, outcome);
      failures = outcome ? 0 : failures + 1;
      // With no word of the run, it may be alive or not. Its lease decides.
      if (failures >= 60) return this.end(run, null);
      await sleep(outcome ? 100 : 1000, undefined, { ref: false });
    }
  }

  private noteEnd(run: Run, { status, error, yielded }: RunOutcome): void {
    if (this.endings.has(run)) return;
    const reason = status === "ok" ? "Its run ended without a report." : `Its run failed: ${shortly(error ?? status)}`;
    const isOutage = outage.test(reason);
    if (isOutage) this.parts.restOf(run.agent).begin(reason);
    this.end(run, yielded ? null : { reason, spend: !isOutage, isError: !isOutage });
  }

  private end(run: Run, ending: Ending): void {
    if (!this.endings.has(run)) this.endings.set(run, ending);
    this.parts.poller.stepSoon();
  }

  private drop(run: Run): void {
    this.parts.ledger.state.runs = this.all.filter((other) => other !== run);
  }
}

const hasEnded = ({ status, endedAt, pendingError }: RunOutcome) =>
  status === "ok" || status === "error" || (status === "timeout" && endedAt !== undefined && !pendingError);

const shortly = (error: unknown) => safeSlice(messageOf(error), 0, 300);

/** By someone else, so the run's reports would be refused and all that it does from here is wasted. */
const wasTaken = ({ standing, reason }: Attempt) => standing === "lost" && reason !== "handed_back";

/** True at most once in this long for each run. */
function isDue(times: WeakMap<Run, number>, run: Run, ms: number): boolean {
  const isTime = Math.abs(Date.now() - (times.get(run) ?? run.started)) >= ms;
  if (isTime) times.set(run, Date.now());
  return isTime;
}

function instructions(isReview: boolean): string {
  const report = isReview
    ? `give your verdict with ${toolName("task.audit")}`
    : `report with ${toolName("task.update")}: status completed, blocked or failed`;
  return `The ${isReview ? "review" : "task"} below is already claimed for you. Do it now, and no other. Nobody reads your reply, so before you end your turn, ${report}. A turn that ends without that counts as a failed attempt.`;
}
