import fc from "fast-check";
import { expect, test } from "vitest";
import { connect } from "../../src/doors/library/connect.js";
import { MemorySyncError } from "../../src/errors.js";
import { taskKeys } from "../../src/fleet/tasks/task-entries.js";
import { indexKeyOf, indexKeys, indexValueOf } from "../../src/fleet/tasks/task-index.js";
import { backends } from "../support/backends.js";
import { audit } from "../support/records.js";

const agents = { lead: [], b1: ["builder"], b2: ["builder"], auditor: [] };
const slot = fc.nat(4);
const step = fc.record({
  move: fc.constantFrom(
    ...["assign", "assign", "claim", "claim", "claim", "in_progress", "blocked", "completed", "completed", "completed"],
    ...["failed", "pass", "fail", "release", "cancel", "retry", "retry", "wait", "cleanup"],
  ),
  slot,
  dependencies: fc.array(slot, { maxLength: 2 }),
  agent: fc.constantFrom("b1", "b2", "auditor"),
  reviewed: fc.boolean(),
  attempt: fc.constantFrom("none", "current", "current", "earlier"),
});

// A claim by a report that also finishes the work passes through two states in one commit.
const working = ["in_progress", "blocked", "in_review", "completed", "failed"];
const allowedMoves = {
  absent: ["waiting", "ready"],
  waiting: ["ready", "cancelled"],
  ready: ["waiting", "cancelled", ...working],
  in_progress: ["ready", "cancelled", ...working],
  blocked: ["ready", "cancelled", ...working],
  in_review: ["ready", "completed", "failed", "cancelled"],
  completed: ["absent"],
  failed: ["ready", "waiting", "absent"],
  cancelled: ["ready", "waiting", "absent"],
};

function callFor({ move, agent, reviewed }, task_id, dependencies, attempt) {
  if (move === "assign") {
    const fields = { task_id, dependencies, assigned_to: "builder", title: "t", description: "", max_attempts: 2 };
    return ["task.assign", { ...fields, review_by: reviewed ? "auditor" : undefined }, "lead"];
  }
  if (move === "claim") return ["task.claim", {}, agent];
  if (move === "cleanup" || move === "wait") return ["cleanup", { older_than: 5000 }, "lead"];
  if (move === "cancel" || move === "retry") return [`task.${move}`, { task_id }, "lead"];
  if (move === "release") return ["task.release", { task_id, attempt }, reviewed ? "lead" : agent];
  if (move === "pass" || move === "fail") return ["task.audit", audit(move, { task_id, attempt }), "auditor"];
  return ["task.update", { task_id, status: move, attempt }, agent];
}

async function readAll(store, space) {
  return (await store.scan({ ...space.range(), limit: 10_000 })).entries;
}

function checkTask(task, before, tasks) {
  const { state, holder, attempt, assignment } = task;
  const unmet = (assignment.dependencies ?? []).filter((id) => tasks.get(id)?.state !== "completed");
  if (!["completed", "failed", "cancelled"].includes(state)) expect(unmet.length > 0).toBe(state === "waiting");
  if (state !== "in_review") expect(holder !== undefined).toBe(state === "in_progress" || state === "blocked");
  else expect(holder).not.toBe(task.worker);
  expect(task.leaseEnd !== undefined).toBe(holder !== undefined && state !== "blocked");
  expect(attempt).toBeGreaterThanOrEqual(before?.attempt ?? 0);
  if (holder !== undefined && holder !== before?.holder) expect(attempt).toBe(before.attempt + 1);
  if ((task.spent ?? 0) >= 2) expect(state).toBe("failed");
  if (state === "completed" && task.reviewer) expect(task.audit.verdict).toBe("pass");
}

test.each(backends)(
  "on $name, random moves keep to the state machine and indexes match the tasks",
  async ({ fresh }) => {
    let offset = 0;
    const options = { ...fresh(), agents, durability: "process", history: 20, clockOffset: () => offset };
    const connection = await connect(options, { cwd: process.cwd(), env: {} });
    const { store } = connection.engine;
    const movesSeen = new Set();
    let tasks = new Map();
    for (const [at, next] of fc.sample(step, { seed: 6, numRuns: 1200, unbiased: true }).entries()) {
      // A sliding window of ids, so that there is always open work.
      const idOf = (n) => `t${Math.floor(at / 60) + n}`;
      const current = tasks.get(idOf(next.slot))?.attempt ?? 0;
      const attempt = {
        none: undefined,
        current: current || undefined,
        earlier: current > 1 ? current - 1 : undefined,
      }[next.attempt];
      if (next.move === "wait") offset += 3_600_000;
      const [name, input, agent] = callFor(next, idOf(next.slot), next.dependencies.map(idOf), attempt);
      const refusal = await connection.call(name, input, { agent }).then(
        () => undefined,
        (error) => error,
      );
      if (refusal && !(refusal instanceof MemorySyncError)) throw refusal;
      if (input.attempt < current) expect(refusal?.code).toBe("conflict");

      const before = tasks;
      tasks = new Map(
        (await readAll(store, taskKeys)).map(({ value }) => JSON.parse(value)).map((t) => [t.assignment.task_id, t]),
      );
      if (refusal && name !== "task.claim") expect(tasks).toEqual(before);
      for (const id of new Set([...before.keys(), ...tasks.keys()])) {
        const [from, to] = [before.get(id)?.state ?? "absent", tasks.get(id)?.state ?? "absent"];
        if (from !== to) expect(allowedMoves[from], `step ${at}: ${name} from ${from}`).toContain(to);
        if (from !== to) movesSeen.add(`${from} ${to}`);
        if (tasks.has(id)) checkTask(tasks.get(id), before.get(id), tasks);
      }
      const index = (await readAll(store, indexKeys)).map(({ key, value }) => [key, value]);
      expect(new Map(index)).toEqual(
        new Map([...tasks.values()].map((task) => [indexKeyOf(task), indexValueOf(task)])),
      );
      if (at % 20 > 0) continue;
      for (const [state, count] of Object.entries((await connection.call("stats", {})).tasks)) {
        expect(count).toBe([...tasks.values()].filter((task) => task.state === state).length);
      }
    }
    await connection.close();
    expect(movesSeen.size).toBeGreaterThanOrEqual(20);
  },
);
