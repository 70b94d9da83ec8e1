import { type HostSettings, hostProgram } from "../../worker/hosts/host-program.js";
import type { Program } from "../../worker/program.js";
import type { Invocation } from "../invocation.js";

/** The program of `work --host`. */
export async function workerHost(invocation: Invocation, agent: string, settings: HostSettings): Promise<Program> {
  const { agents } = await invocation.call("agent.list", {});
  const roles = agents.find(({ id }) => id === agent)?.roles ?? [];
  // From the store, since a server goes by its own settings.
  const { budgets } = await invocation.call("board", { limit: 1 });
  const { "*": fleet, ...others } = Object.fromEntries(
    budgets.map(({ scope, usdPerDay }) => [scope, usdPerDay === null ? {} : { usdPerDay }]),
  );
  const budget = { ...fleet, agents: others };
  return hostProgram(settings, { env: invocation.terminal.env, budget, names: [agent, ...roles] });
}
