import { expect, test } from "vitest";
import { audit } from "../../support/records.js";
import { openTools } from "./talk.js";

const report = (status, more) => ({ task_id: "t1", status, ...more });

test("a replaced conversation is refused, while its successor of the same name carries on", async () => {
  const { talk, assign, pass } = await openTools();
  const [first, second] = [talk("builder"), talk("builder")];
  await assign("t1");
  await first("task_claim", { lease: 60 });
  pass(61);
  await second("task_claim");
  for (const status of ["in_progress", "completed"]) {
    expect((await first("task_update", report(status))).text).toContain("Attempt 1");
  }
  expect((await first("task_manage", { task_id: "t1", action: "release" })).error).toBe("conflict");
  expect((await second("task_update", report("completed"))).json.state).toBe("completed");
});

test("a conversation that handed a task back cannot report on another's claim of it", async () => {
  const { talk, assign } = await openTools();
  const [first, second] = [talk("builder"), talk("builder")];
  await assign("t1");
  await first("task_claim");
  await first("task_manage", { task_id: "t1", action: "release" });
  await second("task_claim");
  for (const status of ["in_progress", "completed"]) {
    expect((await first("task_update", report(status))).error).toBe("conflict");
  }
});

test("a claim made by an update is remembered too", async () => {
  const { talk, assign, pass } = await openTools();
  const first = talk("builder");
  await assign("t1");
  await first("task_update", report("in_progress"));
  pass(3600);
  await talk("builder")("task_claim");
  expect((await first("task_update", report("completed"))).text).toContain("Attempt 1");
});

test("an attempt can be seeded, or named by a caller that keeps no state", async () => {
  const { talk, assign, pass } = await openTools();
  await assign("t1");
  await talk("builder")("task_claim");
  pass(3600);
  await talk("builder")("task_claim");
  expect((await talk("builder")("task_update", report("in_progress"))).error).toBe("conflict");
  expect((await talk("builder")("task_update", report("in_progress", { attempt: 2 }))).json.attempt).toBe(2);
  const dispatched = talk("builder");
  dispatched.conversation.remember("t1", 2);
  expect((await dispatched("task_update", report("completed"))).json.state).toBe("completed");
});

test("rework and a second review need no new claim, but unfixed work cannot be sent again", async () => {
  const { talk, assign } = await openTools();
  const [builder, auditor] = [talk("builder"), talk("auditor")];
  await assign("t1", { review_by: "auditor" });
  await builder("task_claim");
  await builder("task_update", report("completed"));
  await auditor("task_claim");
  await auditor("task_audit", audit("fail"));
  expect((await builder("task_update", report("completed"))).error).toBe("conflict");
  await builder("task_audit", audit("pass"));
  expect((await builder("task_show", { task_id: "t1" })).json.task.state).toBe("ready");
  await builder("task_update", report("in_progress"));
  expect((await builder("task_update", report("completed"))).json.state).toBe("in_review");
  expect((await auditor("task_audit", audit("pass"))).json.state).toBe("completed");
});

test("a claim that lands after its caller has given up is handed back", async () => {
  const { talk, assign, pinned, owner } = await openTools();
  await assign("t1");
  const caller = new AbortController();
  const givingUp = { call: (...call) => pinned.call(...call).finally(() => caller.abort()) };
  expect((await talk("builder", givingUp)("task_claim", {}, { signal: caller.signal })).error).toBeDefined();
  expect((await owner.call("task.show", { task_id: "t1" })).task).toMatchObject({ state: "ready", attempts_used: 0 });
});
