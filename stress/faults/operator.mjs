// What the operator does during a round. Each call opens and closes the store, as a command does.
import { setTimeout as sleep } from "node:timers/promises";
import { openMemory } from "memory-sync";
import { STUCK_MS } from "./actors.mjs";
import { recorder } from "./history.mjs";
import { withPlant } from "./plants.mjs";
import { SERIES } from "./workload.mjs";

export function operatorOf({ store, folder, plant, random }) {
  const record = recorder(folder, "operator");
  async function command(op, input, perform) {
    const inOwnConnection = async () => {
      const memory = await openMemory(store);
      return perform(withPlant(memory, plant, random)).finally(memory.close);
    };
    const deadline = Date.now() + STUCK_MS;
    while ((await record.call(op, input, inOwnConnection, () => ({}))).error === "unavailable") {
      if (Date.now() > deadline) throw new Error(`Stuck waiting for the store to take ${op}.`);
      await sleep(20);
    }
  }

  return {
    startSeries() {
      const task = { task_id: SERIES, assigned_to: "builder", title: "Stress", description: "", max_attempts: 1000 };
      Object.assign(task, { priority: "critical", repeat: 0.5 });
      return command("task.assign", task, (memory) => memory.as("coordinator").task.assign(task));
    },

    async pauseForAWhile() {
      const input = { target: random.pick(["builder", "builder", "auditor", "*"]) };
      await command("pause", input, (memory) => memory.pause(input));
      await sleep(250);
      await command("resume", {}, (memory) => memory.resume({}));
    },
  };
}
