import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openMemory } from "../../../src/index.js";
import { startCommand } from "../../support/command.js";
import { freePort, postgresPrograms, startCluster } from "../../support/postgres-cluster.mjs";
import { eventually, fleet, isRunning, shell } from "./fleet.js";

const withChild = shell("sleep 600 & echo $! > pid; wait");
const untilGo = "until [ -e go ]; do sleep 0.05; done";

test("it waits for work, and renews the lease for as long as the command runs", async () => {
  const { assign, start, task, events, folder, pid } = await fleet();
  const worker = start(["--once", "--lease", "0.3"], shell(`echo $$ > pid; ${untilGo}`));
  await assign();
  await pid("pid");
  const first = Date.parse((await task()).lease_expires_at);
  await eventually(async () => Date.parse((await task()).lease_expires_at)).toBeGreaterThan(first + 300);
  writeFileSync(join(folder, "go"), "");
  expect(await worker.ended).toMatchObject({ code: 0, stderr: "" });
  expect(await events()).toEqual(["assigned", "claimed", "completed"]);
});

test("it runs as many commands at a time as it was told, and no more", async () => {
  const { memory, assign, start, folder, file } = await fleet();
  await assign({ task_id: undefined, tasks: [{}, {}, {}, {}, {}] });
  const worker = start(["--concurrency", "3", "--wait", "0"], shell(`printf x >> started; ${untilGo}`));
  await eventually(() => file("started")).toBe("xxx");
  expect((await memory.stats()).tasks).toMatchObject({ in_progress: 3, ready: 2 });
  writeFileSync(join(folder, "go"), "");
  await worker.ended;
  expect((await memory.stats()).tasks).toMatchObject({ completed: 5 });
});

test("a cancelled task's command is stopped with all that it started, by KILL if it ignores TERM", async () => {
  const { memory, assign, once, events, pid, file } = await fleet();
  await assign();
  const ended = once(shell(`trap 'echo term > told' TERM; (trap '' TERM; exec sleep 600) & echo $! > pid; wait; wait`));
  const sleeper = await pid("pid");
  await memory.task.cancel({ task_id: "t" });
  expect(await ended).toMatchObject({ code: 0, stdout: expect.stringContaining("stopped: It was cancelled.") });
  expect(file("told")).toBe("term\n");
  await eventually(() => isRunning(sleeper)).toBe(false);
  expect(await events()).toEqual(["assigned", "claimed", "cancelled"]);
});

test("a worker that was replaced, even under its own name, stops its command and reports nothing", async () => {
  const { memory, assign, start, task, pid } = await fleet();
  await assign();
  const worker = start(["--once", "--json"], withChild);
  const sleeper = await pid("pid");
  const later = await openMemory({ path: (await memory.stats()).location, clockOffset: () => 3_600_000 });
  await later.as("builder").task.claim();
  await later.close();
  const { stdout } = await worker.ended;
  expect(JSON.parse(stdout.trim().split("\n")[1])).toMatchObject({ event: "ended", outcome: "lost", attempt: 1 });
  expect(isRunning(sleeper)).toBe(false);
  expect(await task()).toMatchObject({ state: "in_progress", attempt: 2 });
});

test.each(["SIGTERM", "SIGINT"])(
  "on %s it hands its task back at no cost, even if the command exits 0",
  async (signal) => {
    const { assign, start, task, pid } = await fleet();
    await assign();
    const worker = start(["--concurrency", "2"], shell(`trap 'exit 0' TERM; ${withChild[2]}`));
    const sleeper = await pid("pid");
    worker.child.kill(signal);
    expect(await worker.ended).toMatchObject({ code: 0 });
    expect(isRunning(sleeper)).toBe(false);
    expect(await task()).toMatchObject({ state: "ready", attempts_used: 0 });
  },
);

test("a command does not outlive a worker that is killed", async () => {
  const { assign, start, pid } = await fleet();
  await assign();
  const worker = start([], shell(`echo '{"status":"in_progress"}'; sleep 0.2; ${withChild[2]}`));
  const sleeper = await pid("pid");
  worker.child.kill("SIGKILL");
  await eventually(() => isRunning(sleeper)).toBe(false);
});

test("what a command leaves running neither holds up its report nor lives on", async () => {
  const { assign, once, task, pid } = await fleet();
  await assign();
  await once(shell("sleep 600 & echo $! > pid; echo built"));
  expect(await task()).toMatchObject({ state: "completed", message: "built" });
  expect(isRunning(await pid("pid"))).toBe(false);
});

test.each([[["./no-such-program"]], [shell("no-such-program")]])(
  "%j stops the worker and costs no task",
  async (command) => {
    const { memory, assign, start } = await fleet();
    await assign({ task_id: undefined, tasks: [{}, {}, {}] });
    expect(await start([], command).ended).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("no-such-program"),
    });
    const { tasks } = await memory.task.list();
    expect(tasks.map(({ state, attempts_used }) => [state, attempts_used])).toEqual(Array(3).fill(["ready", 0]));
    expect(tasks.filter(({ attempt }) => attempt > 0)).toHaveLength(1);
  },
);

test("slips on the command line are named", async () => {
  const { assign, start } = await fleet();
  await assign();
  expect(await start(["--concurrency", "0"], ["true"]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("concurrency"),
  });
  const misspelt = await start(["--once", "--wait", "0"], ["true"], { agent: "bulder" }).ended;
  expect(misspelt).toMatchObject({ code: 3, stderr: expect.stringContaining('Did you mean "builder"?') });
});

test.skipIf(!postgresPrograms())("it rides out a database that is down when the report is due", async () => {
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  const { assign, start, task, events, folder, pid } = await fleet({ url: cluster.url });
  await assign();
  start(["--concurrency", "2"], shell(`echo $$ > pid; ${untilGo}; echo built`));
  const running = await pid("pid");
  await cluster.crash();
  writeFileSync(join(folder, "go"), "");
  await eventually(() => isRunning(running)).toBe(false);
  await cluster.start();
  await eventually(() => task()).toMatchObject({ state: "completed", message: "built" });
  expect(await events()).toEqual(["assigned", "claimed", "completed"]);
  await assign({ task_id: "next" });
  await eventually(() => task("next")).toMatchObject({ state: "completed" });
});

test("over a server, it rides out a restart, and its command reaches the server too", async () => {
  const { memory, assign, start, task, folder, pid } = await fleet();
  await assign();
  const [{ location }, port] = [await memory.stats(), await freePort()];
  async function serve() {
    const server = startCommand(["serve", "--path", location, "--port", `${port}`]);
    onTestFinished(() => void server.child.kill("SIGKILL"));
    await server.printed(/Listening/);
    return server;
  }
  const first = await serve();
  const script = `"$NODE" "$CLI" write via "$MEMORY_SYNC_URL" >&2; echo $$ > pid; ${untilGo}; echo built`;
  const url = `http://127.0.0.1:${port}`;
  const worker = start([], shell(script), { where: ["--url", url] });
  const running = await pid("pid");
  first.child.kill("SIGKILL");
  await first.ended;
  writeFileSync(join(folder, "go"), "");
  await eventually(() => isRunning(running)).toBe(false);
  await serve();
  await worker.printed(/done: built/);
  expect(await task()).toMatchObject({ state: "completed", attempt: 1 });
  expect(await memory.read({ key: "via" })).toMatchObject({ value: url, agent_id: "builder" });
  worker.child.kill("SIGTERM");
  expect(await worker.ended).toMatchObject({ code: 0 });
});
