import { describe, expect, test } from "vitest";
import { codeOf, doors, failure, openFleet } from "../support/doors.js";
import { audit } from "../support/records.js";

const events = ({ timeline }) => timeline.map(({ event }) => event);
const complete = (agent, task_id, fields) => agent.task.update({ task_id, status: "completed", ...fields });
const subjects = async (agent) => (await agent.mail.inbox()).messages.map(({ subject }) => subject);

describe.each(doors)("tasks on $name", (door) => {
  test("claims go by priority, then deadline, then age, and task list agrees", async () => {
    const { memory, builder, assign } = await openFleet(door);
    await assign("low", { priority: "low", deadline: "1960-01-01" });
    await assign("z-older");
    await assign("a-newer");
    await assign("later", { deadline: "2999-01-01T00:00:00Z" });
    await assign("sooner", { deadline: "2999-01-01T01:00:00+02:00" });
    await assign("critical", { priority: "critical" });
    await assign("other", { assigned_to: "research", priority: "high" });
    const order = ["critical", "sooner", "later", "z-older", "a-newer", "low"];
    const listed = [];
    for (let page = {}; page.cursor !== null; ) {
      page = await memory.task.list({ limit: 2, cursor: page.cursor });
      listed.push(...page.tasks.map(({ task_id, overdue }) => task_id + (overdue ? "!" : "")));
    }
    expect(listed).toEqual(["critical", "other", "sooner", "later", "z-older", "a-newer", "low!"]);
    for (const id of order) expect((await builder.task.claim()).task.task_id).toBe(id);
    expect(await codeOf(builder.task.claim())).toBe("not_found");
    expect(await codeOf(memory.task.list({ cursor: "nonsense" }))).toBe("invalid");
  });

  test("claims made together get different tasks, across agents that share a role", async () => {
    const { memory, coordinator } = await openFleet(door);
    for (const id of ["b1", "b2"]) await memory.agent.register({ id, roles: ["builder"] });
    const tasks = Array.from({ length: 30 }, (_, n) => ({ title: `t${n}` }));
    await coordinator.task.assign({ assigned_to: "builder", description: "", tasks });
    const claims = await Promise.all(tasks.map((_, n) => memory.as(["b1", "b2", "builder"][n % 3]).task.claim()));
    expect(new Set(claims.map(({ task }) => task.task_id)).size).toBe(30);
    expect(await codeOf(memory.as("research").task.claim({ task_id: claims[0].task.task_id }))).toBe("conflict");
  });

  test("a claim brings context values and its dependencies' results, and a waiting one wakes", async () => {
    const { memory, research, builder, assign } = await openFleet(door);
    await memory.write({ key: "plan", value: { shelves: 4 } });
    await assign("a", { assigned_to: "research" });
    await assign("b", { dependencies: ["a"], context_keys: ["plan", "absent", "\u0001task\u0001a"] });
    const waiting = builder.task.claim({ wait: 30 });
    await complete(research, "a", { message: "Use plywood", artifacts: ["notes.md"] });
    expect((await waiting).context).toEqual({
      values: { plan: { shelves: 4 } },
      missing_keys: ["absent", "\u0001task\u0001a"],
      dependencies: [
        {
          task_id: "a",
          title: "a",
          message: "Use plywood",
          artifacts: ["notes.md"],
          output: null,
          state: "completed",
          findings: [],
          warnings: [],
        },
      ],
      findings: [],
      subtasks: [],
      handover: [],
    });
  });

  test("a missing, failed or cancelled dependency holds a task, and show and board say which", async () => {
    const { memory, coordinator, builder, assign, show, stateOf } = await openFleet(door);
    await assign("failing");
    await assign("dropped");
    await assign("t", { dependencies: ["ghost", "failing", "dropped"] });
    await builder.task.update({ task_id: "failing", status: "failed", message: "No saw" });
    await coordinator.task.cancel({ task_id: "dropped" });
    const { waiting_on, why } = await show("t");
    expect(waiting_on.map(({ state }) => state)).toEqual(["missing", "failed", "cancelled"]);
    expect(why).toMatch(/"ghost" \(does not exist/);
    const problems = async () =>
      (await memory.board()).attention.map(({ task_id, problem }) => `${task_id} ${problem}`);
    expect(await problems()).toEqual(["t stuck", "failing failed"]);
    expect(await codeOf(builder.task.claim({ task_id: "t" }))).toBe("conflict");

    await assign("ghost");
    for (const task_id of ["failing", "dropped"]) await coordinator.task.retry({ task_id });
    expect(await problems()).toEqual([]);
    for (const id of ["ghost", "failing"]) await complete(builder, id);
    expect(await stateOf("t")).toBe("waiting");
    await complete(builder, "dropped");
    expect(await stateOf("t")).toBe("ready");
  });

  test("a graph is assigned whole or not at all, and cycles are refused", async () => {
    const { memory, coordinator, assign } = await openFleet(door);
    const graph = (...tasks) => coordinator.task.assign({ assigned_to: "builder", title: "t", description: "", tasks });
    const ring = await failure(graph({ task_id: "a", dependencies: ["b"] }, { task_id: "b", dependencies: ["a"] }));
    expect(ring.message).toContain('"a" needs "b" needs "a"');
    expect((await failure(graph({ task_id: "a" }, { priority: "High" }))).issues[0].path).toBe("tasks[1].priority");
    expect((await memory.task.list()).tasks).toEqual([]);

    await graph({ task_id: "a", dependencies: ["b"] }, { task_id: "b", dependencies: ["c"] });
    expect(await codeOf(assign("c", { dependencies: ["a"] }))).toBe("invalid");
    expect(await codeOf(assign("d", { dependencies: ["d"] }))).toBe("invalid");
    const halves = await Promise.allSettled([
      assign("x", { dependencies: ["y"] }),
      assign("y", { dependencies: ["x"] }),
    ]);
    expect(halves.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  });

  test("an assignment never replaces a task, and says when it had been made before", async () => {
    const { coordinator, builder, assign, show } = await openFleet(door);
    const fields = { task_id: "t1", assigned_to: "builder", title: "t1", description: "", review_by: "auditor" };
    expect((await coordinator.task.assign(fields)).existed).toBe(false);
    const refusal = await failure(assign("t1"));
    expect([refusal.code, refusal.details.next[0].operation]).toEqual(["conflict", "task.edit"]);
    await complete(builder, "t1");
    expect(await coordinator.task.assign({ ...fields, dependencies: [] })).toMatchObject({
      existed: true,
      task: { state: "in_review", review_by: "auditor" },
    });
    expect(events(await show("t1"))).toEqual(["assigned", "claimed", "submitted"]);
  });

  test("a whole record under a key replaces a task until it is claimed", async () => {
    const { coordinator, builder, assign, show } = await openFleet(door);
    const { task_id, assigned_by, assigned_to, priority } = await assign("t1", { dependencies: ["ghost"] });
    const write = (title) => {
      const value = { task_id, assigned_by, assigned_to, priority, title, description: "" };
      return coordinator.write({ key: "k", schema: "task_assignment", value });
    };
    expect((await write("New")).applied).toBe(true);
    expect((await builder.task.claim()).task.title).toBe("New");
    expect((await write("Newer")).applied).toBe(false);
    expect(events(await show("t1"))).toEqual(["assigned", "changed", "claimed"]);
  });

  test("any text is an id", async () => {
    const { builder, assign, stateOf } = await openFleet(door);
    const ids = ["a\u0001b", "\0", "#x", "é".repeat(5000), "\ud800", "__proto__"];
    for (const [at, id] of ids.entries()) await assign(id, { dependencies: ids.slice(0, at) });
    for (const id of ids) await complete(builder, (await builder.task.claim()).task.task_id, { message: id });
    for (const id of ids) expect(await stateOf(id)).toBe("completed");
  });

  test("a dead worker's task goes to the next claim, and the worker is refused under the same name", async () => {
    const { builder, assign, show, pass } = await openFleet(door);
    await assign("t1");
    const first = await builder.task.claim({ lease: 100 });
    pass(90);
    await builder.task.update({ task_id: "t1", status: "in_progress", attempt: first.attempt });
    pass(90);
    expect(await codeOf(builder.task.claim())).toBe("not_found");
    pass(11);
    const second = await builder.task.claim();
    expect(second).toMatchObject({ attempt: 2, task: { lapsed: false, attempts_used: 1 } });
    for (const attempt of [first.attempt, undefined, 3]) {
      expect(await codeOf(complete(builder, "t1", { attempt }))).toBe("conflict");
      expect(await codeOf(builder.task.output({ task_id: "t1", language: "c", files: [], attempt }))).toBe("conflict");
      expect(await codeOf(builder.task.release({ task_id: "t1", attempt }))).toBe("conflict");
    }
    await complete(builder, "t1", { attempt: 2 });
    expect(events(await show("t1"))).toEqual(["assigned", "claimed", "lapsed", "taken_over", "completed"]);
  });

  test("a slow worker that nobody replaced may finish", async () => {
    const { builder, assign, show, pass } = await openFleet(door);
    await assign("t1");
    await builder.task.claim();
    pass(3600);
    expect((await show("t1")).task.lapsed).toBe(true);
    expect((await complete(builder, "t1")).task).toMatchObject({ state: "completed", progress_pct: 100 });
  });

  test("lapses and failed audits together use up max_attempts, and a retry starts afresh", async () => {
    const { coordinator, builder, auditor, assign, stateOf, pass } = await openFleet(door);
    await assign("t1", { review_by: "auditor", max_attempts: 2 });
    await complete(builder, "t1");
    await auditor.task.audit(audit("fail"));
    await builder.task.claim();
    await assign("next", { priority: "low" });
    pass(3600);
    expect((await builder.task.claim()).task.task_id).toBe("next");
    expect([await stateOf("t1"), await subjects(coordinator)]).toEqual(["failed", ["Task t1 failed: t1"]]);
    await coordinator.task.retry({ task_id: "t1" });
    expect(await builder.task.claim()).toMatchObject({ attempt: 4, task: { attempts_used: 0 } });
  });

  test("a failed audit sends the work back with its findings, and cannot be answered by repeating completed", async () => {
    const { coordinator, builder, auditor, assign, show } = await openFleet(door, { reviewBy: { builder: "auditor" } });
    await assign("t1");
    await builder.task.claim();
    const output = await builder.task.output({ task_id: "t1", language: "c", files: [{ path: "a.c" }] });
    expect(output.task.state).toBe("in_progress");
    expect((await complete(builder, "t1")).task.state).toBe("in_review");
    const review = await auditor.task.claim();
    expect(review).toMatchObject({ review: true, attempt: 2, task: { output: { files: [{ path: "a.c" }] } } });
    expect(await codeOf(builder.task.output({ task_id: "t1", language: "c", files: [] }))).toBe("conflict");
    expect((await auditor.task.audit(audit("fail", { attempt: 2 }))).task.state).toBe("ready");
    expect(await codeOf(complete(builder, "t1"))).toBe("conflict");
    expect((await builder.task.claim()).context.findings).toEqual(audit("fail").findings);
    await complete(builder, "t1");
    await auditor.task.audit(audit("pass_with_warnings"));
    expect(events(await show("t1")).join(" ")).toBe(
      "assigned claimed output submitted review_claimed audit reopened claimed submitted review_claimed audit completed",
    );
    expect(await subjects(coordinator)).toEqual(["Task t1 completed: t1"]);
  });

  test("nobody reviews their own work, and only the reviewer reviews", async () => {
    const { memory, research, assign } = await openFleet(door, {
      agents: { b1: ["builder"], b2: ["builder"], research: [] },
    });
    expect(await codeOf(assign("solo", { assigned_to: "b1", review_by: "b1" }))).toBe("invalid");
    await assign("t1", { review_by: "builder" });
    await complete(memory.as("b1"), "t1");
    expect(await codeOf(memory.as("b1").task.claim())).toBe("not_found");
    for (const agent of [memory.as("b1"), research])
      expect(await codeOf(agent.task.audit(audit("pass")))).toBe("forbidden");
    expect((await memory.as("b2").task.claim()).review).toBe(true);
  });

  test("without a reviewer an audit goes on the timeline, and a fail is mailed to the assigner", async () => {
    const { coordinator, builder, auditor, assign } = await openFleet(door);
    await assign("t1");
    await complete(builder, "t1");
    expect((await auditor.task.audit(audit("fail"))).task).toMatchObject({
      state: "completed",
      audit: { verdict: "fail" },
    });
    expect(await subjects(coordinator)).toEqual(["Task t1 failed an audit: t1", "Task t1 completed: t1"]);
  });

  test("blocked pauses the lease and tells the assigner once; a release costs no attempt", async () => {
    const { coordinator, research, builder, assign, pass } = await openFleet(door);
    await assign("t1");
    for (let n = 0; n < 2; n++) await builder.task.update({ task_id: "t1", status: "blocked", blockers: ["No saw"] });
    pass(86_400);
    expect(await codeOf(builder.task.claim())).toBe("not_found");
    expect((await coordinator.mail.inbox()).messages).toMatchObject([{ body: "No saw", task_id: "t1", notice: true }]);
    expect(await codeOf(research.task.release({ task_id: "t1" }))).toBe("forbidden");
    expect((await coordinator.task.release({ task_id: "t1" })).task).toMatchObject({
      state: "ready",
      attempts_used: 0,
    });
    const { attempt } = await builder.task.claim();
    const spent = await builder.task.release({ task_id: "t1", attempt, spend_attempt: true });
    expect(spent.task).toMatchObject({ state: "ready", attempts_used: 1 });
  });

  test("a cancelled task refuses its holder's report", async () => {
    const { coordinator, builder, assign } = await openFleet(door);
    await assign("t1");
    const { attempt } = await builder.task.claim();
    await coordinator.task.cancel({ task_id: "t1" });
    expect((await failure(complete(builder, "t1", { attempt }))).message).toContain("was cancelled");
    await coordinator.task.retry({ task_id: "t1" });
    expect(await codeOf(complete(builder, "t1", { attempt }))).toBe("conflict");
  });

  test("a long timeline is kept whole, whatever the log has trimmed", async () => {
    const { builder, assign, show } = await openFleet(door, { history: 1 });
    await assign("t1");
    for (let n = 0; n < 30; n++) await builder.task.update({ task_id: "t1", status: "in_progress", progress_pct: n });
    const progress = (await show("t1")).timeline.slice(2).map((event) => event.progress_pct);
    expect(progress).toEqual(Array.from({ length: 30 }, (_, n) => n));
  });

  test("cleanup removes old finished tasks and acknowledged mail, but none that something open needs", async () => {
    const { memory, coordinator, builder, assign, pass } = await openFleet(door);
    for (const id of ["done", "needed", "needed-by-failed"]) await complete(builder, (await assign(id)).task_id);
    await assign("open", { dependencies: ["needed"] });
    await assign("failed", { dependencies: ["needed-by-failed"] });
    const [acknowledged] = (await coordinator.mail.inbox()).messages;
    await coordinator.mail.ack({ message_id: acknowledged.message_id });
    pass(1000);
    await builder.task.update({ task_id: "failed", status: "failed" });
    expect(await memory.cleanup({ older_than: 500 })).toEqual({ removed: 0, tasks_removed: 1, messages_removed: 1 });
    const left = async () => (await memory.task.list()).tasks.map(({ task_id }) => task_id).sort();
    expect(await left()).toEqual(["failed", "needed", "needed-by-failed", "open"]);
    expect(await subjects(coordinator)).toHaveLength(3);
    await memory.cleanup({ older_than: 0 });
    expect(await left()).toEqual(["needed", "open"]);
    expect((await memory.stats()).tasks).toMatchObject({ completed: 1, ready: 1, failed: 0 });
  });
});
