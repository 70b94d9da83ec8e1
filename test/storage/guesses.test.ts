import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { backends } from "../support/backends.js";
import { openForTest } from "../support/server.js";

const task = (task_id, fields) => ({ task_id, assigned_to: "builder", title: "t", description: "", ...fields });
const done = (task_id, fields) => ({ task_id, attempt: 1, status: "completed", ...fields });

/** A builder that has claimed task "a", and another process. */
async function holderAndOther(fresh) {
  const clock = { offset: 0 };
  const options = { ...fresh(), durability: "process", clockOffset: () => clock.offset };
  const [one, other] = [await openForTest(options), await openForTest(options)];
  await one.task.assign(task("a"));
  const builder = one.as("builder");
  await builder.task.claim({ lease: 60 });
  return { one, builder, other, clock };
}

describe.each(backends)("on $name, what a process remembers never decides", ({ fresh }) => {
  test("a report on a task that was cancelled elsewhere", async () => {
    const { builder, other } = await holderAndOther(fresh);
    await other.task.cancel({ task_id: "a" });
    await expect(builder.task.update(done("a"))).rejects.toThrow(/cancelled/);
  });

  test("a refusal of a task that was reopened elsewhere", async () => {
    const { builder, other } = await holderAndOther(fresh);
    await builder.task.update({ task_id: "a", status: "failed" });
    await other.task.retry({ task_id: "a" });
    expect((await builder.task.claim({ task_id: "a" })).attempt).toBe(2);
  });

  test("a completion, when a dependant was added elsewhere", async () => {
    const { builder, other } = await holderAndOther(fresh);
    await other.task.assign(task("b", { dependencies: ["a"] }));
    await builder.task.update(done("a"));
    expect((await other.task.show({ task_id: "b" })).task.state).toBe("ready");
  });

  test("a claim by name, after a pause elsewhere", async () => {
    const { one, builder, other } = await holderAndOther(fresh);
    await one.task.assign(task("b"));
    await other.pause();
    await expect(builder.task.claim({ task_id: "b" })).rejects.toThrow(/paused/);
  });

  test("an assignment, when its id was used or changed elsewhere", async () => {
    const { one, other } = await holderAndOther(fresh);
    await other.task.assign(task("b", { title: "other" }));
    await expect(one.task.assign(task("b"))).rejects.toThrow(/already exists/);
    await one.task.assign(task("c"));
    await other.task.edit({ task_id: "c", title: "edited" });
    await expect(one.task.assign(task("c"))).rejects.toThrow(/already exists/);
  });

  test("the time of a report, which is the store's", async () => {
    const { builder, clock } = await holderAndOther(fresh);
    clock.offset = 30_000;
    await sleep(50);
    const before = (await builder.task.show({ task_id: "a" })).task.lease_expires_at;
    await sleep(50);
    const after = (await builder.task.renew({ task_id: "a", attempt: 1 })).task.lease_expires_at;
    expect(Date.parse(after) - Date.parse(before)).toBeGreaterThanOrEqual(30_095);
  });
});
