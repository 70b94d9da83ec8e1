import { describe, expect, test } from "vitest";
import { backends } from "../../support/backends.js";
import { AGENTS, fleetOn, newStore, outside, pass, startedOn, steppedGateway } from "./scripted-host.js";

const done = (task_id) => ({ task_id, status: "completed", message: "Built" });

describe.each(backends)("on $name", ({ fresh }) => {
  test("a task goes from builder to auditor, back with the findings, and to completed", async () => {
    const { gateway, memory, assign, task } = await fleetOn(fresh());
    await memory.write({ key: "spec", value: "Blue, with wheels" });
    await assign("cart", { review_by: "auditor", context_keys: ["spec"] });
    await gateway.step();
    const findings = [{ severity: "high", description: "It has no wheels" }];
    const reports = [
      ["task_update", done("cart")],
      ["task_audit", { task_id: "cart", verdict: "fail", overall_score: 20, findings }],
      ["task_update", done("cart")],
      ["task_audit", { task_id: "cart", verdict: "pass", overall_score: 95, findings: [] }],
    ];
    for (const [at, [tool, input]] of reports.entries()) {
      expect((await gateway.tool(gateway.runs[at], tool, input)).error).toBeUndefined();
      await gateway.end(gateway.runs[at]);
    }
    expect(startedOn(gateway)).toEqual(["builder cart", "auditor cart", "builder cart", "auditor cart"]);
    expect(new Set(gateway.runs.map(({ sessionKey }) => sessionKey)).size).toBe(4);
    expect(gateway.runs[0].message).toContain("Blue, with wheels");
    expect(gateway.runs[2].message).toContain("It has no wheels");
    expect(await task("cart")).toMatchObject({ state: "completed", attempts_used: 1 });
    expect(gateway.warnings).toEqual([]);
  });

  test("gateways that share a store start each task once", async () => {
    const store = fresh();
    const config = { dispatch: { maxConcurrent: 9, maxPerAgent: 9 } };
    const gateways = [await steppedGateway(store, config), await steppedGateway(store, config)];
    const { assign } = await outside(store);
    const ids = [..."abcdef"];
    for (const id of ids) await assign(id);
    await Promise.all(gateways.map(({ step }) => step()));
    expect(gateways.flatMap(startedOn).sort()).toEqual(ids.map((id) => `builder ${id}`));
    expect(gateways.flatMap(({ warnings }) => warnings)).toEqual([]);
  });
});

describe("which work starts", () => {
  test("an agent that cannot be registered is named, and stops no other", async () => {
    const { gateway, assign } = await fleetOn(newStore(), {}, ["*broadcast*", "builder"]);
    await assign("t");
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder t"]);
    expect(gateway.warnings).toEqual([expect.stringContaining("Dispatch failed for *broadcast*")]);
  });

  test("the most urgent goes first, and a dependant waits for its dependency", async () => {
    const { gateway, assign } = await fleetOn(newStore(), { dispatch: { maxConcurrent: 1 } });
    await assign("plain");
    await assign("after", { priority: "critical", dependencies: ["urgent"] });
    await assign("urgent", { priority: "high", assigned_to: "auditor" });
    await gateway.step();
    for (const [at, id] of ["urgent", "after"].entries()) {
      await gateway.tool(gateway.runs[at], "task_update", done(id));
      await gateway.end(gateway.runs[at]);
    }
    expect(startedOn(gateway)).toEqual(["auditor urgent", "builder after", "builder plain"]);
  });

  test("a role's tasks are spread over its agents, and nobody is started on a review of their own work", async () => {
    const agents = { builder: ["crew"], auditor: ["crew"] };
    const { gateway, assign } = await fleetOn(newStore(), { agents });
    for (const id of ["a", "b"]) await assign(id, { assigned_to: "crew", review_by: "crew" });
    await gateway.step();
    await gateway.tool(gateway.runs[0], "task_update", done("a"));
    await gateway.end(gateway.runs[0]);
    expect(startedOn(gateway)).toEqual(["builder a", "auditor b"]);
    await gateway.tool(gateway.runs[1], "task_update", { task_id: "b", status: "failed", message: "No" });
    await gateway.end(gateway.runs[1]);
    expect(startedOn(gateway).at(-1)).toBe("auditor a");
  });

  test("tasks that an agent may not take, as their sole reviewer, hide none from the rest of its role", async () => {
    const agents = { auditor: ["crew"], builder: ["crew"] };
    const { gateway, assign } = await fleetOn(newStore(), { agents }, ["auditor", "builder"]);
    for (let at = 0; at < 10; at++) await assign(`t${at}`, { assigned_to: "crew", review_by: "auditor" });
    await assign("own", { assigned_to: "crew", priority: "low" });
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder t0", "auditor own"]);
  });

  test("nothing starts during a pause, nor before its time", async () => {
    const { gateway, memory, assign } = await fleetOn(newStore());
    await memory.pause({ target: "builder" });
    await assign("paused");
    await assign("later", { assigned_to: "auditor", not_before: new Date(Date.now() + 600_000).toISOString() });
    await gateway.step();
    expect(gateway.runs).toEqual([]);
    await memory.resume({ target: "builder" });
    pass(11);
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder paused", "auditor later"]);
  });

  test("work that an outside worker holds is left alone until its lease lapses", async () => {
    const { gateway, memory, assign } = await fleetOn(newStore());
    await assign("theirs", { assigned_to: "research" });
    await assign("held");
    await memory.as("builder").task.claim();
    await gateway.step();
    expect(gateway.runs).toEqual([]);
    pass(31);
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder held"]);
  });

  test("an agent added to the running host becomes known outside, and is started", async () => {
    const { gateway, assign } = await fleetOn(newStore());
    await expect(assign("t", { assigned_to: "writer" })).rejects.toMatchObject({ code: "invalid" });
    gateway.host.config.agents.entries.writer = {};
    await gateway.step();
    await assign("t", { assigned_to: "writer" });
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["writer t"]);
  });

  test("a backlog of others' reviews hides none of the host's own", async () => {
    const { gateway, memory, assign } = await fleetOn(newStore(), {}, AGENTS.slice(2));
    const tasks = Array.from({ length: 520 }, (_, at) => ({ task_id: `t${at}`, review_by: "personal" }));
    await memory.task.assign({ tasks, assigned_to: "research", title: "Other", description: "" });
    await assign("ours", { assigned_to: "research", review_by: "auditor" });
    await Promise.all(
      [...tasks, { task_id: "ours" }].map(({ task_id }) => memory.as("research").task.update(done(task_id))),
    );
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["auditor ours"]);
  });
});

