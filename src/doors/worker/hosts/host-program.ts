// A coding host as a worker's program. Its result is what it reports through the fleet's tools.
import which from "which";
import { HOST_NAMES } from "../../../config/fleet-settings.js";
import { MemorySyncError } from "../../../errors.js";
import type { Program } from "../program.js";
import { launchHost } from "./launch-host.js";
import { type HostName, hosts } from "./list.js";
import { promptFor } from "./prompt.js";

export interface HostSettings {
  host: string;
  args?: readonly string[] | undefined;
  instructions?: string | undefined;
}

export interface HostSurroundings {
  env: NodeJS.ProcessEnv;
  budget?: { usdPerDay?: number; agents?: Readonly<Record<string, { usdPerDay?: number }>> } | undefined;
  /** The worker's name and its roles. */
  names?: readonly string[] | undefined;
}

export const findHost = (name: HostName, env: NodeJS.ProcessEnv): Promise<string | null> =>
  which(name, { path: env.PATH, nothrow: true });

/** Rejects when no task could be done, so that none is claimed. */
export async function hostProgram(settings: HostSettings, surroundings: HostSurroundings): Promise<Program> {
  const name = HOST_NAMES.find((known) => known === settings.host);
  if (!name) {
    throw new MemorySyncError(
      "usage",
      `There is no host ${JSON.stringify(settings.host)}. Use ${HOST_NAMES.join(", ")}.`,
    );
  }
  const host = hosts[name];
  const costBudget = costBudgetOf(surroundings);
  if (costBudget && !host.reportsCost) {
    const message = `${host.title} reports no cost, so ${costBudget} could never stop it. Use tokensPerDay for it, and usdPerDay under budget.agents for the others.`;
    throw new MemorySyncError("invalid", message);
  }
  const program = await findHost(name, surroundings.env);
  if (!program) {
    const message = `${host.title} is not installed: there is no ${name} on the PATH. Install it with "npm install -g ${host.package}".`;
    throw new MemorySyncError("usage", message);
  }
  return {
    async launch(run) {
      const prompt = await promptFor(run, host, settings.instructions);
      return launchHost(host, run, { program, args: settings.args ?? [], prompt, usdLeft: undefined });
    },
  };
}

/** The setting that limits this worker's cost. */
function costBudgetOf({ budget, names = [] }: HostSurroundings): string | undefined {
  if (budget?.usdPerDay !== undefined) return "budget.usdPerDay";
  const name = names.find((each) => budget?.agents?.[each]?.usdPerDay !== undefined);
  return name && `budget.agents.${name}.usdPerDay`;
}
