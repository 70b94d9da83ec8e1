// What real programs do to a worker: rate limits, crashes, hangs, prose and loops.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serve, sqliteStore } from "../../support/server.js";
import { eventually, fleet, isRunning, printing, shell } from "./fleet.js";

const twenty = { task_id: undefined, tasks: Array.from({ length: 20 }, () => ({})) };
const hanging = (first = "") => shell(`${first}\necho $$ > pid; exec sleep 600`);
const delayOf = ({ available_at, updated_at }) => Date.parse(available_at) - Date.parse(updated_at);
const tried = async (memory) => (await memory.task.list()).tasks.filter(({ attempt }) => attempt > 0);

test("a rate limit costs no task anything, and the worker rests", async () => {
  const { memory, assign, start } = await fleet();
  await assign(twenty);
  const worker = start(["--concurrency", "2"], shell("echo 429 >&2; exit 75"));
  await worker.printed(/(handed back.*){2}/s);
  worker.child.kill("SIGTERM");
  const { stdout } = await worker.ended;
  expect(stdout.match(/resting.*/g)).toEqual(["resting for 10 s: The command exited with code 75. 429"]);
  expect(await tried(memory)).toMatchObject(Array(2).fill({ state: "ready", attempts_used: 0 }));
});

test("each error spends one attempt and delays its task, and the third in a row rests the worker", async () => {
  const { memory, assign, start } = await fleet();
  await assign(twenty);
  const worker = start([], shell("echo $API_KEY is over its limit >&2; exit 1"), { env: { API_KEY: "sk-12345678" } });
  await worker.printed(/resting for 10 s.*handed back/s);
  worker.child.kill("SIGTERM");
  expect((await worker.ended).stdout).toContain("code 1. [secret] is over its limit");
  const tasks = await tried(memory);
  expect(tasks).toMatchObject(Array(3).fill({ state: "waiting", attempts_used: 1 }));
  for (const task of tasks) expect(delayOf(task)).toBeGreaterThanOrEqual(10_000);
});

test("a task's delay grows with its attempts, and the last one fails it", async () => {
  const { assign, once, task, memory } = await fleet();
  await assign({ max_attempts: 4 });
  const delays = [];
  for (let round = 0; round < 4; round++) {
    await once(shell("echo no compiler >&2; exit 3"));
    if (round < 3) delays.push(delayOf(await task()));
    if (round < 3) await memory.task.edit({ task_id: "t", not_before: new Date(round).toISOString() });
  }
  expect(delays[0]).toBe(10_000);
  expect(delays[2]).toBeGreaterThanOrEqual(20_000);
  expect(await task()).toMatchObject({ state: "failed", message: expect.stringContaining("code 3.\nno compiler") });
});

