import { expect, test } from "vitest";
import { audit } from "../../support/records.js";
import { connectClient, newStore, overHttp, overStdio, startServer } from "./clients.js";

const agents = ["coordinator", "builder", "auditor"];

/** Each gives a function from an agent to its transport. */
const ways = {
  async stdio() {
    const store = newStore();
    return (agent) => overStdio(["--agent", agent, ...store]);
  },
  async http() {
    const { url, tokens } = await startServer(agents);
    return (agent) => overHttp(`${url}/mcp`, { authorization: `Bearer ${tokens[agent]}` });
  },
  async "stdio in front of a server"() {
    const { url, tokens } = await startServer(agents);
    return (agent) => overStdio(["--agent", agent, "--url", url], { MEMORY_SYNC_TOKEN: tokens[agent] });
  },
};

test.each([
  ["stdio", "legacy"],
  ["stdio", { pin: "2026-07-28" }],
  ["http", "legacy"],
  ["http", { pin: "2026-07-28" }],
  ["stdio in front of a server", "legacy"],
])("three agents assign, build, fail an audit, rework and pass over %s (%j)", async (way, mode) => {
  const transportOf = await ways[way]();
  const [coordinator, builder, auditor] = await Promise.all(agents.map((a) => connectClient(transportOf(a), mode)));
  await coordinator("write", { key: "plan", value: '{"shelves": 4, "order": 9007199254740993}' });
  const claiming = builder("task_claim", { wait: 30 });
  const task = { task_id: "t1", title: "Shelves", description: "Cut them", context_keys: '["plan"]' };
  await coordinator("task_assign", { ...task, assigned_to: "builder", review_by: "auditor" });
  expect((await claiming).text).toContain('"context":{"plan":{"shelves":4,"order":9007199254740993}}');

  for (const verdict of ["fail", "pass"]) {
    await builder("task_output", { task_id: "t1", language: "ts", files: [{ path: `${verdict}.ts` }] });
    expect((await builder("task_update", { task_id: "t1", status: "completed" })).json.state).toBe("in_review");
    expect((await auditor("read", { key: "plan" })).text).toContain("1 to claim");
    expect((await auditor("task_claim")).json).toMatchObject({
      review: true,
      output: { files: [{ path: `${verdict}.ts` }] },
    });
    await auditor("task_audit", audit(verdict));
    if (verdict === "pass") break;
    expect((await builder("task_claim")).json).toMatchObject({ attempt: 3, findings: [{ description: "Too short" }] });
    expect((await builder("brief")).text).toContain('fleet_task_update {"task_id":"t1","attempt":3');
  }

  const { json } = await coordinator("task_show", { task_id: "t1" });
  expect(json.task).toMatchObject({ state: "completed", attempts_used: 1, worker: "builder" });
  expect((await coordinator("mail_inbox")).json.messages).toMatchObject([{ task_id: "t1" }]);
  expect((await builder("search", { query: "shelves", type: "task" })).json.results).toMatchObject([{ id: "t1" }]);
  const forged = await builder("mail_send", { sender: "auditor", recipient: "coordinator", subject: "", body: "" });
  expect(forged).toMatchObject({ error: true, text: expect.stringContaining("(forbidden)") });
});
