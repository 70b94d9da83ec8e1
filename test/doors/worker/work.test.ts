// The seams of work(), in this process, with real programs.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { connect } from "../../../src/doors/library/connect.js";
import { plainCommand } from "../../../src/doors/worker/plain-command.js";
import { work } from "../../../src/doors/worker/work.js";
import { MemorySyncError } from "../../../src/errors.js";
import { sqliteStore } from "../../support/server.js";
import { eventually, fleet, isRunning, shell } from "./fleet.js";

const branch = { name: "fleet/t", commit: "a".repeat(40) };

async function inProcess(settings = {}) {
  const store = { ...sqliteStore(), ...settings };
  const all = await fleet(store);
  const connection = await connect(store, { cwd: all.folder, env: {} });
  const [stopping, calls, seen] = [new AbortController(), [], []];
  onTestFinished(() => connection.close());
  onTestFinished(() => stopping.abort());
  const call = (name, ...rest) => calls.push(name) && connection.call(name, ...rest);
  const base = { agent: "builder", concurrency: 1, once: true, lease: 600, env: process.env, cwd: all.folder };
  const hooks = { signal: stopping.signal, onEvent: (event) => seen.push(event), onNotice() {} };
  const run = (options) => work({ call, engine: connection.engine }, { ...base, ...hooks, ...options });
  await all.assign();
  return { ...all, run, calls, seen, stopping };
}

/** A program that is judged by what it reports, as a host is. */
const hostLike = (script, launching) => ({
  launch: async (run) => ({
    ...{ argv: shell(script), env: run.env, stdin: "", stdout() {}, stderr() {} },
    end: () => ({ is: "error", message: "No report" }),
    ...(await launching(run)),
  }),
});

test("each report brings the next claim with it", async () => {
  const { memory, assign, run, calls } = await inProcess();
  await assign({ task_id: undefined, tasks: [{}, {}] });
  expect(await run({ program: plainCommand(["true"]), once: false, wait: 0 })).toBe(3);
  expect((await memory.stats()).tasks).toMatchObject({ completed: 3 });
  expect(calls.filter((name) => name === "task.claim")).toHaveLength(2);
});

test("a worker that has rested takes the task up again", async () => {
  const { run, task, stopping } = await inProcess();
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const program = plainCommand(shell('[ "$MEMORY_SYNC_ATTEMPT" = 2 ] || exit 75'));
  const onEvent = ({ event }) => event === "resting" && vi.setSystemTime(Date.now() + 9700);
  const working = run({ program, once: false, concurrency: 2, onEvent });
  await eventually(task).toMatchObject({ state: "completed", attempt: 2, attempts_used: 0 });
  stopping.abort();
  await working;
});

describe("a workspace", () => {
  test.each([
    ["echo built", "reported", { state: "in_review", message: "built", branch }],
    ["exit 1", "held", { state: "waiting", attempts_used: 1, branch: null }],
    ["exit 75", "held", { state: "ready", attempts_used: 0, branch: null }],
    [`echo '{"status":"blocked"}'`, "blocked", { state: "blocked", branch: null }],
  ])("is closed after %j, as %s, while the task is still held", async (script, standing, after) => {
    const { run, task, folder } = await inProcess();
    const closings = [];
    const close = async (standing) => closings.push([standing, (await task()).holder]) && branch;
    await run({
      program: plainCommand(shell(script)),
      workspace: { submits: true, open: async () => ({ folder, close }) },
    });
    expect(closings).toEqual([[standing, "builder"]]);
    expect(await task()).toMatchObject(after);
  });

  test("that cannot commit keeps completed work from being submitted", async () => {
    const { run, task, folder } = await inProcess();
    const close = () => Promise.reject(new Error("The disk is full."));
    await run({ program: plainCommand(["true"]), workspace: { submits: true, open: async () => ({ folder, close }) } });
    expect(await task()).toMatchObject({ state: "waiting", attempts_used: 1, branch: null });
  });

  test("that cannot be opened just now costs nothing", async () => {
    const { run, task } = await inProcess();
    const open = () => Promise.reject(new MemorySyncError("unavailable", "The base is missing."));
    await run({ program: plainCommand(["true"]), workspace: { submits: true, open } });
    expect(await task()).toMatchObject({ state: "ready", attempt: 1, attempts_used: 0 });
  });

  test("gets the work of a program that reported and then hung, once that has been stopped", async () => {
    const { run, task, folder, pid } = await inProcess();
    const program = hostLike("echo $$ > pid; exec sleep 600", async ({ call }) => {
      await call("task.update", { task_id: "t", attempt: 1, status: "completed" });
      return { lingerSeconds: 0.2 };
    });
    const close = async () => (isRunning(await pid("pid")) ? undefined : branch);
    await run({ program, workspace: { submits: true, open: async () => ({ folder, close }) } });
    expect(await task()).toMatchObject({ state: "in_review", branch, attempts_used: 0 });
  });
});

test("usage that spends the budget stops the run at no cost, and what is counted at its end is recorded too", async () => {
  const { run, task } = await inProcess({ budget: { tokensPerDay: 100 } });
  const program = hostLike("echo used; exec sleep 600", ({ spend }) => ({
    stdout: () => void spend({ tokens: 100 }),
    end: () => spend({ tokens: 5, cost_usd: 0.5 }) ?? { is: "error", message: "No report" },
  }));
  await run({ program });
  expect(await task()).toMatchObject({ state: "ready", attempts_used: 0, usage: { tokens: 105, cost_usd: 0.5 } });
});

test("at a task's timeout the run is stopped in time for its record to count, before a rival can take over", async () => {
  const { memory, run, task } = await inProcess();
  await memory.task.edit({ task_id: "t", timeout: 3600 });
  // Only the run's timers move, so the store's own timeout never comes.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const onStderr = () => vi.advanceTimersByTime(3596_000);
  await run({
    program: plainCommand(shell(`echo '{"status":"completed"}'; echo done >&2; exec sleep 600`), { onStderr }),
  });
  expect(await task()).toMatchObject({ state: "completed", attempt: 1 });
});

test("a program that ignores SIGTERM gets no grace past its task's timeout", async () => {
  const { memory, run, task, file } = await inProcess();
  await memory.task.edit({ task_id: "t", timeout: 1 });
  await run({ program: plainCommand(shell(`trap '' TERM; echo '{"status":"completed"}'; sleep 5; echo x > late`)) });
  expect([(await task()).state, file("late")]).toEqual(["completed", ""]);
});

test("a program that stalls in its own back-off from a rate limit costs no attempt", async () => {
  const { run, task } = await inProcess();
  await run({
    program: hostLike("exec sleep 600", () => ({ end: () => ({ is: "unavailable", message: "429" }) })),
    stall: 0.1,
  });
  expect(await task()).toMatchObject({ state: "ready", attempt: 1, attempts_used: 0 });
});
