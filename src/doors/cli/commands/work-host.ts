import { type HostSettings, hostProgram } from "../../worker/hosts/host-program.js";
import type { Program } from "../../worker/program.js";
import type { Invocation } from "../invocation.js";

/** The program of `work --host`. */
export async function workerHost(invocation: Invocation, agent: string, settings: HostSettings): Promise<Program> {
  const { agents } = await invocation.call("agent.list", {});
  const roles = agents.find(({ id }) => id === agent)?.roles ?? [];
  return hostProgram(settings, { env: invocation.terminal.env, names: [agent, ...roles] });
}
