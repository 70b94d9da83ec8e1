import { messageOf } from "../../../errors.js";
import type { TaskView } from "../../../fleet/tasks/task-view.js";
import { OPERATOR } from "../../../memory/calls/call.js";
import type { OperationName } from "../../../operations/table.js";
import { formatTime } from "../../../time/iso.js";
import { Rest } from "../../worker/rest.js";
import type { AgentConnections } from "../agent-connections.js";
import type { Conversations, Turn } from "../conversations.js";
import { agentsOf, type Host, isAskedFor } from "../host.js";
import { type DispatchSettings, dispatchSettings } from "../settings.js";
import { byUrgency, type Offer, requestBehind } from "./find-work.js";
import { Ledger } from "./ledger.js";
import { NUDGED_TURN_MS, newMail, noteNudged, nudge } from "./nudges.js";
import { Runs } from "./runs.js";
import { StorePoller } from "./store-poller.js";
import { type Cause, HOUR, WakeLimits } from "./wake-limits.js";

/** Starts the host's agents on their work, within the limits. */
export class Dispatcher {
  private readonly settings: DispatchSettings;
  private readonly wakeLimits: WakeLimits;
  private readonly runs: Runs;
  private readonly poller: StorePoller;
  private readonly registered = new Set<string>();
  private readonly rests = new Map<string, Rest>();
  /** Of the step under way: each agent's roles, once asked for, and why work waits. */
  private roles: Map<string, string[]> | undefined;
  private holds = new Set<string>();

  static async open(host: Host, connections: AgentConnections, conversations: Conversations): Promise<Dispatcher> {
    return new Dispatcher(host, connections, conversations, await Ledger.open(host, connections.settings));
  }

  private constructor(
    private readonly host: Host,
    private readonly connections: AgentConnections,
    conversations: Conversations,
    private readonly ledger: Ledger,
  ) {
    this.settings = dispatchSettings(host);
    this.wakeLimits = new WakeLimits(ledger.state, this.settings);
    this.poller = new StorePoller(
      () => connections.revision(),
      () => this.step(),
    );
    const { wakeLimits, poller } = this;
    const restOf = (agent: string) => this.restOf(agent);
    this.runs = new Runs({ host, connections, conversations, ledger, wakeLimits, poller, restOf });
    conversations.onResult = (turn, operation, output) => this.noteResult(turn, operation, output);
  }

  start(): void {
    this.host.logger.info(`memory-sync: dispatch is ${this.settings.enabled ? "on" : "off"}`);
    this.poller.start();
  }

  /** Runs are left as they are: after a reload they are adopted, and after a restart given back. */
  async close(): Promise<void> {
    await this.poller.stop();
    await this.ledger.save().finally(() => this.ledger.close());
  }

  /** Does all that is due. One agent's trouble, such as a revoked token, stops no other. It never throws. */
  async step(): Promise<void> {
    this.roles = undefined;
    this.holds = new Set();
    await this.trying("the fleet", async () => {
      const agents = agentsOf(this.host);
      for (const agent of agents.filter((id) => !this.registered.has(id))) {
        await this.trying(agent, () => this.connections.register(agent).then(() => void this.registered.add(agent)));
      }
      for (const run of this.runs.all) await this.trying(run.agent, () => this.runs.tend(run));
      if (this.settings.enabled) await this.wake(agents.filter((id) => this.registered.has(id)));
    });
    const { state } = this.ledger;
    const told = state.holds;
    state.holds = [...this.holds];
    await this.trying("its ledger", () => this.ledger.save());
    state.holds = [...this.holds];
    for (const hold of this.holds) if (!told.includes(hold)) this.host.logger.warn(`memory-sync: ${hold}`);
  }

  noteToolCall(turn: Turn): void {
    const { wakeLimits } = this;
    if (isAskedFor(turn)) wakeLimits.notePersonAsked();
    else if (this.runsOf(turn.agentId) === 0 && this.isAwake(turn.agentId))
      wakeLimits.markAwake(turn.agentId, NUDGED_TURN_MS);
    this.poller.stepSoon();
  }

