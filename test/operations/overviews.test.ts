import { describe, expect, test } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { finishedOverTime } from "../../src/fleet/tasks/views/finished-over-time.js";
import { backends } from "../support/backends.js";
import { codeOf, doors, openFleet } from "../support/doors.js";

const total = ({ periods }, outcome) => periods.reduce((sum, period) => sum + period[outcome], 0);
const idsOf = ({ tasks }) => tasks.map((task) => task.task_id).sort();
const finding = (topic) => ({ topic, summary: "", confidence: 0.5, sources: [] });

describe.each(doors)("through $name", (door) => {
  test("finished work is counted in the period in which it finished", async () => {
    const { memory, builder, research, assign, pass } = await openFleet(door);
    expect(total(await memory.task.activity(), "completed")).toBe(0);
    for (const id of ["old", "broken", "dropped", "open"]) await assign(id);
    await assign("new", { assigned_to: "research" });
    const { task } = await builder.task.update({ task_id: "old", status: "completed" });
    pass(7200);
    await research.task.update({ task_id: "new", status: "completed" });
    await builder.task.update({ task_id: "broken", status: "failed" });
    await memory.task.cancel({ task_id: "dropped" });

    const fitted = await memory.task.activity();
    expect(["completed", "failed", "cancelled"].map((outcome) => total(fitted, outcome))).toEqual([2, 1, 1]);
    expect(fitted).toMatchObject({ step: 300, counted_from: null });
    const start = Date.parse(fitted.periods.find((period) => period.completed > 0).start);
    expect(start).toBe(Math.floor(Date.parse(task.updated_at) / 300_000) * 300_000);
    const hour = await memory.task.activity({ span: 3600 });
    expect([hour.step, hour.periods.length, total(hour, "completed")]).toEqual([60, 60, 1]);
  });

  test("the graph holds linked tasks, missing ones too, nearest first and within its limit", async () => {
    const { memory, assign } = await openFleet(door);
    await assign("alone");
    await assign("a");
    await assign("b", { dependencies: ["a"] });
    await assign("c", { dependencies: ["b"] });
    await assign("orphan", { dependencies: ["gone"] });

    const whole = await memory.task.graph();
    expect([idsOf(whole), whole.more]).toEqual([["a", "b", "c", "gone", "orphan"], false]);
    expect(whole.tasks.find((task) => task.task_id === "gone")).toMatchObject({ state: "missing", title: null });
    expect(idsOf(await memory.task.graph({ task_id: "a" }))).toEqual(["a", "b", "c"]);
    expect(idsOf(await memory.task.graph({ task_id: "gone" }))).toEqual(["gone", "orphan"]);
    expect(await memory.task.graph({ task_id: "c", limit: 2 })).toMatchObject({
      tasks: [
        { task_id: "c", dependencies: ["b"] },
        { task_id: "b", dependencies: [] },
      ],
      more: true,
    });
    expect((await memory.task.graph({ limit: 3 })).more).toBe(true);
    expect(await codeOf(memory.task.graph({ task_id: "unheard-of" }))).toBe("not_found");
  });

  test("findings are listed newest first, under any key, bare or enveloped", async () => {
    const { memory, research } = await openFleet(door);
    await research.write({ key: "z", schema: "research_finding", value: finding("bare") });
    await research.finding.share(finding("shared"));
    await research.write({ key: "a", value: { type: "research_finding", version: 1, data: finding("enveloped") } });
    await research.write({ key: "findings/untyped", value: 1 });

    const { findings, more } = await memory.finding.list();
    expect([findings.map((each) => each.finding.topic), more]).toEqual([["enveloped", "shared", "bare"], false]);
    expect(await memory.finding.list({ limit: 1 })).toMatchObject({
      findings: [{ key: "a", agent_id: "research" }],
      more: true,
    });
  });
});

test("past its bound, the count of finished work leaves out only the oldest, and says from when", async () => {
  const store = backends.find(({ name }) => name === "sqlite").fresh();
  const { memory, assign, pass } = await openFleet({ open: (options) => doors[0].open({ ...options, ...store }) });
  const times = [];
  pass(-1000);
  for (let number = 0; number < 30; number++) {
    const agent = number % 5 === 0 ? "research" : "builder";
    pass(10);
    await assign(`t${number}`, { assigned_to: agent });
    times.push((await memory.as(agent).task.update({ task_id: `t${number}`, status: "completed" })).task.updated_at);
  }
  const { engine, close } = await connect(store, { cwd: store.path, env: {} });
  const activity = await finishedOverTime(engine.store, undefined, 10);
  await close();
  expect(total(activity, "completed")).toBe(times.filter((time) => time >= activity.counted_from).length);
  expect(total(activity, "completed")).toBeGreaterThanOrEqual(5);
  expect(total(activity, "completed")).toBeLessThan(20);
});
