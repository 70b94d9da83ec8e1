import { describe, expect, test } from "vitest";
import { codeOf, complete, doors, failure, openFleet, twoDoors } from "../../support/doors.js";

const inSeconds = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();

describe.each(doors)("a task's clock on $name", (door) => {
  test("a delayed task waits, says until when, and then takes its place by priority", async () => {
    const { memory, builder, assign, pass, stateOf } = await openFleet(door);
    const not_before = inSeconds(600);
    const late = await assign("urgent", { not_before, priority: "critical" });
    expect(late).toMatchObject({ state: "waiting", available_at: not_before });
    for (const claim of [{}, { task_id: "urgent" }]) {
      expect((await failure(builder.task.claim(claim))).details.available_at).toBe(not_before);
    }
    expect(await codeOf(complete(builder, "urgent"))).toBe("conflict");
    await assign("plain");
    pass(601);
    expect([(await memory.board()).counts.ready, await stateOf("urgent")]).toEqual([2, "ready"]);
    expect((await builder.task.claim()).task.task_id).toBe("urgent");
  });

  test("a waiting claim gets a task when it falls due", async () => {
    const { builder, assign } = await openFleet(door);
    const not_before = inSeconds(0.3);
    await assign("t", { not_before });
    expect((await builder.task.claim({ wait: 30 })).task.updated_at >= not_before).toBe(true);
  });

  test("each run of a schedule is made as the last ends, missed ones become one, and a cancel ends it", async () => {
    const { memory, builder, assign, pass, show } = await openFleet(door);
    const first = await assign("digest", { repeat: 3600, repo: "x" });
    const dueOf = async (id) =>
      (Date.parse((await show(id)).task.available_at) - Date.parse(first.created_at)) / 3_600_000;
    await builder.task.update({ task_id: "digest", status: "failed" });
    expect(await dueOf("digest@2")).toBe(1);
    expect((await failure(memory.task.retry({ task_id: "digest" }))).details.reason).toBe("series_moved_on");

    pass(3601);
    expect((await builder.task.claim({ lease: 1e6 })).task).toMatchObject({ task_id: "digest@2", repo: "x" });
    pass(5 * 3600);
    expect(await codeOf(builder.task.claim())).toBe("not_found");
    const { next_claim } = await complete(builder, "digest@2", { claim_next: true });
    expect(next_claim.task.task_id).toBe("digest@3");
    await complete(builder, "digest@3");
    expect(await dueOf("digest@4")).toBe(7);

    await memory.task.cancel({ task_id: "digest" });
    await memory.task.cancel({ task_id: "digest@4" });
    pass(86_400);
    expect(await codeOf(builder.task.claim())).toBe("not_found");
    expect((await memory.task.list()).tasks).toHaveLength(4);
  });
});

