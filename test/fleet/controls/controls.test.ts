import { describe, expect, test } from "vitest";
import { codeOf, complete, doors, failure, noticesIn, openFleet } from "../../support/doors.js";
import { openForTest, serve, sqliteStore } from "../../support/server.js";

const agents = { coordinator: [], research: [], b1: ["builder"], b2: ["builder"] };
const reasonOf = async (promise) => (await failure(promise)).details.reason;

describe.each(doors)("pauses and budgets on $name", (door) => {
  test("a paused role claims nothing by any way and is told why; held tasks finish; a resume wakes it", async () => {
    const { memory, research, assign } = await openFleet(door, { agents });
    const [b1, b2] = ["b1", "b2"].map(memory.as);
    for (const id of ["held", "queued"]) await assign(id);
    await assign("other", { assigned_to: "research" });
    await b1.task.claim();
    expect((await failure(memory.pause({ target: "bilder" }))).details.suggestion).toBe("builder");
    await memory.pause({ target: "builder" });
    const ways = [
      b2.task.claim(),
      b2.task.claim({ task_id: "queued" }),
      complete(b2, "queued"),
      memory.resume({ target: "b2" }),
    ];
    expect(await Promise.all(ways.map(reasonOf))).toEqual(Array(4).fill("paused"));
    expect([(await b2.pending()).claimable, (await memory.board()).paused]).toEqual([0, ["builder"]]);
    expect((await complete(b1, "held", { claim_next: true })).next_claim).toBeNull();
    await research.task.claim();
    expect(await reasonOf(research.task.claim())).toBe("holding");
    const waiting = b2.task.claim({ wait: 30 });
    await memory.resume();
    expect((await waiting).task.task_id).toBe("queued");
  });

  test("a paused agent's claims keep no task from others with its role", async () => {
    const { memory, assign } = await openFleet(door, { agents });
    await memory.pause({ target: "b1" });
    await assign("t");
    const [paused, claim] = await Promise.all([failure(memory.as("b1").task.claim()), memory.as("b2").task.claim()]);
    expect([paused.details.reason, claim.task.task_id]).toEqual(["paused", "t"]);
  });

  test("a report that spends the budget brings no next claim, and the waiting task says why", async () => {
    const { memory, assign, pass, show } = await openFleet(door, { agents, budget: { tokensPerDay: 1000 } });
    pass(86_400 - ((Date.now() / 1000) % 86_400) + 3600);
    for (const id of ["t1", "t2", "t3"]) await assign(id);
    const finish = (id, tokens) => complete(memory.as("b1"), id, { usage: { tokens }, claim_next: true });
    expect((await finish("t1", 400)).next_claim.task.task_id).toBe("t2");
    expect((await finish("t2", 600)).next_claim).toBeNull();
    expect((await show("t3")).why).toContain("The fleet has spent today's budget");
    await memory.pause({ target: "builder" });
    expect(await show("t3")).toMatchObject({
      why: expect.stringContaining("builder is paused"),
      next: [{ operation: "resume", input: { target: "builder" } }],
    });
  });

  test("usage adds up, and a spent budget pauses its role until the UTC day ends", async () => {
    const budget = { usdPerDay: 100, agents: { builder: { tokensPerDay: 1000 } } };
    const { memory, research, assign, pass } = await openFleet(door, { agents, budget });
    const [b1, b2] = ["b1", "b2"].map(memory.as);
    // To one in the morning, so that the day cannot end during the test.
    pass(86_400 - ((Date.now() / 1000) % 86_400) + 3600);
    for (const id of ["t1", "t2", "t3"]) await assign(id);
    await assign("r", { assigned_to: "research" });
    await complete(b1, "t1", { usage: { tokens: 600, cost_usd: 0.1 } });
    const held = { task_id: "t2", attempt: (await b2.task.claim({ lease: 1e6 })).attempt };
    expect(await b2.task.spend({ ...held, usage: { tokens: 400, cost_usd: 0.2 } })).toEqual({ stop: "budget" });
    expect([(await b2.task.attempt(held)).stop, await reasonOf(b1.task.claim())]).toEqual(["budget", "budget"]);
    await complete(research, (await research.task.claim()).task.task_id);
    for (let n = 0; n < 2; n++) expect(await noticesIn(memory)).toEqual(["budget"]);
    expect(await memory.usage({ by: "task" })).toMatchObject({
      total: { tokens: 1000, cost_usd: 0.3 },
      rows: [{ name: "t2" }, { name: "t1", tokens: 600 }],
    });

    pass(86_400);
    await complete(b1, (await b1.task.claim()).task.task_id, { usage: { tokens: 7 } });
    expect(await noticesIn(memory)).toEqual([]);
    expect((await memory.usage({ by: "day" })).rows.map(({ tokens }) => tokens)).toEqual([7, 1000]);
    expect((await memory.usage({ since: "1m" })).rows).toEqual([{ name: "b1", tokens: 7, cost_usd: 0 }]);
  });
});

