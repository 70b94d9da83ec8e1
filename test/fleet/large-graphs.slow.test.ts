import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { backends } from "../support/backends.js";

const SIZE = 10_000;
const common = { assigned_to: "builder", title: "t", description: "" };
const link = (n) => ({ task_id: `t${n}`, dependencies: n > 0 ? [`t${n - 1}`] : [] });
const range = (count) => Array.from({ length: count }, (_, n) => n);

/** `work()` is the entries read and the bytes written so far, which shows growth without a clock. */
async function metered(options) {
  const connection = await connect({ ...options, durability: "process" }, { cwd: process.cwd(), env: {} });
  onTestFinished(() => connection.close());
  const { store } = connection.engine;
  const work = { entries: 0, bytes: 0 };
  for (const method of ["get", "scan"]) {
    const read = store[method].bind(store);
    store[method] = async (query) => {
      const result = await read(query);
      work.entries += result.entries.length;
      return result;
    };
  }
  const commit = store.commit.bind(store);
  store.commit = (data) => {
    for (const write of data.writes) work.bytes += write.value?.length ?? 0;
    return commit(data);
  };
  const call = (name, input = {}) => connection.call(name, input, { agent: "builder" });
  const complete = (task_id) => call("task.update", { task_id, status: "completed" });
  const expectLinear = (size = SIZE) => {
    expect(work.entries / size).toBeLessThan(30);
    expect(work.bytes / size).toBeLessThan(3000);
  };
  return { call, complete, expectLinear, counts: async () => (await call("stats")).tasks };
}

describe.each(backends)("large graphs on $name", ({ fresh }) => {
  test("a chain 10,000 deep is assigned in one call, and closing it into a ring is refused", async () => {
    const { call, complete, counts, expectLinear } = await metered(fresh());
    await call("task.assign", { ...common, tasks: range(SIZE).map(link) });
    await expect(call("task.edit", { task_id: "t0", dependencies: [`t${SIZE - 1}`] })).rejects.toThrow(/cycle/);
    await complete("t0");
    expect(await counts()).toMatchObject({ completed: 1, ready: 1, waiting: SIZE - 2 });
    expectLinear();
  });

  test("a task with 10,000 dependants frees them all in the commit that completes it", async () => {
    const { call, complete, counts, expectLinear } = await metered(fresh());
    const dependants = range(SIZE).map(() => ({ dependencies: ["root"] }));
    await call("task.assign", { ...common, tasks: [{ task_id: "root" }, ...dependants] });
    await complete("root");
    expect(await counts()).toMatchObject({ completed: 1, ready: SIZE, waiting: 0 });
    expectLinear();
  });
});

describe("large graphs, a commit at a time", () => {
  const STEPS = 2000;
  const sqlite = backends.find(({ name }) => name === "sqlite");

  test("a chain is built in an awkward order and worked to its end", async () => {
    const { call, complete, counts, expectLinear } = await metered(sqlite.fresh());
    const order = [...range(STEPS).filter((n) => n % 2 === 0), ...range(STEPS).filter((n) => n % 2 === 1)];
    for (const n of order) await call("task.assign", { ...common, ...link(n) });
    for (const n of range(STEPS)) {
      expect((await call("task.claim")).task.task_id).toBe(`t${n}`);
      await complete(`t${n}`);
    }
    expect((await counts()).completed).toBe(STEPS);
    expectLinear(STEPS);
  });

  test("a task with 2,000 dependencies is not rewritten for each", async () => {
    const { call, complete, counts, expectLinear } = await metered(sqlite.fresh());
    const ids = range(STEPS).map((n) => `t${n}`);
    await call("task.assign", { ...common, tasks: [...ids.map((task_id) => ({ task_id })), { dependencies: ids }] });
    for (const id of ids) await complete(id);
    expect(await counts()).toMatchObject({ completed: STEPS, ready: 1 });
    expectLinear(STEPS);
  });
});