describe.each(twoDoors)("time limits on $name", (door) => {
  test.each([
    ["forward", "30 2 * * *", "2099-03-07", ["03-07T07:30", "03-08T07:00", "03-09T06:30"]],
    ["back", "30 1 * * *", "2099-10-31", ["10-31T05:30", "11-01T05:30", "11-02T06:30"]],
    ["back, with listed hours", "30 1,13 * * *", "2099-11-01", ["11-01T05:30", "11-01T18:30", "11-02T06:30"]],
  ])("a fixed time runs once a day when the clocks go %s", async (_, repeat, day, expected) => {
    const { memory, builder, assign, pass } = await openFleet(door);
    const goTo = async (time) => pass((Date.parse(time) - Date.parse((await memory.stats()).now)) / 1000 + 1);
    await goTo(`${day}T00:00Z`);
    await assign("t", { repeat, timezone: "America/New_York" });
    const times = [];
    while (times.length < 3) {
      const [{ available_at }] = (await memory.task.list({ state: "waiting" })).tasks;
      times.push(available_at.slice(5, 16));
      await goTo(available_at);
      await complete(builder, (await builder.task.claim()).task.task_id);
    }
    expect(times).toEqual(expected);
  });

  test.each([
    [{ repeat: "61 * * * *" }, "repeat"],
    [{ repeat: "every day" }, "repeat"],
    [{ repeat: "0 0 30 2 *" }, "repeat"],
    [{ repeat: "2099-01-01T00:00:00" }, "repeat"],
    [{ repeat: 0 }, "repeat"],
    [{ repeat: "0 9 * * *", timezone: "Mars/Olympus" }, "timezone"],
    [{ timezone: "UTC" }, "timezone"],
    [{ not_before: "2099-02-30" }, "not_before"],
    [{ timeout: -1 }, "timeout"],
  ])("%j is refused by name, and changes nothing", async (fields, path) => {
    const { memory, assign } = await openFleet(door);
    await assign("old");
    for (const call of [assign("new", fields), memory.task.edit({ task_id: "old", ...fields })].map(failure)) {
      expect((await call).issues.map((issue) => issue.path)).toEqual([path]);
    }
    expect((await memory.stats()).revision).toBe(1);
  });

  test("no renewal outlasts the timeout, and blocked pauses it", async () => {
    const { builder, assign, pass, show } = await openFleet(door);
    await assign("t", { timeout: 100 });
    const held = { task_id: "t", attempt: (await builder.task.claim()).attempt };
    pass(60);
    await builder.task.update({ ...held, status: "blocked" });
    pass(5000);
    await builder.task.update({ ...held, status: "in_progress", message: "Half done" });
    pass(30);
    await builder.task.renew(held);
    expect(await builder.task.attempt(held)).toMatchObject({ standing: "held", stop: null });
    pass(11);
    await builder.task.renew(held);
    expect([(await builder.task.attempt(held)).stop, (await show("t")).task.lapsed]).toEqual(["timeout", true]);
    const { task, context } = await builder.task.claim();
    expect(task.attempts_used).toBe(1);
    expect(context.handover.at(-1)).toMatchObject({ kind: "lapsed", last_report: "Half done" });
    expect(await builder.task.attempt(held)).toMatchObject({ standing: "lost", reason: "lapsed" });
  });

  test("a claim that finds nothing names its own next task's time, behind any number of others'", async () => {
    const { memory, builder, assign } = await openFleet(door);
    const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();
    const others = Array.from({ length: 250 }, (_, n) => ({ task_id: `other-${n}` }));
    const common = { assigned_to: "research", title: "t", description: "", not_before: inHours(1) };
    await memory.task.assign({ ...common, tasks: others });
    await memory.agent.register({ id: "builder", roles: ["crew"] });
    await memory.agent.register({ id: "auditor", roles: ["crew"] });
    const due = inHours(3);
    await assign("to review", { assigned_to: "crew", review_by: "builder", not_before: inHours(2) });
    await assign("dependent", { dependencies: ["other-0"], not_before: inHours(2) });
    await assign("shared", { assigned_to: "crew", not_before: due });
    await assign("own", { not_before: inHours(4) });
    expect((await failure(builder.task.claim())).details).toMatchObject({ reason: "due_later", available_at: due });
    await memory.task.cancel({ task_ids: ["shared", "own"] });
    expect((await failure(builder.task.claim())).details.reason).toBe("empty");
  });

  test("failed with retry_after spends an attempt and comes back then, until none is left", async () => {
    const { builder, assign, pass } = await openFleet(door);
    await assign("t", { max_attempts: 2 });
    const fail = async () =>
      (await builder.task.update({ task_id: "t", status: "failed", message: "429", retry_after: 60 })).task;
    expect(await fail()).toMatchObject({ state: "waiting", attempts_used: 1 });
    expect((await failure(builder.task.claim())).details.reason).toBe("due_later");
    pass(61);
    expect((await builder.task.claim()).context.handover).toMatchObject([{ kind: "failed", message: "429" }]);
    expect(await codeOf(complete(builder, "t", { retry_after: 1 }))).toBe("invalid");
    expect((await fail()).state).toBe("failed");
  });

  test("a task that lapsed on its last attempt is offered to nobody", async () => {
    const { builder, assign, pass, stateOf } = await openFleet(door);
    await assign("t", { max_attempts: 1 });
    await builder.task.claim();
    pass(3600);
    expect((await builder.pending()).claimable).toBe(0);
    expect((await builder.task.list({ claimable: true })).tasks).toEqual([]);
    expect((await builder.brief()).text).not.toMatch(/You can claim|takes it over/);
    expect([await codeOf(builder.task.claim()), await stateOf("t")]).toEqual(["not_found", "failed"]);
  });

  test("an edit of its schedule does not start a waiting run", async () => {
    const { memory, builder, assign, show } = await openFleet(door);
    await assign("r", { repeat: 3600 });
    await complete(builder, "r");
    const first = Date.parse((await show("r@2")).task.available_at) - 3600_000;
    const edit = async (fields) => (await memory.task.edit({ task_id: "r@2", ...fields })).task;
    const hoursAfter = async (fields) => (Date.parse((await edit(fields)).available_at) - first) / 3600_000;
    expect(await hoursAfter({ repeat: 86_400 })).toBe(24);
    expect(await hoursAfter({ repeat: 1800 })).toBe(0.5);
    expect(await hoursAfter({ repeat: null })).toBe(0.5);
    expect((await edit({ not_before: inSeconds(-1) })).state).toBe("ready");
  });

  test("a schedule is edited and cancelled by its first id, also after a cleanup, and a past run names the open one", async () => {
    const { memory, builder, assign, show, pass } = await openFleet(door);
    await assign("r", { repeat: 3600 });
    for (const id of ["r", "r@2"]) {
      await complete(builder, id);
      pass(3600);
    }
    expect((await show("r")).why).toContain('Its next run is "r@2"');
    for (const call of [memory.task.cancel({ task_id: "r@2" }), memory.task.edit({ task_id: "r@2", title: "" })].map(
      failure,
    )) {
      expect((await call).details.next).toEqual([{ operation: "task.show", input: { task_id: "r@3" } }]);
    }
    expect((await memory.task.edit({ task_id: "r", title: "New" })).task).toMatchObject({
      task_id: "r@3",
      title: "New",
    });
    await memory.cleanup({ older_than: 1 });
    expect(await codeOf(show("r"))).toBe("not_found");
    expect(await memory.task.cancel({ task_id: "r" })).toMatchObject({
      task_ids: ["r@3"],
      task: { state: "cancelled" },
    });
    expect(await codeOf(memory.task.cancel({ task_id: "r" }))).toBe("not_found");
  });

  test("dismissing a failed first run does not end its schedule, and says so", async () => {
    const { memory, builder, assign, stateOf } = await openFleet(door);
    await assign("r", { repeat: 3600 });
    await builder.task.update({ task_id: "r", status: "failed" });
    expect((await memory.task.edit({ task_id: "r", title: "New" })).task.task_id).toBe("r@2");
    expect((await memory.task.cancel({ task_id: "r" })).warnings).toEqual([expect.stringContaining('"r@2"')]);
    expect((await failure(memory.task.cancel({ task_id: "r" }))).message).toContain('goes on as "r@2"');
    expect(await stateOf("r@2")).toBe("waiting");
  });
});
