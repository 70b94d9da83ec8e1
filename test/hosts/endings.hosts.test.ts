import { describe, expect, test } from "vitest";
import { EVENTUALLY, fleetOn } from "./harness/fleet.js";
import { complete, HOSTS, writeFile } from "./harness/host-tools.js";
import { inOrder, never, TOKENS } from "./harness/scripted-model.js";

const REPLY = TOKENS.input + TOKENS.output;
const look = ["fleet_read", {}];
/** With one attempt, a task fails at the first that is spent. */
const task = { max_attempts: 1 };

describe.each(HOSTS)("%s", (host) => {
  test("meets a rate limit: the task is handed back at no cost, and the worker rests", async () => {
    const fleet = await fleetOn(() => ({ status: 429 }), { task });
    const { events } = fleet.startWork(host, { flags: "" });
    const rest = { event: "resting", message: expect.stringContaining("rate-limited") };
    const ending = { event: "ended", outcome: "released" };
    await expect.poll(() => events().slice(0, 3), EVENTUALLY).toMatchObject([{ event: "claimed" }, rest, ending]);
    expect(await fleet.show()).toMatchObject({ task: { state: "ready" } });
  });

  test("has a wrong key: the worker stops and says so, and no task is spent", async () => {
    const fleet = await fleetOn(() => ({ status: 401 }), { task });
    const { code, last } = await fleet.work(host, { flags: "" });
    expect([code, last.error.message]).toEqual([2, expect.stringContaining("is signed out, or was refused")]);
    expect(await fleet.show()).toMatchObject({ task: { state: "ready" } });
  });

  test("exits with no report: an attempt is spent, and its words and usage are kept", async () => {
    const fleet = await fleetOn(inOrder(look, "All tests pass."), { task });
    const { last } = await fleet.work(host);
    expect(last.message).toMatch(/exited with code 0, and made no report.\nAll tests pass./);
    const { state, usage } = (await fleet.show()).task;
    expect([state, usage.tokens, usage.cost_usd > 0]).toEqual(["failed", 2 * REPLY, /claude|opencode/.test(host)]);
    expect((await fleet.memory.task.log({ task_id: "t1" })).text).toMatch(/fleet_read \{\}\n(.*\n)*All tests pass./);
  });

  test("spends a budget in the middle of a run: it is stopped, at no cost", async () => {
    const settings = { budget: { tokensPerDay: 2 * REPLY } };
    const fleet = await fleetOn(inOrder(look, ["fleet_search", { query: "a" }], never), { task, settings });
    expect((await fleet.work(host)).last).toMatchObject({ outcome: "released" });
    expect(await fleet.show()).toMatchObject({ task: { state: "ready", usage: { tokens: 2 * REPLY } } });
  });
});

test("a host that hangs is stopped with all that it started, spends an attempt, and its usage is kept", async () => {
  const fleet = await fleetOn(inOrder(look, never), { task });
  const ids = ["t1", "t2", "t3", "t4"];
  for (const task_id of ids.slice(1)) await fleet.assign({ task_id, ...task });
  const running = Promise.all(HOSTS.map((host) => fleet.work(host)));
  await expect.poll(() => fleet.turns.filter(({ results }) => results.length > 0), EVENTUALLY).toHaveLength(4);
  for (const task_id of ids) await fleet.memory.task.edit({ task_id, timeout: 1 });
  const ends = await running;
  for (const [at, { last }] of ends.entries()) {
    const { state, usage } = (await fleet.show(last.task_id)).task;
    expect([HOSTS[at], state, usage.tokens, usage.cost_usd > 0]).toEqual([
      HOSTS[at],
      "failed",
      REPLY,
      /claude|opencode/.test(HOSTS[at]),
    ]);
  }
  expect(fleet.commandLines()).toEqual([]);
});

test("--stall ends a host that has gone silent", async () => {
  const fleet = await fleetOn(never, { task });
  await fleet.work("claude", { flags: "--once --stall 2" });
  expect(await fleet.show()).toMatchObject({ task: { state: "failed" } });
});

test.each([
  ["claude", "unset ANTHROPIC_API_KEY", "claude auth login"],
  ["codex", "echo 'requires_openai_auth = true' >> ~/.codex/config.toml", "codex login"],
  ["gemini", "unset GEMINI_API_KEY", "GEMINI_API_KEY"],
  ["opencode", "unset ANTHROPIC_API_KEY", "opencode auth login"],
])("%s is signed out: the worker says how to sign in, and no task is spent", async (host, signOut, advice) => {
  const fleet = await fleetOn(() => ({ status: 401 }), { task });
  const { code, stderr } = await fleet.start(`${signOut}; memory-sync work --agent builder --host ${host}`).ended;
  expect([code, stderr]).toEqual([2, expect.stringMatching(new RegExp(`is signed out.*${advice}`, "s"))]);
  expect(await fleet.show()).toMatchObject({ task: { state: "ready" } });
});

test("a flag that the host does not know stops the worker, and no task is spent", async () => {
  const fleet = await fleetOn(inOrder(), { task });
  const { last } = await fleet.work("claude", { args: ["--no-such-flag"] });
  expect(last.error.message).toMatch(/before it began.*unknown option '--no-such-flag'/s);
  expect(await fleet.show()).toMatchObject({ task: { state: "ready" } });
});

test("a run outlasts a blip once its model has answered", async () => {
  let refusals = 3;
  const fleet = await fleetOn(inOrder(look, () => (refusals-- > 0 ? { status: 503 } : complete())));
  await fleet.work("claude");
  expect(await fleet.show()).toMatchObject({ task: { state: "completed", attempt: 1 } });
});

test("Claude Code stops itself at what is left of usdPerDay, at no cost", async () => {
  const fleet = await fleetOn(() => look, { task, settings: { budget: { usdPerDay: 0.02 } } });
  await fleet.work("claude");
  const { state, usage } = (await fleet.show()).task;
  expect(state).toBe("ready");
  expect(usage.cost_usd).toBeGreaterThanOrEqual(0.02);
  expect(usage.cost_usd).toBeLessThan(0.04);
});

test.each([
  ["after a denial blocks the task, naming the flag", [writeFile("a.txt", "a")], "blocked", /acceptEdits.*\nNo way/],
  ["with no denial fails the task", [], "failed", /^No way/],
])("a report of failed %s", async (_name, before, state, message) => {
  const fleet = await fleetOn(inOrder(...before, ["fleet_task_update", { status: "failed", message: "No way." }]));
  await fleet.work("claude", { args: [] });
  expect((await fleet.show()).task).toMatchObject({ state, message: expect.stringMatching(message) });
});

test("an agent that gives up after a denial has the flag put on its task", async () => {
  const blocked = ["fleet_task_update", { status: "blocked", message: "I cannot write." }];
  const fleet = await fleetOn(inOrder(writeFile("a.txt", "a"), blocked));
  await fleet.work("claude", { args: [] });
  expect(JSON.stringify(await fleet.show())).toContain("acceptEdits");
});
