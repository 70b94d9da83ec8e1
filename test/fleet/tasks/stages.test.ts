import { describe, expect, test } from "vitest";
import { codeOf, complete, failure, noticesIn, openFleet, twoDoors } from "../../support/doors.js";
import { audit } from "../../support/records.js";

const warning = { severity: "low", description: "No test for zero" };
const branch = { name: "fleet/t1", commit: "abc" };

describe.each(twoDoors)("review stages on $name", (door) => {
  test("the name landing is the fleet's own", async () => {
    const { memory, assign } = await openFleet(door);
    expect(await codeOf(memory.agent.register({ id: "landing" }))).toBe("invalid");
    expect(await codeOf(memory.agent.register({ id: "pilot", roles: ["landing"] }))).toBe("invalid");
    expect(await codeOf(assign("t1", { review_by: ["auditor", "landing"] }))).toBe("invalid");
  });

  test("stages pass in order, a person's too; a fail starts them again, with none of the old results", async () => {
    const { memory, builder, auditor, assign } = await openFleet(door, { reviewBy: { builder: ["auditor", "human"] } });
    expect((await assign("t1")).stages).toEqual(["auditor", "operator"]);
    await assign("next", { dependencies: ["t1"] });
    await builder.task.claim();
    await builder.task.output({ task_id: "t1", language: "c", files: [], test_results: { failed: 3 } });
    await complete(builder, "t1", { message: "First try", artifacts: ["a.c"] });
    expect(await codeOf(memory.task.audit(audit("pass")))).toBe("forbidden");
    await auditor.task.audit(audit("pass"));
    expect(await noticesIn(memory)).toEqual(["approval t1"]);
    await memory.task.audit(audit("fail"));
    expect(await noticesIn(memory)).toEqual([]);

    const { context } = await builder.task.claim();
    expect(context.handover.map(({ kind, agent }) => `${kind} ${agent}`)).toEqual([
      "submitted builder",
      "audit operator",
    ]);
    await complete(builder, "t1");
    expect((await auditor.task.claim()).task).toMatchObject({ stage: 0, output: null, artifacts: [] });
    await auditor.task.audit(audit("pass_with_warnings", { findings: [warning] }));
    await memory.pause();
    expect((await memory.task.audit(audit("pass"))).task.state).toBe("completed");
    await memory.resume();
    expect((await builder.task.claim()).context.dependencies[0].warnings).toEqual([warning]);
  });

  test("a reviewer that keeps giving no verdict never fails the work: the operator gets the review", async () => {
    const { memory, builder, auditor, assign, pass, show } = await openFleet(door);
    await assign("t1", { review_by: "auditor", max_attempts: 2 });
    await complete(builder, "t1");
    const { attempt } = await auditor.task.claim();
    await auditor.task.release({ task_id: "t1", attempt, spend_attempt: true, retry_after: 30 });
    expect((await failure(auditor.task.claim())).details.reason).toBe("due_later");
    pass(31);
    await auditor.task.claim();
    pass(3600);
    expect(await codeOf(auditor.task.claim())).toBe("not_found");
    expect((await show("t1")).task).toMatchObject({ state: "in_review", reviewer: "operator", attempts_used: 0 });
    expect(await noticesIn(memory)).toEqual(["approval t1"]);
    await memory.task.retry({ task_id: "t1" });
    expect([(await auditor.task.claim()).review, await noticesIn(memory)]).toEqual([true, []]);
  });

  test("a deferred result is submitted only with its branch, which lands one at a time", async () => {
    const { memory, builder, assign, pass, stateOf } = await openFleet(door);
    const landing = memory.as("landing");
    async function build(task_id) {
      const held = { task_id, attempt: (await builder.task.claim({ task_id, defer_submit: true })).attempt };
      expect(await codeOf(builder.task.submit({ ...held, branch }))).toBe("conflict");
      expect((await complete(builder, task_id, held)).task).toMatchObject({
        state: "in_progress",
        awaits_submit: true,
      });
      expect((await builder.task.attempt(held)).standing).toBe("reported");
      await builder.task.submit({ ...held, branch });
    }
    for (const id of ["t1", "t2"]) await build((await assign(id)).task_id);
    await assign("after", { dependencies: ["t1"] });
    for (let lapses = 0; lapses < 4; lapses++) pass((await landing.task.claim()).task.max_attempts * 3600);
    const first = await landing.task.claim();
    expect([first.task.branch, await codeOf(landing.task.claim())]).toEqual([branch, "not_found"]);
    const bounced = await landing.task.bounce({ task_id: "t1", attempt: first.attempt, message: "a.txt" });
    expect(bounced.task).toMatchObject({ state: "ready", attempts_used: 0 });
    await build("t1");
    expect(await stateOf("after")).toBe("waiting");
    const { next_claim } = await landing.task.audit(
      audit("pass", { claim_next: true, attempt: (await landing.task.claim()).attempt }),
    );
    expect([next_claim.task.task_id, await stateOf("after")]).toEqual(["t2", "ready"]);
  });

  test("only a reviewer's or the assigner's audit is work to do; another is quoted with its author", async () => {
    const { coordinator, builder, research, assign } = await openFleet(door);
    for (const task_id of ["t1", "t2"]) await assign(task_id);
    await coordinator.task.audit(audit("fail", { task_id: "t2", findings: [warning] }));
    for (const task_id of ["t1", "t2"]) await research.task.audit(audit("fail", { task_id }));
    const [one, two] = [await builder.task.claim(), await builder.task.claim()];
    expect([one.context.findings, two.context.findings]).toEqual([[], [warning]]);
    expect(one.context.handover).toMatchObject([{ kind: "audit", agent: "research" }]);
  });
});
