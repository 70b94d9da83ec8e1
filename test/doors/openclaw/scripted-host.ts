import { onTestFinished, vi } from "vitest";
import { AgentConnections } from "../../../src/doors/openclaw/agent-connections.js";
import { Conversations } from "../../../src/doors/openclaw/conversations.js";
import { Dispatcher } from "../../../src/doors/openclaw/dispatch/dispatcher.js";
import { forgetGateway } from "../../../src/doors/openclaw/dispatch/runs.js";
import { openMemory } from "../../../src/index.js";
import { scratchFolder } from "../../support/scratch.js";

export const AGENTS = ["coordinator", "builder", "auditor"];

/** A turn that a person began. */
export const PERSON = { messageChannel: "webchat", senderIsOwner: true };

/** OpenClaw's plugin API, with runs that last until the test ends them. */
export function scriptedHost({ config = {}, agents = AGENTS, state = scratchFolder(), hooks } = {}) {
  const hostConfig = {
    agents: agents ? { entries: Object.fromEntries(agents.map((agent) => [agent, {}])) } : undefined,
    plugins: { entries: { "memory-sync": { hooks } } },
  };
  const seen = { runs: [], nudges: [], stopped: [], warnings: [], tools: new Map(), hooks: new Map(), services: [] };
  const subagent = {
    async run({ sessionKey, message }) {
      let end: (outcome: object) => void;
      const outcome = new Promise((resolve) => {
        end = resolve;
      });
      const run = { agentId: sessionKey.split(":")[1], sessionKey, message, outcome, end, messages: [] };
      return { runId: String(seen.runs.push(run) - 1) };
    },
    waitForRun: ({ runId }) => seen.runs[runId].outcome,
    getSessionMessages: async ({ sessionKey }) => seen.runs.find((run) => run.sessionKey === sessionKey),
    async deleteSession({ sessionKey }) {
      seen.stopped.push(sessionKey);
      seen.runs.find((run) => run.sessionKey === sessionKey).end({ status: "error", error: "aborted" });
      await new Promise(setImmediate);
    },
  };
  return {
    seen,
    registrationMode: "full",
    config: hostConfig,
    pluginConfig: config,
    logger: { info() {}, warn: (message) => seen.warnings.push(message) },
    runtime: {
      config: { current: () => hostConfig },
      state: { resolveStateDir: () => state },
      subagent,
      system: { enqueueSystemEvent: (text, to) => seen.nudges.push({ text, ...to }), requestHeartbeat() {} },
    },
    registerTool: (make, { name }) => seen.tools.set(name, make),
    registerService: (service) => seen.services.push(service),
    registerCli() {},
    on: (hook, handle) => seen.hooks.set(hook, handle),
  };
}

/** Moves `Date` on, and with it the clock of a file or SQLite store. Timers stay real. */
export function pass(minutes) {
  if (!vi.isFakeTimers()) {
    vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, advanceTimeDelta: 1 });
    onTestFinished(() => vi.useRealTimers());
  }
  vi.setSystemTime(Date.now() + minutes * 60_000);
}

/** Dispatch on a real store, taking a step only when told to, so that a test can say what did not happen. */
export async function steppedGateway(store, { agents, ...config } = {}, hostAgents = AGENTS) {
  const host = scriptedHost({ config: { ...store, ...(agents && { agents }), ...config }, agents: hostAgents });
  let parts: { link; conversations; dispatcher };
  async function load() {
    const link = await AgentConnections.open(host);
    const conversations = new Conversations(link);
    parts = { link, conversations, dispatcher: await Dispatcher.open(host, link, conversations) };
  }
  async function unload() {
    await parts.dispatcher.close();
    await parts.link.close();
  }
  await load();
  onTestFinished(unload);

  const step = () => parts.dispatcher.step();
  await step();
  return {
    ...host.seen,
    host,
    step,
    /** Calls a tool in a run's conversation, or in any other turn. */
    async tool(turn, name, input) {
      const reply = await parts.conversations.of(turn).call(`fleet_${name}`, input);
      parts.dispatcher.noteToolCall(turn);
      return reply;
    },
    async end(run, outcome = {}) {
      run.end({ status: "ok", endedAt: Date.now(), ...outcome });
      await new Promise(setImmediate);
      await step();
    },
    async reload(changes = {}) {
      await unload();
      Object.assign(host.pluginConfig, changes);
      await load();
      await step();
    },
    async restart() {
      forgetGateway();
      await this.reload();
    },
  };
}

/** The same store, from outside the gateway. */
export async function outside(store) {
  const memory = await openMemory(store);
  onTestFinished(() => memory.close());
  const show = (task_id) => memory.task.show({ task_id });
  return {
    memory,
    show,
    task: async (task_id) => (await show(task_id)).task,
    assign: (task_id, fields = {}, by = memory) =>
      by.task.assign({
        task_id,
        assigned_to: "builder",
        title: `Title of ${task_id}`,
        description: "Do it",
        ...fields,
      }),
  };
}

export const newStore = () => ({ path: scratchFolder(), backend: "sqlite", durability: "process" });

export async function fleetOn(store, config, hostAgents) {
  return { gateway: await steppedGateway(store, config, hostAgents), ...(await outside(store)) };
}

/** Which task each run was started on. */
export const startedOn = ({ runs }) =>
  runs.map(({ agentId, message }) => `${agentId} ${/Title of (\w+)/.exec(message)[1]}`);
