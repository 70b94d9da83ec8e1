import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { limits } from "../../src/limits.js";
import { codeOf, doors, openFleet } from "../support/doors.js";

const t = { task_id: "t", attempt: 1 };

async function running(door) {
  const fleet = await openFleet(door);
  await fleet.assign("t");
  await fleet.builder.task.claim();
  return { ...fleet, log: (query) => fleet.memory.task.log({ task_id: "t", ...query }) };
}

describe.each(doors)("on $name", (door) => {
  test("a log can be followed as it grows, keeps only its end, and stays out of the change feed", async () => {
    const { memory, builder, log } = await running(door);
    const { cursor } = await memory.changes({ from_now: true });
    await builder.task.capture({ ...t, text: "one\n" });
    expect(await log()).toEqual({ ...t, agent: "builder", text: "one\n", omitted: 0, cursor: 4, live: true });
    const waiting = log({ attempt: 1, after: 4, wait: 20 });
    await builder.task.capture({ ...t, text: "two\n" });
    expect(await waiting).toMatchObject({ text: "two\n", cursor: 8 });

    const kept = "x".repeat(limits.taskLog.characters);
    await builder.task.capture({ ...t, text: `ab${kept}`, end: true });
    expect(await log({ attempt: 1, after: 8 })).toMatchObject({ text: kept, omitted: 2, live: false });
    expect((await memory.changes({ after: cursor })).changes).toEqual([]);
  });

  test("each attempt has its own log, which only its agent writes", async () => {
    const { builder, research, log } = await running(door);
    await builder.task.release(t);
    await builder.task.capture({ ...t, text: "late" });
    expect(await codeOf(research.task.capture({ ...t, text: "forged" }))).toBe("forbidden");
    expect(await codeOf(builder.task.capture({ ...t, attempt: 2, text: "early" }))).toBe("forbidden");
    await builder.task.claim();
    expect(await log()).toMatchObject({ attempt: 2, text: "", agent: null, live: true });
    await builder.task.update({ task_id: "t", attempt: 2, status: "completed" });
    expect(await log()).toMatchObject({ attempt: 1, text: "late" });
    expect(await codeOf(log({ attempt: 3 }))).toBe("not_found");
    expect(await codeOf(log({ after: 1 }))).toBe("usage");
  });

  test("a log expires", async () => {
    const { builder, log, pass } = await running(door);
    await builder.task.capture({ ...t, text: "old" });
    pass(limits.taskLog.days * 86_400);
    expect(await log()).toMatchObject({ text: "", agent: null });
  });
});

const file = doors.find(({ name }) => name === "file");

test("a log is removed with its task", async () => {
  const { memory, builder } = await running(file);
  const stored = async () => readFileSync(`${(await memory.stats()).location}/shared_data.json`, "utf8");
  await builder.task.capture({ ...t, text: "telltale" });
  await builder.task.update({ ...t, status: "completed" });
  expect(await stored()).toContain("telltale");
  await memory.cleanup({ older_than: 0 });
  await memory.compact();
  expect(await stored()).not.toContain("telltale");
});

test("a new log pushes out the oldest, so logs cannot fill a store", async () => {
  const { builder, log } = await running(file);
  for (let attempt = 1; attempt <= limits.taskLog.attempts.file + 1; attempt++) {
    await builder.task.capture({ task_id: "t", attempt, text: "kept" });
    await builder.task.release({ task_id: "t", attempt });
    await builder.task.claim();
  }
  expect([(await log({ attempt: 1 })).text, (await log({ attempt: 2 })).text]).toEqual(["", "kept"]);
});
