// The `workers` setting, as what `work` takes.
import { toSeconds, type WorkerSettings, workerNames } from "../../config/fleet-settings.js";
import { rolesByAgent, type Settings } from "../../config/settings.js";
import { MemorySyncError } from "../../errors.js";
import { DEFAULT_LEASE_MS } from "../../fleet/tasks/task.js";
import type { FleetRepository } from "../worker/git/fleet-repository.js";
import type { HostName } from "../worker/hosts/list.js";
import { plainCommand } from "../worker/plain-command.js";
import type { Program } from "../worker/program.js";
import type { WorkOptions } from "../worker/work-options.js";

export type Worker = Pick<WorkOptions, "agent" | "program" | "workspace" | "lease" | "timeout" | "stall">;

/** Rejects, naming the setting, for a worker that could do no task. */
export async function workersOf(settings: Settings, env: NodeJS.ProcessEnv, repository: FleetRepository) {
  const roles = rolesByAgent(settings);
  const workers: Worker[] = [];
  for (const [role, worker] of Object.entries(settings.workers ?? {})) {
    const { lease = DEFAULT_LEASE_MS / 1000, timeout, stall } = worker;
    for (const agent of workerNames(role, worker)) {
      const names = [agent, ...(roles.get(agent) ?? [])];
      const program = await programOf(worker, settings, env, names).catch((error) => {
        throw error instanceof MemorySyncError
          ? new MemorySyncError(error.code, `workers.${role}: ${error.message}`)
          : error;
      });
      const workspace = repository.workspaceFor(worker);
      workers.push({
        agent,
        program,
        workspace,
        lease: toSeconds(lease),
        timeout: toSeconds(timeout),
        stall: toSeconds(stall),
      });
    }
  }
  return workers;
}

async function programOf(
  worker: WorkerSettings,
  { budget }: Settings,
  env: NodeJS.ProcessEnv,
  names: string[],
): Promise<Program> {
  const { command, verdict, host, args, instructions } = worker;
  if (command) return plainCommand(command, { verdict: verdict === "exit-code" ? verdict : undefined });
  const { hostProgram } = await import("../worker/hosts/host-program.js");
  return hostProgram({ host: host as HostName, args, instructions }, { env, budget, names });
}
