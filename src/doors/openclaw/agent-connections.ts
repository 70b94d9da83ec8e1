import { isServerUrl } from "../../config/find-store.js";
import { rolesByAgent, type Settings } from "../../config/settings.js";
import { hasCode } from "../../errors.js";
import { type Connection, localConnection, OWNER, type Trust } from "../../operations/connection.js";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.js";
import { connect } from "../library/connect.js";
import type { Host } from "./host.js";
import { configOf, storeSettings } from "./settings.js";

const PROVEN_AGENT: Trust = { access: "agent", proven: true };

/** The way to the store for each of the host's agents. A server's token stands for one agent, so each has its own. */
export class AgentConnections {
  private constructor(
    readonly settings: Settings,
    private readonly owner: Connection,
    private readonly common: Connection,
    private readonly own: Map<string, Connection>,
  ) {}

  static async open(host: Host): Promise<AgentConnections> {
    const settings = await storeSettings(host);
    const { token, tokens = {} } = configOf(host);
    // Neither the gateway's working folder nor its environment chooses the store.
    const surroundings = { cwd: host.runtime.state.resolveStateDir(), env: {} };
    const open = (trust: Trust, token: string | undefined, onNotice = (_message: string) => {}) =>
      connect({ ...settings, token, onNotice }, surroundings, trust);

    const anyToken = token ?? Object.values(tokens)[0];
    const owner = await open(OWNER, anyToken, (message) => host.logger.warn(`memory-sync: ${message}`));
    const common = owner.engine ? localConnection(owner.engine, PROVEN_AGENT) : await open(PROVEN_AGENT, anyToken);
    const own = new Map<string, Connection>();
    for (const [agent, secret] of isServerUrl(settings.url) ? Object.entries(tokens) : []) {
      own.set(agent.toLowerCase(), await open(PROVEN_AGENT, secret));
    }
    return new AgentConnections(settings, owner, common, own);
  }

  connectionOf(agent: string): Connection {
    return this.own.get(agent) ?? this.common;
  }

  call<Name extends OperationName>(agent: string, name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    return this.connectionOf(agent).call(name, input, { agent });
  }

  async revision(): Promise<number> {
    return (await this.owner.call("changes", { from_now: true, limit: 1 })).cursor;
  }

  /** So that programs outside the gateway know this agent too. A server lets only an admin's token do it. */
  async register(id: string): Promise<void> {
    const roles = rolesByAgent(this.settings).get(id);
    try {
      await this.owner.call("agent.register", roles?.length ? { id, roles: [...roles] } : { id });
    } catch (error) {
      if (!hasCode(error, "forbidden")) throw error;
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.owner, this.common, ...this.own.values()].map((connection) => connection.close()));
  }
}
