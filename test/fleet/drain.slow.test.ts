import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { backends } from "../support/backends.js";
import { agentProcess } from "../support/processes.js";

const TASKS = 1000;
const random = fc.sample(fc.nat(1_000_000), { seed: 7, numRuns: 20_000, unbiased: true });
const pick = (count) => random.pop() % count;

// All share one name, so only fencing tells them apart. Some outlive their lease and report anyway.
const worker = `
  const builder = memory.as("builder");
  const expected = (code) => (error) => { if (error.code !== code) throw error; };
  await Promise.all(Array.from({ length: 4 }, async () => {
    for (;;) {
      const claim = await builder.task.claim({ lease: 1, wait: 0.2 }).catch(expected("not_found"));
      if (!claim) continue;
      const { task: { task_id }, attempt } = claim;
      if (attempt === 1 && task_id.endsWith("00")) await new Promise((resolve) => setTimeout(resolve, 1800));
      const done = await builder.task.update({ task_id, attempt, status: "completed" }).catch(expected("conflict"));
      say({ task_id, attempt, accepted: done !== undefined });
    }
  }));`;

test.each(backends)("eight processes that keep being killed drain a random graph on $name", async ({ fresh }) => {
  const store = { ...fresh(), durability: "process" };
  await using memory = await openMemory(store);
  const tasks = Array.from({ length: TASKS }, (_, n) => ({
    task_id: `t${n}`,
    dependencies: Array.from({ length: n === 0 ? 0 : pick(4) }, () => `t${pick(n)}`),
  }));
  await memory.task.assign({ assigned_to: "builder", title: "t", description: "", max_attempts: 1000, tasks });

  const reports = [];
  const start = () => agentProcess(store, worker, (report) => reports.push(report));
  const workers = Array.from({ length: 8 }, start);
  const killed = async (one) => expect(await (one.kill() || one.ended)).toEqual({ code: null, stderr: "" });
  let kills = 0;
  while ((await memory.stats()).tasks.completed < TASKS) {
    await sleep(20);
    if (reports.length < (kills + 1) * 60) continue;
    const at = pick(8);
    await killed(workers[at]);
    workers[at] = start();
    kills++;
  }
  await Promise.all(workers.map(killed));

  const timelines = new Map();
  for (const { task_id } of tasks) timelines.set(task_id, (await memory.task.show({ task_id })).timeline);
  const eventsOf = (id, name) => timelines.get(id).filter(({ event }) => event === name);
  for (const { task_id, dependencies } of tasks) {
    const last = timelines.get(task_id).at(-1);
    expect(eventsOf(task_id, "completed")).toEqual([last]);
    expect(last.attempt).toBe(1 + eventsOf(task_id, "taken_over").length);
    const started = eventsOf(task_id, "claimed")[0].timestamp;
    for (const id of dependencies) expect(timelines.get(id).at(-1).timestamp <= started).toBe(true);
  }
  for (const { task_id, attempt, accepted } of reports) {
    expect([task_id, accepted]).toEqual([task_id, attempt === timelines.get(task_id).at(-1).attempt]);
  }
  expect((await memory.as("operator").mail.inbox({ limit: 10_000 })).messages).toHaveLength(TASKS);
  expect(kills).toBeGreaterThan(10);
  expect(tasks.some(({ task_id }) => eventsOf(task_id, "taken_over").length > 0)).toBe(true);
});
