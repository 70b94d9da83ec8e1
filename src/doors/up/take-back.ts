// What a dead `up` held goes back at once and at no cost, where it would otherwise wait out its lease.
import type { TaskView } from "../../fleet/tasks/task-view.js";
import { limits } from "../../limits.js";
import type { Connection } from "../../operations/connection.js";
import type { FleetRepository } from "../worker/git/fleet-repository.js";
import { unlessOver } from "../worker/hold.js";

/** Resolves to the number of tasks. */
export async function takeBack(connection: Connection, agents: string[], repository: FleetRepository) {
  let count = 0;
  for (const agent of agents) {
    const { tasks } = await connection.call("task.list", { holder: agent, limit: limits.pageRows });
    // A blocked task waits for its answer, and not for its holder.
    for (const task of tasks.filter(({ state }) => state !== "blocked")) {
      try {
        await handOn(connection, agent, task, repository);
        count++;
      } catch (error) {
        unlessOver(error);
      }
    }
  }
  return count;
}

async function handOn(connection: Connection, agent: string, task: TaskView, repository: FleetRepository) {
  const names = { task_id: task.task_id, attempt: task.attempt };
  // Its agent had said that it was done, so to run it again would do the work twice.
  const branch = task.awaits_submit ? await repository.savedWork(task) : undefined;
  if (branch) await connection.call("task.submit", { ...names, branch }, { agent });
  else await connection.call("task.release", { ...names, reason: "The fleet was restarted." }, { agent });
}
