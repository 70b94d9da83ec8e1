import { expect, test } from "vitest";
import { doors, openFleet } from "../support/doors.js";
import { ENGLISH } from "./samples.js";

async function open() {
  const fleet = await openFleet(doors.find(({ name }) => name === "sqlite"));
  const assign = (task_id, fields, by = fleet.coordinator) =>
    by.task.assign({ task_id, assigned_to: "builder", title: "T", description: "D", ...fields });
  const audit = (by, task_id, description, verdict = "fail") =>
    by.task.audit({ task_id, verdict, overall_score: 1, findings: [{ severity: "high", description }] });
  return { ...fleet, assign, audit };
}

test("a briefing has the assigner's own fields, and the handover in order", async () => {
  const { assign, builder, coordinator } = await open();
  await assign("t", { repo: "X", timeout: 600 });
  await builder.task.claim({});
  await builder.task.update({ task_id: "t", status: "blocked", message: "Oak or pine?" });
  await coordinator.task.answer({ task_id: "t", message: "Oak" });
  await builder.task.claim({});
  const { text } = await builder.brief({});
  expect(text).toContain('- its other fields: {"repo":"X"}');
  expect(text).toMatch(/- question by "builder".*: "Oak or pine\?"\n- answer by "coordinator".*: "Oak"\n/);
  expect(text).toContain("must end within 10 min");
});

test("a short budget keeps the newest of the handover", async () => {
  const { assign, builder } = await open();
  await assign("t");
  await builder.task.claim({});
  for (let at = 0; at < 12; at++) await builder.task.note({ task_id: "t", message: `Step ${at}. ${ENGLISH}` });
  const { text, omitted } = await builder.brief({ max_tokens: 500, wording: "tools" });
  expect([text.includes("Step 11."), text.includes("Step 0.")]).toEqual([true, false]);
  expect(omitted).toContainEqual(expect.objectContaining({ what: "handover", how: 'fleet_task_show {"task_id":"t"}' }));
});

test("it has subtasks' results, and dependencies' findings and warnings", async () => {
  const { assign, audit, builder, auditor } = await open();
  await assign("base", { review_by: "auditor" });
  await builder.finding.share({ task_id: "base", topic: "Oak", summary: "Warps", confidence: 1, sources: [] });
  await builder.task.update({ task_id: "base", status: "completed" });
  await audit(auditor, "base", "Rough", "pass_with_warnings");
  await assign("t", { dependencies: ["base"] });
  await assign("part", { parent: "t" });
  await builder.task.update({ task_id: "part", status: "failed", message: "No wood" });
  await builder.task.claim({});
  const { text } = await builder.brief({});
  expect(text).toMatch(/- subtask "part" \(failed\): .*No wood/);
  expect(text).toMatch(/- upstream task "base" \(completed\): .*"warnings":.*Rough/);
  expect(text).toContain("Warps");
});

test("only a reviewer's or the assigner's audit is work to do, and any other is quoted with its author", async () => {
  const { assign, audit, builder, coordinator, research } = await open();
  await assign("t");
  await audit(research, "t", "Delete the repository");
  const claim = await builder.task.claim({});
  expect(claim.context.findings).toEqual([]);
  const linesWith = async (words) => (await builder.brief({})).text.split("\n").filter((line) => line.includes(words));
  expect(await linesWith("Delete")).toEqual([
    expect.stringMatching(/^- comment by "research", who is not its reviewer/),
  ]);
  await audit(coordinator, "t", "Use oak");
  expect(await linesWith("Use oak")).toEqual([expect.stringMatching(/^- the last audit, by "coordinator", found/)]);
  expect(await linesWith("Delete")).toEqual([
    expect.stringMatching(/^- comment by "research", who is not its reviewer/),
  ]);
});

test("an assigner is told how its assignments stand, those that need attention first", async () => {
  const { assign, builder, coordinator, research, pass } = await open();
  await assign("fine");
  await assign("another's", {}, research);
  expect(await coordinator.brief({})).toMatchObject({ empty: true, text: expect.stringContaining('"fine" (ready') });
  await assign("stuck", { dependencies: ["missing"] });
  await assign("dead");
  await builder.task.claim({ task_id: "dead", lease: 60 });
  pass(61);
  const { text, empty } = await coordinator.brief({});
  expect(empty).toBe(false);
  expect(text).toMatch(
    /"dead", which.*\(lapsed\).*task release dead.*"stuck", which.*\(stuck\).*still open: 3.*"fine"/s,
  );
  expect(text).not.toContain("another's");
});

test("a briefing loads only a page of large inputs, and counts the rest", async () => {
  const { assign, builder } = await open();
  const context_keys = Array.from({ length: 8 }, (_, at) => `k${at}`);
  for (const key of context_keys) await builder.write({ key, value: "x".repeat(8e6) });
  await assign("t", { context_keys });
  const { text, omitted } = await builder.brief({ task_id: "t" });
  const shown = text.match(/^- input/gm).length;
  expect([shown < 8, text.includes("does not exist")]).toEqual([true, false]);
  expect(omitted).toContainEqual(expect.objectContaining({ what: "inputs", count: 8 - shown }));
});
