import { expect, test } from "vitest";
import { runCommand, runInProcess } from "../../support/command.js";
import { connectClient, newStore, overStdio } from "./clients.js";

async function twoTasks() {
  const store = newStore();
  const run = (line) => runInProcess([...line.split(" "), ...store, "--json"]);
  for (const id of ["t", "other"]) {
    await run(`task assign --task-id ${id} --assigned-to builder --review-by auditor --title T --description D`);
  }
  await run("task claim t --agent builder");
  const pinned = (flags) => connectClient(overStdio([...flags.split(" "), ...store]));
  return { run, pinned };
}

const toolsOf = async ({ client }) =>
  Object.fromEntries((await client.listTools()).tools.map(({ name, inputSchema }) => [name.slice(6), inputSchema]));

test("a work run reports on its own task without naming it, and can neither claim nor audit", async () => {
  const { run, pinned } = await twoTasks();
  const builder = await pinned("--agent builder --task t --attempt 1");
  const tools = await toolsOf(builder);
  expect(Object.keys(tools).filter((name) => /claim|audit/.test(name))).toEqual([]);
  expect(tools.task_update.required).toEqual(["status"]);
  expect((await builder("brief")).text).not.toContain('"other"');
  expect((await builder("task_update", { task_id: "other", status: "completed" })).text).toContain(
    "only for attempt 1",
  );
  await expect(builder("task_claim")).rejects.toMatchObject({ code: -32602 });
  expect((await builder("task_update", { status: "completed" })).text).toBe(
    '{"task_id":"t","state":"in_review","attempt":1,"reviewer":"auditor"}',
  );

  await run("task claim t --agent auditor");
  const auditor = await pinned("--agent auditor --task t --attempt 2 --review");
  expect(Object.keys(await toolsOf(auditor)).filter((name) => /write|assign|update|claim/.test(name))).toEqual([]);
  const verdict = { verdict: "pass", overall_score: 90, findings: [] };
  expect((await auditor("task_audit", verdict)).json.state).toBe("completed");
});

test("a run that was replaced cannot report, nor start a new attempt", async () => {
  const { run, pinned } = await twoTasks();
  const builder = await pinned("--agent builder --task t --attempt 1");
  await builder("task_manage", { action: "release" });
  await run("task claim t --agent builder");
  for (const status of ["in_progress", "completed"]) {
    expect((await builder("task_update", { status })).text).toContain("Error (conflict)");
  }
});

test.each(["--task t", "--attempt 1", "--review", "--task t --attempt 0"])("half a pin is refused: %s", async (pin) => {
  expect((await runCommand(["mcp", "--agent", "builder", ...pin.split(" "), ...newStore()])).code).toBe(2);
});
