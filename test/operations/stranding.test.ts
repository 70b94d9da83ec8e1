import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { codeOf, doors, failure, openFleet } from "../support/doors.js";
import { audit } from "../support/records.js";
import { scratchFolder } from "../support/scratch.js";

const complete = (agent, task_id) => agent.task.update({ task_id, status: "completed" });

describe.each(doors)("no work is stranded on $name", (door) => {
  test("a task's only reviewer is not given the work, which nobody could then review", async () => {
    const agents = { b1: ["builder", "senior"], b2: ["builder"], solo: ["painter"] };
    const { memory, assign } = await openFleet(door, { agents });
    const [b1, b2] = ["b1", "b2"].map(memory.as);
    await assign("t1");
    await memory.task.edit({ task_id: "t1", review_by: "senior" });
    await assign("t2", { priority: "low" });
    expect(await codeOf(complete(b1, "t1"))).toBe("forbidden");
    expect((await b1.task.claim()).task.task_id).toBe("t2");
    await complete(b2, "t1");
    expect((await b1.task.audit(audit("pass"))).task.state).toBe("completed");

    expect(await codeOf(assign("t3", { assigned_to: "painter", review_by: "solo" }))).toBe("invalid");
    expect(await codeOf(assign("t4", { assigned_to: "solo", review_by: "painter" }))).toBe("invalid");
  });

  test("the only reviewer does not take over the work when its lease lapses", async () => {
    const { memory, assign, pass } = await openFleet(door, { agents: { b1: ["builder"], b2: ["builder"] } });
    await assign("t1", { review_by: "b1" });
    await memory.as("b2").task.claim();
    pass(3600);
    expect(await codeOf(memory.as("b1").task.claim())).toBe("not_found");
  });

  test("the retry that a refusal asks for works, in a fleet that never calls claim", async () => {
    const { memory, coordinator, assign, pass } = await openFleet(door, { agents: { a: ["builder"], b: ["builder"] } });
    await assign("t1", { max_attempts: 1 });
    await memory.as("a").task.update({ task_id: "t1", status: "in_progress" });
    expect(await codeOf(coordinator.task.retry({ task_id: "t1" }))).toBe("conflict");
    pass(3600);
    expect((await failure(complete(memory.as("b"), "t1"))).details.next).toEqual([
      { operation: "task.retry", input: { task_id: "t1" } },
    ]);
    await coordinator.task.retry({ task_id: "t1" });
    expect((await complete(memory.as("b"), "t1")).task.state).toBe("completed");
  });

  test("an agent that was once replaced is told to claim a task that is ready again", async () => {
    const { builder, assign, pass } = await openFleet(door);
    await assign("t1");
    await builder.task.claim();
    pass(3600);
    await builder.task.release({ task_id: "t1", attempt: (await builder.task.claim()).attempt });
    expect((await failure(complete(builder, "t1"))).message).toContain("claim it first");
  });

  test("a claim under a misspelt name says so, and one that waited is not told to wait", async () => {
    const { memory, builder } = await openFleet(door);
    expect((await failure(memory.as("bulder").task.claim())).message).toContain('Did you mean "builder"?');
    expect((await failure(builder.task.claim({ wait: 0.01 }))).message).toBe("There is nothing for builder to claim.");
  });

  test("a name that has only read is not a known agent, and one that has sent mail is", async () => {
    const { memory, builder } = await openFleet(door);
    const send = (from, recipient) => from.mail.send({ recipient, subject: "s", body: "b" });
    await memory.write({ key: "k", value: 1 });
    for (const name of ["bulder", "scout"]) await memory.as(name).read({ key: "k" });
    await send(memory.as("scout"), "builder");
    expect((await memory.stats()).agents.bulder.read_count).toBe(1);
    expect((await failure(send(builder, "bulder"))).message).toContain('Did you mean "builder"?');
    expect((await send(builder, "scout")).recipients).toEqual(["scout"]);
    expect((await send(builder, "*broadcast*")).recipients).not.toContain("bulder");
  });
});

test.each(["file", "sqlite"])("an agent that only read a %s store of memory_sync.py stays known", async (backend) => {
  const path = scratchFolder();
  cpSync(new URL(`../fixtures/original/${backend}-store/shared_memory`, import.meta.url), path, { recursive: true });
  // The first message upgrades the store.
  for (const subject of ["before", "after"]) {
    const memory = await openMemory({ path, onNotice() {} });
    const sent = await memory.mail.send({ recipient: "observer", subject, body: "" }).finally(memory.close);
    expect(sent.recipients).toEqual(["observer"]);
  }
});