  private async wake(agents: string[]): Promise<void> {
    const offers: Offer[] = [];
    const withMail: string[] = [];
    for (const agent of agents) {
      await this.trying(agent, async () => {
        const { mail, claimable } = await this.connections.call(agent, "pending", {});
        if (mail + claimable === 0 || this.isResting(agent)) return;
        if (mail > 0) withMail.push(agent);
        if (claimable === 0 || !this.hasRoom(agent)) return;
        // While self-caused work is held back, what a person asked for may be far down the queue.
        const limit = this.wakeLimits.isChainSpent ? 1000 : 10;
        const { tasks } = await this.connections.call(agent, "task.list", { claimable: true, limit });
        offers.push(...tasks.map((task) => ({ agent, task })));
      });
    }
    const tried = new Set<string>();
    for (const offer of offers.sort(byUrgency)) {
      const { agent, task } = offer;
      if (tried.has(task.task_id) || !this.hasRoom(agent) || this.isResting(agent)) continue;
      await this.trying(agent, async () => {
        if (!this.mayWake(undefined)) return;
        const { by, at } = await requestBehind(this.connections, offer);
        const cause = await this.causeOf(agent, by, at);
        if (this.mayWake(cause) && tried.add(task.task_id)) await this.runs.start(offer, cause);
      });
    }
    // An agent at work hears of its mail in every tool reply.
    for (const agent of this.settings.nudge ? withMail : []) {
      if (this.runsOf(agent) === 0) await this.trying(agent, () => this.tellOfMail(agent));
    }
  }

  private async tellOfMail(agent: string): Promise<void> {
    const { state } = this.ledger;
    const mail = await newMail(this.connections, state, agent);
    const causes: Cause[] = [];
    for (const { sender, sent_at } of mail) causes.push(await this.causeOf(agent, sender, sent_at));
    const cause = causes.find((candidate) => !this.wakeLimits.isSelfCaused(candidate)) ?? causes[0];
    if (!cause || !this.mayWake(cause)) return;
    this.wakeLimits.spend(cause);
    this.wakeLimits.markAwake(agent, NUDGED_TURN_MS);
    noteNudged(state, agent, mail);
    await this.ledger.save();
    nudge(this.host, agent, mail.length);
  }

  private mayWake(cause: Cause | undefined): boolean {
    const refusal = this.wakeLimits.refusal(cause);
    if (refusal) this.holds.add(refusal);
    return !refusal && !this.poller.signal.aborted;
  }

  private runsOf(agent: string): number {
    return this.runs.all.filter((run) => run.agent === agent).length;
  }

  private hasRoom(agent: string): boolean {
    return this.runs.all.length < this.settings.maxConcurrent && this.runsOf(agent) < this.settings.maxPerAgent;
  }

  private restOf(agent: string): Rest {
    const rest = this.rests.get(agent) ?? new Rest();
    this.rests.set(agent, rest);
    return rest;
  }

  private isResting(agent: string): boolean {
    const { leftMs, until, why } = this.restOf(agent);
    if (leftMs > 0) this.holds.add(`${agent} is left alone until ${formatTime(until)}, after this: ${why}`);
    return leftMs > 0;
  }

  private isAwake(agent: string): boolean {
    return this.wakeLimits.wasAwake({ names: [agent], time: Date.now() });
  }

  private async namesOf(asker: string, agent: string): Promise<string[]> {
    this.roles ??= new Map(
      (await this.connections.call(asker, "agent.list", {})).agents.map(({ id, roles }) => [id, roles]),
    );
    return [...new Set([agent, ...(this.roles.get(agent) ?? [])])];
  }

  private async causeOf(asker: string, author: string, at: string): Promise<Cause> {
    return { names: await this.namesOf(asker, author), time: Date.parse(at) };
  }

  private noteResult({ agentId, sessionKey }: Turn, operation: OperationName, output: unknown): void {
    const { task, tasks = task ? [task] : [], recipients = [] } = output as Result;
    if (task && (operation === "task.claim" || operation === "task.update")) this.runs.noteHeld(sessionKey, task);
    if ((operation !== "task.assign" && operation !== "mail.send") || !this.isAwake(agentId)) return;
    // An agent of another gateway, or a worker, may answer by itself. That gateway's hourly cap can delay the answer.
    const own = [...agentsOf(this.host), OPERATOR];
    for (const name of new Set([...recipients, ...tasks.map(({ assigned_to }) => assigned_to)])) {
      if (!own.includes(name)) this.wakeLimits.markAwake(name, 2 * HOUR);
    }
  }

  private async trying(subject: string, act: () => Promise<void>): Promise<void> {
    try {
      // A server that is down takes seconds to fail each call, which would hold up the gateway's shutdown.
      if (!this.poller.signal.aborted) await act();
    } catch (error) {
      this.holds.add(`Dispatch failed for ${subject}, and will be tried again: ${messageOf(error)}`);
    }
  }
}

interface Result {
  task?: TaskView;
  tasks?: TaskView[];
  recipients?: string[];
}
