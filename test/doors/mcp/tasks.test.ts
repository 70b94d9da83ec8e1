import { expect, test } from "vitest";
import { asToolCalls } from "../../../src/briefing/wording.js";
import { toolDefinitions } from "../../../src/doors/tools/definitions.js";
import { connectClient, overHttp, startServer } from "./clients.js";

async function joinFleet() {
  const agents = ["coordinator", "builder", "auditor", "research"];
  const { url, tokens } = await startServer(agents);
  const join = async (agent) => [
    agent,
    await connectClient(overHttp(`${url}/mcp`, { authorization: `Bearer ${tokens[agent]}` })),
  ];
  return Object.fromEntries(await Promise.all(agents.map(join)));
}

const task = { assigned_to: "builder", title: "T", description: "D" };

/** Makes the first printed call to fleet_task_manage. */
const follow = (agent, text) => agent("task_manage", JSON.parse(text.match(/fleet_task_manage (\{.*\})/)[1]));

test("models delay, edit, ask, answer, split and review a task in stages", async () => {
  const { coordinator, builder, auditor, research } = await joinFleet();
  expect((await coordinator("task_show", { agents: true })).json.agents.map(({ id }) => id)).toContain("builder");
  const terms = { task_id: "t", not_before: "10m", review_by: ["auditor", "research"], repo: "shelves" };
  expect((await coordinator("task_assign", { ...task, ...terms })).json).toMatchObject({
    state: "waiting",
    available_at: expect.any(String),
  });
  expect((await builder("task_claim")).text).toContain("Its next task is due at");
  const edit = (changes) => coordinator("task_manage", { action: "edit", task_id: "t", changes });
  expect((await edit({ task_id: "other" })).text).toContain("changes.task_id");
  expect((await edit({ not_before: null, timeout: "45m" })).json).toMatchObject({ state: "ready" });

  expect((await builder("task_claim")).json).toMatchObject({
    extra: { repo: "shelves" },
    timeout_at: expect.any(String),
  });
  await builder("task_manage", { action: "note", task_id: "t", message: "Half done" });
  await builder("task_update", { task_id: "t", status: "blocked", message: "Oak or pine?" });
  const briefing = (await coordinator("brief")).text;
  expect((await follow(coordinator, briefing.replace("ANSWER", "Oak"))).json.state).toBe("ready");
  const { handover } = (await builder("task_claim")).json;
  expect(handover.slice(-3).map(({ message }) => message)).toEqual(["Half done", "Oak or pine?", "Oak"]);

  await builder("task_assign", { ...task, task_id: "part", parent: "t" });
  await builder("task_manage", { action: "release", task_id: "t", message: "Split" });
  await builder("task_claim");
  const done = await builder("task_update", { task_id: "part", status: "completed", message: "Cut", claim_next: true });
  expect(done.json.next_claim).toMatchObject({ task_id: "t", subtasks: [{ task_id: "part", message: "Cut" }] });
  expect(done.json.next_claim.handover.at(-1).message).toContain("Split");
  expect((await builder("task_update", { task_id: "t", status: "completed" })).json.reviewer).toBe("auditor");
  const pass = { task_id: "t", verdict: "pass", overall_score: 90, findings: [] };
  expect((await auditor("task_audit", pass)).json).toMatchObject({ state: "in_review", reviewer: "research" });
  expect((await research("task_audit", pass)).json.state).toBe("completed");
});

test("an error's next step is a call that works", async () => {
  const { coordinator, builder } = await joinFleet();
  await coordinator("task_assign", { ...task, task_id: "t" });
  await coordinator("task_manage", { action: "cancel", task_id: "t" });
  const { text } = await builder("task_claim", { task_id: "t" });
  expect((await follow(coordinator, text)).json.state).toBe("ready");
});

test("a step is worded as the tool that offers its operation", () => {
  for (const { name, offers } of toolDefinitions) {
    for (const operation of offers) expect(asToolCalls.call(operation, {}).split(" ")[0], operation).toBe(name);
  }
});
