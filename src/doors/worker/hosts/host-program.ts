// A coding host as a worker's program. Its result is what it reports through the fleet's tools.

import type { Settings } from "../../../config/settings.js";
import type { Program, Run } from "../program.js";
import { checkCostBudget, withinCostBudget } from "./cost-budget.js";
import { requireHost } from "./find-host.js";
import { launchHost } from "./launch-host.js";
import { type HostName, hosts } from "./list.js";
import { promptFor } from "./prompt.js";
import { removeAbandonedRuns } from "./run-folder.js";

export interface HostSettings {
  host: HostName;
  args?: readonly string[] | undefined;
  instructions?: string | undefined;
}

export interface HostSurroundings {
  env: NodeJS.ProcessEnv;
  budget?: Settings["budget"];
  /** The worker's name and its roles. */
  names?: readonly string[] | undefined;
}

/** Rejects when no task could be done, so that none is claimed. */
export async function hostProgram(settings: HostSettings, surroundings: HostSurroundings): Promise<Program> {
  const { host: name, args = [], instructions } = settings;
  const { env, budget, names = [] } = surroundings;
  const host = hosts[name];
  const limitsCost = checkCostBudget(host, budget, names);
  const program = await requireHost(name, env);
  removeAbandonedRuns(env);
  return {
    async launch(run) {
      const prompt = await promptFor(run, host, instructions);
      const launch = (metered: Run, usdLeft?: number) => launchHost(host, metered, { program, args, prompt, usdLeft });
      return limitsCost ? withinCostBudget(run, launch) : launch(run);
    },
  };
}
