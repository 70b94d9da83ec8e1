import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { earliestFirst } from "../../../src/fleet/sort-keys.js";
import { assignment } from "../../support/records.js";
import { sqliteStore } from "../../support/server.js";

test("a stored task's own fields with the names of later ones stay inert, through a claim and an edit", async () => {
  const connection = await connect(sqliteStore(), { cwd: process.cwd(), env: {} });
  onTestFinished(() => connection.close());
  const own = { not_before: "2999-01-01", repeat: 60, timeout: "soon", parent: "epic-7" };
  const rank = `2${"~".repeat(10)}${"0".repeat(16)}`;
  // Both entries as 2.0.0 wrote them.
  const task = { assignment: assignment(own), state: "ready", attempt: 0, rank, created: 1, updated: 1, events: [] };
  const writes = [
    { key: "\u0001task\u0001t1", value: JSON.stringify(task) },
    { key: ["", "queue", "ready", "builder", rank, "t1"].join("\u0001"), value: '["t1"]', quiet: true },
  ];
  await connection.engine.store.commit({ agent: "", checks: [], writes, counters: { "tasks.ready": 1 } });

  const call = (name, input) => connection.call(name, input, { agent: "builder" });
  const shown = { assignment_timeout: "soon", assignment_parent: "epic-7", timeout: null, parent: null, repeat: null };
  expect((await call("task.claim", {})).task).toMatchObject({ ...shown, timeout_at: null });
  expect((await call("task.edit", { task_id: "t1", title: "New" })).task).toMatchObject(shown);
  await call("task.update", { task_id: "t1", status: "completed" });
  expect((await call("task.list", {})).tasks).toMatchObject([{ state: "completed" }]);
  expect(
    (await connection.engine.store.read((backend) => backend.summary())).counters["open.coordinator"],
  ).toBeUndefined();
});

test.each(["ready", "blocked"])(
  "the operator is told, once, of a stored %s task whose deadline passes",
  async (state) => {
    let offset = 0;
    const connection = await connect({ ...sqliteStore(), clockOffset: () => offset }, { cwd: process.cwd(), env: {} });
    onTestFinished(() => connection.close());
    const due = Date.now() + 60_000;
    const rank = `2${earliestFirst(due)}${"0".repeat(16)}`;
    const holder = state === "blocked" ? "builder" : undefined;
    const stored = { state, holder, due, attempt: 0, rank, created: 1, updated: 1, events: [] };
    const task = { ...stored, assignment: assignment({ deadline: new Date(due).toISOString() }) };
    const writes = [
      { key: "\u0001task\u0001t1", value: JSON.stringify(task) },
      { key: ["", "queue", state, "builder", rank, "t1"].join("\u0001"), value: '["t1"]', quiet: true },
    ];
    await connection.engine.store.commit({ agent: "", checks: [], writes, counters: { [`tasks.${state}`]: 1 } });
    const causes = async () => {
      await connection.call("tick", {}, {});
      return (await connection.call("mail.inbox", {}, {})).messages.map(({ cause }) => cause);
    };
    expect(await causes()).toEqual([]);
    offset = 61_000;
    expect([await causes(), await causes()]).toEqual([["overdue"], ["overdue"]]);
  },
);