describe("a program that hangs", () => {
  test.each([
    [["--timeout", "0.5"], {}, /worker's timeout of 0.5 s/],
    [["--stall", "0.5"], {}, /0.5 s with no output/],
    [[], { timeout: 0.5 }, /task's timeout/],
  ])("is stopped by %j %j, which spends an attempt", async (flags, fields, reason) => {
    const { assign, start, task, pid } = await fleet();
    await assign(fields);
    const { stdout } = await start(["--once", ...flags], hanging()).ended;
    expect(stdout).toMatch(reason);
    expect(isRunning(await pid("pid"))).toBe(false);
    expect(await task()).toMatchObject({ state: "waiting", holder: null, attempts_used: 1 });
  });

  test("after its final record is stopped, and the record counts", async () => {
    const { assign, start, task } = await fleet();
    await assign();
    await start(["--once", "--stall", "1"], hanging(`echo '{"status":"completed","message":"Built"}'`)).ended;
    expect(await task()).toMatchObject({ state: "completed", message: "Built", attempts_used: 0 });
  });

  test("is told from one that only prints, or only reports", async () => {
    const { memory, assign, start, task, folder, pid } = await fleet();
    await assign({ task_id: undefined, tasks: ["prints", "reports", "hangs"].map((task_id) => ({ task_id })) });
    const script = `echo $$ > $MEMORY_SYNC_TASK_ID; until [ -e go ]; do sleep 0.1; [ $MEMORY_SYNC_TASK_ID != prints ] || echo .; done`;
    const worker = start(["--once", "--concurrency", "3", "--stall", "2.5", "--lease", "3"], shell(script));
    await pid("reports");
    await eventually(async () => {
      await memory.as("builder").task.update({ task_id: "reports", status: "in_progress" });
      return (await task("hangs")).attempts_used;
    }).toBe(1);
    writeFileSync(join(folder, "go"), "");
    await worker.ended;
    expect([(await task("prints")).state, (await task("reports")).state]).toEqual(["completed", "completed"]);
  });
});

describe("a reviewer", () => {
  async function submitted(fields) {
    const all = await fleet();
    await all.assign({ review_by: "auditor", ...fields });
    await all.memory.as("builder").task.update({ task_id: "t", status: "completed" });
    return {
      ...all,
      review: (script, ...flags) => all.start(["--once", ...flags], shell(script), { agent: "auditor" }).ended,
    };
  }

  test.each([
    ["echo 'VERDICT: FAIL, do not merge'", [], /no audit_report.*--verdict exit-code/],
    ["echo 'The model is down' >&2; exit 1", [], /code 1. The model is down/],
    ["exit 2", ["--verdict", "exit-code"], /code 2/],
  ])("that runs %j %j gives no verdict, and costs the work nothing", async (script, flags, reason) => {
    const { review, task } = await submitted();
    expect((await review(script, ...flags)).stdout).toMatch(reason);
    expect(await task()).toMatchObject({ state: "in_review", holder: null, audit: null, attempts_used: 0 });
    expect(delayOf(await task())).toBe(10_000);
  });

  test("that keeps failing leaves the review to the operator", async () => {
    const { review, task } = await submitted({ max_attempts: 1 });
    await review("exit 1");
    expect(await task()).toMatchObject({ state: "in_review", reviewer: "operator", attempts_used: 0 });
  });
});

test("JSON that is quoted in prose does not fail the task, but a failure that ends the output does", async () => {
  const { assign, once, task } = await fleet();
  await assign();
  const { stderr } = await once(printing("The API used to answer:", { status: "failed" }, "That is fixed."));
  expect(await task()).toMatchObject({
    state: "completed",
    message: expect.stringContaining('{"status":"failed"}\nThat'),
  });
  expect(stderr).toContain("bare JSON after other text");
  await assign({ task_id: "u" });
  await once(printing("Trying", { status: "failed", message: "No luck" }));
  expect(await task("u")).toMatchObject({ state: "failed", message: "No luck" });
});

test("a program that hands its own task back may finish, and is not started on it again at once", async () => {
  const { assign, start, task, file } = await fleet();
  await assign();
  const worker = start(["--lease", "0.3"], shell('"$NODE" "$CLI" task release t; sleep 0.5; echo finished > last'));
  await worker.printed(/resting for 10 s.*handed it back/s);
  expect(await task()).toMatchObject({ state: "ready", attempt: 1 });
  expect(file("last")).toBe("finished\n");
});

test("an answer reaches the program that asked", async () => {
  const { memory, assign, start, task } = await fleet();
  await assign();
  start([], shell(`grep -o 'Port 8443' || echo '{"status":"blocked","message":"Which port?"}'`));
  await eventually(task).toMatchObject({ state: "blocked" });
  await memory.task.answer({ task_id: "t", message: "Port 8443" });
  await eventually(task).toMatchObject({ state: "completed", message: "Port 8443", attempts_used: 0 });
});

test("a pause lets the held task finish and starts no other, until it is lifted", async () => {
  const { memory, assign, start, task, folder, pid } = await fleet();
  await assign({ task_id: undefined, tasks: [{ task_id: "t" }, { task_id: "next" }] });
  const script = shell("echo $$ > pid; until [ -e go ]; do sleep 0.05; done");
  const worker = start(["--wait", "0"], script);
  await pid("pid");
  await memory.pause();
  writeFileSync(join(folder, "go"), "");
  expect(await worker.ended).toMatchObject({ code: 0, stderr: expect.stringContaining("paused") });
  expect([await task(), await task("next")]).toMatchObject([{ state: "completed" }, { attempt: 0 }]);
  start([], script);
  await memory.resume();
  await eventually(() => task("next")).toMatchObject({ state: "completed" });
});

test("usage that a program prints is added up, and a spent budget stops it at no cost", async () => {
  const server = await serve({ ...sqliteStore(), budget: { tokensPerDay: 100 } });
  const { assign, start, task } = await fleet(server.store);
  await assign();
  const step = `echo '{"status":"in_progress","usage":{"tokens":60}}'`;
  const worker = start(["--wait", "0"], hanging(`${step}; ${step}`), { where: ["--url", server.url] });
  expect(await worker.ended).toMatchObject({ code: 0, stdout: expect.stringContaining("budget is spent") });
  expect(await task()).toMatchObject({ state: "ready", attempt: 1, attempts_used: 0, usage: { tokens: 120 } });
});

test.each(["on its store", "through a server"])("a program that loops meets an agent's limits %s", async (how) => {
  const settings = { ...sqliteStore(), limits: { openTasks: 3 } };
  const { memory, assign, once, folder } = await fleet(settings);
  writeFileSync(join(folder, "config.json"), JSON.stringify({ sharedMemory: settings }));
  await assign();
  const where = how === "on its store" ? [] : ["--url", (await serve(settings)).url];
  const again = { assigned_to: "research", title: "Again", description: "" };
  await once(printing(...Array(10).fill(again)), { where });
  expect((await memory.task.list({ assigned_to: "research" })).tasks).toHaveLength(3);
});
