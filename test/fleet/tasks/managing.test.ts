import { describe, expect, test } from "vitest";
import { codeOf, complete, failure, noticesIn, openFleet, twoDoors } from "../../support/doors.js";
import { openForTest, serve } from "../../support/server.js";

describe.each(twoDoors)("managing tasks on $name", (door) => {
  test("an edit changes only its fields, keeps old and new, and reaches the holder", async () => {
    const { coordinator, builder, assign, show } = await openFleet(door);
    await assign("t", { review_by: "auditor", context_keys: ["plan"], repo: "x" });
    const held = { task_id: "t", attempt: (await builder.task.claim()).attempt };
    const { task, changed } = await coordinator.task.edit({ task_id: "t", title: "New", context_keys: null });
    expect(task).toMatchObject({ title: "New", review_by: "auditor", context_keys: [], repo: "x", holder: "builder" });
    expect(changed).toEqual(["title", "context_keys"]);
    expect((await show("t")).timeline.at(-1)).toMatchObject({
      old: { title: "t", context_keys: ["plan"] },
      new: { title: "New", context_keys: null },
    });
    expect((await builder.mail.inbox()).messages[0].body).toContain('"title":"New"');
    for (const bad of [
      {},
      { title: null },
      { state: "ready" },
      { assigned_to: "bilder" },
      { assigned_by: "research" },
    ]) {
      expect(await codeOf(coordinator.task.edit({ task_id: "t", ...bad })), JSON.stringify(bad)).toBe("invalid");
    }
    await complete(builder, "t", held);
    expect((await coordinator.task.edit({ task_id: "t", review_by: null })).task.state).toBe("completed");
    expect(await codeOf(coordinator.task.edit({ task_id: "t", title: "Late" }))).toBe("conflict");
  });

  test("a new assignee ends the attempt at no cost, and gets what the last holder left", async () => {
    const { coordinator, builder, research, assign } = await openFleet(door);
    await assign("t");
    const held = { task_id: "t", attempt: (await builder.task.claim()).attempt };
    await builder.task.update({ ...held, status: "in_progress", message: "half done, on branch foo" });
    await coordinator.task.edit({ task_id: "t", assigned_to: "research" });
    expect(await builder.task.attempt(held)).toMatchObject({ standing: "lost", reason: "reassigned" });
    expect(await codeOf(complete(builder, "t", held))).toBe("conflict");
    const { task, context } = await research.task.claim();
    expect([task.attempts_used, context.handover.at(-1).last_report]).toEqual([0, "half done, on branch foo"]);
  });

  test("a question reaches the operator once, and its answer the next claim", async () => {
    const { memory, builder, assign } = await openFleet(door);
    await assign("t");
    await builder.task.note({ task_id: "t", message: "Using metric" });
    expect(await codeOf(memory.task.answer({ task_id: "t", message: "Too soon" }))).toBe("conflict");
    for (let n = 0; n < 30; n++) await builder.task.update({ task_id: "t", status: "in_progress", progress_pct: n });
    for (let n = 0; n < 2; n++) await builder.task.update({ task_id: "t", status: "blocked", message: "Oak or pine?" });
    expect(await noticesIn(memory)).toEqual(["question t"]);
    expect((await memory.task.answer({ task_id: "t", message: "Pine" })).task).toMatchObject({
      state: "ready",
      attempts_used: 0,
    });
    expect(await noticesIn(memory)).toEqual([]);
    expect((await builder.task.claim()).context.handover.map(({ kind, message }) => `${kind}: ${message}`)).toEqual([
      "note: Using metric",
      "question: Oak or pine?",
      "answer: Pine",
    ]);
  });

  test("a handover keeps the newest within its bound, and what people said before how attempts ended", async () => {
    const { builder, assign } = await openFleet(door);
    await assign("t");
    await builder.task.note({ task_id: "t", message: "Keep me" });
    for (let n = 0; n < 12; n++) {
      await builder.task.claim();
      await builder.task.release({ task_id: "t", reason: `${n} ${"x".repeat(50_000)}` });
    }
    const { handover } = (await builder.task.claim()).context;
    expect(handover.map(({ kind }) => kind).join(" ")).toBe("omitted note released released released");
    expect([handover.at(-1).message.slice(0, 3), JSON.stringify(handover).length < 25_000]).toEqual(["11 ", true]);
  });

  test.each(["release", "answer", "cancel"])("a blocked holder is fenced after the assigner's %s", async (verb) => {
    const { coordinator, builder, assign } = await openFleet(door);
    await assign("t");
    await builder.task.update({ task_id: "t", status: "blocked" });
    await coordinator.task[verb]({ task_id: "t", ...(verb === "answer" && { message: "Yes" }) });
    if (verb === "cancel") await coordinator.task.retry({ task_id: "t" });
    const { attempt } = await builder.task.claim();
    expect(await codeOf(complete(builder, "t"))).toBe("conflict");
    expect((await complete(builder, "t", { attempt })).task.state).toBe("completed");
  });

  test("a flood is named on the board, and cancelled in one call after a dry run", async () => {
    const { memory, research, builder, assign } = await openFleet(door);
    await assign("mine");
    const tasks = Array.from({ length: 600 }, (_, n) => ({
      task_id: `f${n}`,
      ...(n > 0 && n < 150 && { parent: "f0" }),
    }));
    await research.task.assign({ assigned_to: "builder", title: "Again", description: "", tasks });
    await builder.task.update({ task_id: "f599", status: "failed" });
    expect((await memory.board()).floods).toEqual([{ agent: "research", open_tasks: 599 }]);
    expect(await codeOf(memory.task.cancel({}))).toBe("invalid");
    const { revision } = await memory.stats();
    expect((await memory.task.cancel({ assigned_by: "research", dry_run: true })).count).toBe(600);
    expect((await memory.stats()).revision).toBe(revision);
    expect(await memory.task.cancel({ assigned_by: "research" })).toMatchObject({ count: 600, skipped: [] });
    expect((await memory.board()).counts).toMatchObject({ ready: 1, waiting: 0, failed: 0, cancelled: 600 });
    const retried = await memory.task.retry({ task_ids: ["f599", "mine", "nobody"] });
    expect([retried.task_ids, retried.skipped.map(({ task_id }) => task_id)]).toEqual([["f599"], ["mine", "nobody"]]);
  });

  test("involving finds an agent's tasks a page at a time, by whatever name they reached it", async () => {
    const { coordinator, builder, assign } = await openFleet(door);
    await coordinator.agent.register({ id: "builder", roles: ["crew"] });
    for (const id of ["done", "held", "unclaimed"]) await assign(id, { assigned_to: "crew" });
    await assign("submitted", { assigned_to: "crew", review_by: "auditor" });
    await assign("own");
    for (const id of ["done", "submitted"]) await complete(builder, id);
    await builder.task.claim({ task_id: "held" });
    const idsOf = async (involving, cursor) => {
      const page = await coordinator.task.list({ involving, limit: 1, cursor });
      return [...page.tasks.map(({ task_id }) => task_id), ...(page.cursor ? await idsOf(involving, page.cursor) : [])];
    };
    expect(await idsOf("builder")).toEqual(["held", "submitted", "own", "done"]);
    expect(await idsOf("auditor")).toEqual(["submitted"]);
    expect((await coordinator.task.cancel({ involving: "builder" })).task_ids).toEqual(["held", "submitted", "own"]);
  });

  test("old failures never hide a stuck task, direct or not, and each filter finds its own", async () => {
    const { memory, coordinator, builder, assign, pass, show } = await openFleet(door);
    const tasks = Array.from({ length: 52 }, (_, n) => ({ task_id: `f${n}`, priority: "critical" }));
    await coordinator.task.assign({ assigned_to: "builder", title: "t", description: "", tasks });
    for (const { task_id } of tasks) await builder.task.update({ task_id, status: "failed" });
    await assign("near", { dependencies: ["ghost"], priority: "low" });
    await assign("far", { dependencies: ["near"], priority: "low" });
    await assign("late", { deadline: "2001-01-01", assigned_to: "research" });
    await builder.task.claim({ task_id: (await assign("dead", { priority: "high" })).task_id });
    pass(3600);
    const { attention, more } = await memory.board({ limit: 5 });
    expect([attention.map(({ task_id }) => task_id), more]).toEqual([
      ["dead", "late", "near", "far", expect.stringMatching(/^f\d/)],
      true,
    ]);
    expect(await show("far")).toMatchObject({ reason: "stuck", next: [{ input: { task_id: "ghost" } }, {}, {}] });
    const ids = async (filter) => {
      const found = [];
      for (let page = {}; page.cursor !== null; found.push(...page.tasks.map(({ task_id }) => task_id))) {
        page = await memory.task.list({ ...filter, limit: 7, cursor: page.cursor });
      }
      return found;
    };
    expect(await ids({ attention: "stuck" })).toEqual(["near", "far"]);
    expect(await ids({ holder: "builder", assigned_by: "coordinator" })).toEqual(["dead"]);
    expect(new Set(await ids({ attention: "failed" })).size).toBe(52);
    expect((await memory.task.graph({ task_id: "far" })).tasks.map((task) => task.attention)).toEqual([
      "stuck",
      "stuck",
      null,
    ]);
  });
});