describe("an agent with a token that loops", () => {
  async function fleet(limits) {
    const { url, token, owner } = await serve({ ...sqliteStore(), limits });
    const [looper, builder] = await Promise.all(
      ["research", "builder"].map(async (agent) => openForTest({ url, token: await token(agent) })),
    );
    return { owner, looper, builder };
  }
  const task = { assigned_to: "builder", title: "Again", description: "" };
  const outcomes = async (count, call) => {
    const all = await Promise.all(
      Array.from({ length: count }, () =>
        call().then(
          () => "ok",
          (error) => error.details.reason,
        ),
      ),
    );
    return [all.filter((each) => each === "ok").length, all.filter((each) => each === "limit").length];
  };

  test("stops at the default limits, and the operator is told once and can undo it", async () => {
    const { owner, looper, builder } = await fleet(undefined);
    await looper.task.assign({ ...task, tasks: Array(480).fill({}) });
    expect(await outcomes(40, () => looper.task.assign(task))).toEqual([20, 20]);
    const shout = () => looper.mail.send({ recipient: "*broadcast*", subject: "Fire", body: "", priority: "critical" });
    expect(await outcomes(210, shout)).toEqual([200, 10]);
    expect(await noticesIn(owner)).toEqual(["limit", "limit"]);
    expect((await owner.stats()).unacknowledged_mail).toMatchObject({ builder: 200, auditor: 200, operator: 2 });

    await owner.task.cancel({ assigned_by: "research" });
    expect((await owner.mail.ack({ all: true, sender: "research" })).count).toBe(800);
    expect([await noticesIn(owner), (await builder.mail.inbox()).messages]).toEqual([[], []]);
    expect((await owner.stats()).unacknowledged_mail).toEqual({});
    await Promise.all([shout(), looper.task.assign(task)]);
  });

  test("is held to the settings, under a key too, but can still report and ask; an admin has no limit", async () => {
    const { owner, looper } = await fleet({ openTasks: 3, subtaskDepth: 1, unacknowledgedMail: 0 });
    await looper.task.assign({ ...task, tasks: [{ task_id: "p" }, { task_id: "c", parent: "p" }] });
    expect(await reasonOf(looper.task.assign({ ...task, parent: "c" }))).toBe("limit");
    const record = (task_id) => ({ ...task, task_id, assigned_by: "research", priority: "low" });
    const writes = ["x", "y"].map((key) => ({ key, schema: "task_assignment", value: record(key) }));
    expect(await reasonOf(looper.transact({ writes }))).toBe("limit");
    expect(await codeOf(owner.read({ key: "x" }))).toBe("not_found");
    expect(await reasonOf(looper.mail.send({ recipient: "human", subject: "Help", body: "" }))).toBe("limit");

    await owner
      .as("research")
      .task.assign({ ...task, assigned_to: "research", tasks: [{ task_id: "own" }, {}, {}, {}] });
    await looper.task.update({ task_id: "own", status: "blocked", message: "Which?" });
    expect(await noticesIn(owner)).toContain("question own");
  });
});
