import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { backends } from "../../support/backends.js";
import { agentProcess, CLEAN_EXIT } from "../../support/processes.js";
import { openForTest } from "../../support/server.js";
import { freshUrl, hasDatabase } from "../../support/test-database.js";

const TASKS = 200;
const RIVALS = 4;
const queue = {
  assigned_to: "builder",
  title: "t",
  description: "",
  tasks: Array.from({ length: TASKS }, (_, n) => ({ task_id: `${n}` })),
};

test.each(backends)(
  "on $name, rivals for one queue take each task once, in order, and seldom start again",
  async ({ fresh }) => {
    const store = { ...fresh(), durability: "process" };
    const rivals = await Promise.all(
      Array.from({ length: RIVALS }, () => connect(store, { cwd: process.cwd(), env: {} })),
    );
    onTestFinished(() => Promise.all(rivals.map((rival) => rival.close())));
    await rivals[0].call("task.assign", queue);
    const commits = rivals.map((rival) => vi.spyOn(rival.engine.store, "commit"));
    const as = { agent: "builder" };
    const claims = [];
    let clock = 0;
    const claimBy = async (call) => {
      const [asked, claim] = [++clock, await call()];
      if (claim) claims.push({ id: Number(claim.task.task_id), asked, answered: ++clock });
      return claim;
    };
    const drain = async (rival) => {
      let claim = await claimBy(() => rival.call("task.claim", {}, as).catch(() => null));
      for (let count = 0; claim; count++) {
        // In one process they would otherwise keep step, and the same one would win every race.
        if (count % 10 === 0) await sleep(2);
        const report = { task_id: claim.task.task_id, attempt: claim.attempt, status: "completed", claim_next: true };
        claim = await claimBy(async () => (await rival.call("task.update", report, as)).next_claim);
      }
    };
    await Promise.all(rivals.map(drain));
    expect(claims.map(({ id }) => id).sort((a, b) => a - b)).toEqual([...queue.tasks.keys()]);
    const wasOvertaken = (one) => claims.some((other) => other.id > one.id && other.answered < one.asked);
    expect(claims.filter(wasOvertaken)).toEqual([]);
    // Racing, they would make a commit each for every task.
    expect(commits.reduce((sum, { mock }) => sum + mock.calls.length, 0)).toBeLessThan(2.25 * TASKS);
  },
);

test.skipIf(!hasDatabase()).each([
  ["one agent", 2.5],
  ["an agent for each call", 3.75],
])("on postgres, processes with many calls out of step, as %s, seldom start again", async (agents, mostTrips) => {
  const store = { url: freshUrl(), durability: "process" };
  const rivals = await Promise.all(Array.from({ length: RIVALS }, () => openForTest(store)));
  await rivals[0].task.assign({ ...queue, tasks: Array.from({ length: 600 }, (_, n) => ({ task_id: `${n}` })) });
  const lanes = rivals.flatMap((rival, at) =>
    Array.from({ length: 12 }, (_, lane) => [rival, agents === "one agent" ? "builder" : `builder-${at}-${lane}`]),
  );
  for (const [rival, id] of lanes) await rival.agent.register({ id, roles: ["builder"] });
  const query = vi.spyOn(pg.Client.prototype, "query");
  onTestFinished(() => query.mockRestore());
  const drain = async (agent) => {
    const claim = () => agent.task.claim().catch(() => null);
    for (let held = await claim(); held; held = await claim()) {
      await sleep((Number(held.task.task_id) * 7) % 20);
      await agent.task.update({ task_id: held.task.task_id, attempt: held.attempt, status: "completed" });
    }
  };
  await Promise.all(lanes.map(([rival, id]) => drain(rival.as(id))));
  // Alone, each task would take three round trips.
  expect(query.mock.calls.length).toBeLessThan(mostTrips * 600);
  expect((await rivals[0].stats()).tasks.completed).toBe(600);
});

test.each(backends)("on $name, rivals that are killed in the middle of a claim hold up no task", async ({ fresh }) => {
  const store = { ...fresh(), durability: "process" };
  const memory = await openForTest(store);
  await memory.task.assign({ ...queue, max_attempts: 100 });
  const body = `
    const builder = memory.as("builder");
    while ((await memory.stats()).tasks.completed < ${TASKS}) {
      for (let claim = await builder.task.claim({ lease: 1, wait: 0.1 }).catch(() => null); claim; say(1)) {
        const report = { task_id: claim.task.task_id, attempt: claim.attempt, status: "completed", claim_next: true };
        claim = await builder.task.update(report).then((reply) => reply.next_claim, () => null);
      }
    }`;
  let done = 0;
  const doomed = Array.from({ length: 2 }, () =>
    agentProcess(store, body, () => ++done === 30 && doomed.map((each) => each.kill())),
  );
  await Promise.all(doomed.map(({ ended }) => ended));
  expect(await agentProcess(store, body).ended).toEqual(CLEAN_EXIT);
});