test("where identity is proved, only the assigner or an admin edits or answers, and only an admin pauses", async () => {
  const { url, token } = await serve();
  const as = async (agent, access) => openForTest({ url, token: await token(agent, access) });
  const [lead, builder, admin] = [await as("coordinator"), await as("builder"), await as("ada", "admin")];
  const t = { task_id: "t" };
  await lead.task.assign({ ...t, assigned_to: "builder", title: "t", description: "", review_by: "operator" });
  const other = await as("research");
  expect(await codeOf(other.task.assign({ parent: "t", assigned_to: "builder", title: "", description: "" }))).toBe(
    "forbidden",
  );
  await builder.task.update({ ...t, status: "blocked" });
  const calls = [
    builder.task.edit({ ...t, review_by: null }),
    builder.task.answer({ ...t, message: "Yes" }),
    lead.pause(),
  ];
  expect(await Promise.all([...calls, builder.mail.inbox({ recipient: "operator" })].map(codeOf))).toEqual(
    Array(4).fill("forbidden"),
  );
  expect((await builder.task.show(t)).allowed).toEqual(["task.note", "task.release"]);
  await admin.task.edit({ ...t, title: "New" });
  await complete(builder, "t");
  const verdict = { ...t, verdict: "pass", findings: [], overall_score: 100 };
  expect((await failure(lead.task.audit(verdict))).code).toBe("forbidden");
  expect((await admin.task.audit(verdict)).task).toMatchObject({ state: "completed", audit: { reviewed_by: "ada" } });
});