describe("how a run ends", () => {
  async function running(fields, config) {
    const fleet = await fleetOn(newStore(), config);
    await fleet.assign("t", fields);
    await fleet.gateway.step();
    return { ...fleet, run: fleet.gateway.runs[0] };
  }

  test("without a report, it costs an attempt, until the task fails and its assigner is told", async () => {
    const { gateway, memory, task } = await running({ assigned_by: "coordinator" });
    for (const at of [0, 1, 2]) {
      await gateway.end(gateway.runs[at]);
      expect(gateway.runs).toHaveLength(at + 1);
      pass(1);
      await gateway.step();
    }
    expect(gateway.runs).toHaveLength(3);
    expect(await task("t")).toMatchObject({ state: "failed", attempts_used: 3 });
    const { messages } = await memory.as("coordinator").mail.inbox();
    expect(messages[0].body).toContain("ended without a report");
    expect(gateway.nudges).toMatchObject([{ agentId: "coordinator" }]);
  });

  test("a report that comes after its run was given up is refused", async () => {
    const { gateway, run, task } = await running();
    await gateway.end(run);
    pass(1);
    await gateway.step();
    expect((await gateway.tool(run, "task_update", done("t"))).error).toBe("conflict");
    expect(await task("t")).toMatchObject({ state: "in_progress", attempt: 2 });
  });

  test("a long run keeps its lease", async () => {
    const { gateway, task } = await running({}, { dispatch: { maxPerAgent: 2 } });
    for (const minutes of [20, 20, 40]) {
      pass(minutes);
      await gateway.step();
    }
    expect(await task("t")).toMatchObject({ attempt: 1, lapsed: false });
    expect(gateway.runs).toHaveLength(1);
  });

  test("a blocked task stays blocked, at no cost, and starts again once it is released", async () => {
    const { gateway, memory, run, task } = await running();
    await gateway.tool(run, "task_update", { task_id: "t", status: "blocked", message: "Need a key" });
    pass(5);
    await gateway.step();
    await gateway.end(run);
    expect(await task("t")).toMatchObject({ state: "blocked", attempts_used: 0 });
    await memory.task.release({ task_id: "t" });
    await gateway.step();
    expect(gateway.runs).toHaveLength(2);
  });

  test("the run after an answer is told the question, the answer and the notes", async () => {
    const { gateway, memory, run } = await running();
    await memory.task.note({ task_id: "t", message: "Half done, on branch foo" });
    await gateway.tool(run, "task_update", { task_id: "t", status: "blocked", message: "Which port?" });
    await gateway.end(run);
    await memory.task.answer({ task_id: "t", message: "Use 8443" });
    await gateway.step();
    expect(gateway.runs[1].message).toMatch(/on branch foo.*Which port\?.*Use 8443/s);
  });

  test("past its task's timeout it is stopped, which costs an attempt", async () => {
    const { gateway, run, task } = await running({ timeout: 600 });
    for (const stopped of [[], [run.sessionKey]]) {
      pass(6);
      await gateway.step();
      expect(gateway.stopped).toEqual(stopped);
    }
    expect(await task("t")).toMatchObject({ state: "waiting", attempts_used: 1 });
  });

  test("its usage is recorded once, also across a reload, and a spent budget stops it at no cost", async () => {
    const { gateway, run, task } = await running({}, { budget: { tokensPerDay: 100 } });
    const usage = { input: 40, output: 15, cacheWrite: 5, cacheRead: 900, cost: { total: 0.25 } };
    for (const stopped of [[], [run.sessionKey]]) {
      run.messages.push({ timestamp: Date.now() }, { timestamp: Date.now(), usage });
      pass(1);
      await gateway.reload();
      expect(gateway.stopped).toEqual(stopped);
    }
    expect(await task("t")).toMatchObject({ state: "ready", attempts_used: 0, usage: { tokens: 120, cost_usd: 0.5 } });
    expect(gateway.runs).toHaveLength(1);
  });

  test("a run that hands its own task back is left to finish its turn", async () => {
    const { gateway, run } = await running();
    await gateway.tool(run, "task_manage", { action: "release", task_id: "t" });
    await gateway.step();
    expect([gateway.stopped, (await gateway.tool(run, "task_show", { task_id: "t" })).text]).toEqual([
      [],
      expect.stringContaining('"ready"'),
    ]);
  });

  test.each(["cancel", "release"])("task %s by someone else stops the run", async (verb) => {
    const { gateway, memory, run, task } = await running();
    await memory.task[verb]({ task_id: "t" });
    await gateway.step();
    await gateway.step();
    expect(gateway.stopped).toEqual([run.sessionKey]);
    expect(gateway.runs).toHaveLength(verb === "cancel" ? 1 : 2);
    expect((await task("t")).attempts_used).toBe(0);
  });

  test("a run that has reported is left to finish its turn", async () => {
    const { gateway, run } = await running({ review_by: "auditor" });
    await gateway.tool(run, "task_update", done("t"));
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder t", "auditor t"]);
    expect(gateway.stopped).toEqual([]);
  });

  test("what a run claimed for itself is given back too", async () => {
    const { gateway, run, assign, task } = await running();
    await assign("more");
    await gateway.tool(run, "task_update", done("t"));
    await gateway.tool(run, "task_claim", {});
    await gateway.end(run);
    expect(await task("more")).toMatchObject({ holder: null, attempts_used: 1 });
  });

  test("a run that yields to its helpers keeps its task, and may report later", async () => {
    const { gateway, run, task } = await running();
    await gateway.end(run, { yielded: true });
    await gateway.tool(run, "task_update", done("t"));
    expect(await task("t")).toMatchObject({ state: "completed", attempt: 1 });
  });

  test.each([
    [{ status: "timeout", endedAt: undefined }, "builder"],
    [{ status: "pending", endedAt: undefined }, "builder"],
    [{ status: "timeout", pendingError: true }, "builder"],
    [{ status: "timeout" }, null],
  ])("after the host says %j, the holder is %s", async (outcome, holder) => {
    const { gateway, run, task } = await running();
    await gateway.end(run, outcome);
    expect(await task("t")).toMatchObject({ holder, attempt: 1 });
  });

  test("after a model's failure the agent rests, so that an outage does not use up the attempts", async () => {
    const { gateway, run, show } = await running();
    pass(0);
    // The real gateway's words, which come only after minutes of its own retries.
    const error = "⚠️ API rate limit reached. Please try again later.";
    await gateway.end(run, { status: "error", error });
    expect((await show("t")).timeline.at(-1)).toMatchObject({
      event: "released",
      message: `Its run failed: ${error}`,
    });
    expect((await show("t")).task).toMatchObject({ state: "ready", attempts_used: 0 });
    expect(gateway.warnings).toEqual([expect.stringMatching(/builder is left alone until .*rate limit/)]);
    pass(1);
    await gateway.step();
    expect(gateway.runs).toHaveLength(2);
  });

  test("a run that cannot start costs neither an attempt nor the hour's allowance", async () => {
    const { gateway, assign, task } = await fleetOn(newStore(), { dispatch: { maxPerHour: 1 } });
    const { subagent } = gateway.host.runtime;
    const { run } = subagent;
    subagent.run = () => Promise.reject(new Error("The gateway is draining"));
    await assign("t");
    await gateway.step();
    await gateway.step();
    expect(await task("t")).toMatchObject({ state: "ready", attempt: 1, attempts_used: 0 });
    subagent.run = run;
    pass(1);
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder t"]);
  });

  test("after a restart, a dead run's task starts again at once, as a new attempt", async () => {
    const { gateway, task } = await running();
    await gateway.restart();
    expect(gateway.runs).toHaveLength(2);
    expect(await task("t")).toMatchObject({ state: "in_progress", attempt: 2, attempts_used: 1 });
  });

  test("a restart after the report, before the turn's end, repeats nothing", async () => {
    const { gateway, run, task } = await running();
    await gateway.tool(run, "task_update", done("t"));
    await gateway.restart();
    expect(gateway.runs).toHaveLength(1);
    expect((await task("t")).state).toBe("completed");
  });

  test("a run outlives a reload of the plugin, even one that switches dispatch off", async () => {
    const { gateway, run, task } = await running();
    await gateway.reload({ dispatch: { enabled: false } });
    expect(await task("t")).toMatchObject({ holder: "builder", attempt: 1 });
    await gateway.end(run);
    pass(1);
    await gateway.step();
    expect(await task("t")).toMatchObject({ state: "ready", attempts_used: 1 });
    expect(gateway.runs).toHaveLength(1);
  });
});
