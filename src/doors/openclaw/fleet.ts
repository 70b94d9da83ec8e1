import { asMemorySyncError, MemorySyncError } from "../../errors.js";
import { VERSION } from "../../version.js";
import type { ToolReply } from "../tools/conversation.js";
import { errorText } from "../tools/error-text.js";
import { AgentConnections } from "./agent-connections.js";
import { Conversations } from "./conversations.js";
import { Dispatcher } from "./dispatch/dispatcher.js";
import type { Host, TurnContext } from "./host.js";

const BRIEFING_TOKENS = 400;

interface Opened {
  connections: AgentConnections;
  conversations: Conversations;
}

function fleets(): Map<string, Fleet> {
  const shared = globalThis as Record<symbol, Map<string, Fleet> | undefined>;
  const slot = Symbol.for("memory-sync.fleets");
  shared[slot] ??= new Map();
  return shared[slot];
}

/**
 * All that the plugin does in a gateway. The host loads several copies of the plugin's code, and they share one of
 * these, so that a conversation is the same in each and an error is always of this copy's class.
 */
export class Fleet {
  private opening: Promise<Opened> | undefined;
  private dispatcher: Dispatcher | undefined;

  static of(host: Host): Fleet {
    const state = host.runtime.state.resolveStateDir();
    const key = JSON.stringify([VERSION, state, host.pluginConfig ?? {}]);
    const fleet = fleets().get(key) ?? new Fleet(key, state);
    fleets().set(key, fleet);
    return fleet;
  }

  private constructor(
    private readonly key: string,
    readonly state: string,
  ) {}

  /** Never throws: the host would turn that into a bare 500. */
  async callTool(
    host: Host,
    turn: TurnContext,
    tool: string,
    input: unknown,
    signal?: AbortSignal,
  ): Promise<ToolReply> {
    try {
      const { agentId } = turn;
      if (!agentId) throw new MemorySyncError("forbidden", "OpenClaw named no agent for this call. Call it as one.");
      const { conversations } = await this.open(host);
      const reply = await conversations.of({ ...turn, agentId }).call(tool, input, { signal });
      this.dispatcher?.noteToolCall({ ...turn, agentId });
      return reply;
    } catch (thrown) {
      const error = asMemorySyncError(thrown);
      return { text: errorText(error, tool), error: error.code };
    }
  }

  /** Undefined when there is nothing to say. */
  async briefing(host: Host, agent: string): Promise<string | undefined> {
    const { connections } = await this.open(host);
    const { text, empty } = await connections.call(agent, "brief", { max_tokens: BRIEFING_TOKENS, wording: "tools" });
    return empty ? undefined : text;
  }

  async start(host: Host): Promise<void> {
    // A turn that went on through a reload has opened the store again, with the settings from before it.
    for (const other of fleets().values()) if (other !== this && other.state === this.state) await other.stop();
    const { connections, conversations } = await this.open(host);
    this.dispatcher ??= await Dispatcher.open(host, connections, conversations);
    this.dispatcher.start();
  }

  async stop(): Promise<void> {
    fleets().delete(this.key);
    await this.dispatcher?.close();
    await (await this.opening?.catch(() => undefined))?.connections.close();
  }

  private open(host: Host): Promise<Opened> {
    this.opening ??= AgentConnections.open(host).then(
      (connections) => ({ connections, conversations: new Conversations(connections) }),
      (error) => {
        this.opening = undefined;
        throw error;
      },
    );
    return this.opening;
  }
}
