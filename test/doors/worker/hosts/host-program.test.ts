// What the real hosts cannot be made to do. test/hosts has the rest.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { claude } from "../../../../src/doors/worker/hosts/claude.js";
import { gemini } from "../../../../src/doors/worker/hosts/gemini.js";
import { hostProgram } from "../../../../src/doors/worker/hosts/host-program.js";
import { launchHost } from "../../../../src/doors/worker/hosts/launch-host.js";
import { scratchFolder } from "../../../support/scratch.js";

afterEach(() => void vi.useRealTimers());

const exit = { code: 0, signal: null, stopped: false };
const result = { type: "result", total_cost_usd: 0.5, modelUsage: {}, permission_denials: [] };
const reply = (id, input_tokens) => ({ type: "assistant", message: { id, usage: { input_tokens }, content: [] } });
const retry = (retry_delay_ms) => ({ type: "system", subtype: "api_retry", error_status: 529, retry_delay_ms });

async function launched() {
  vi.useFakeTimers();
  const run = {
    ...{ agent: "builder", claim: { task: { task_id: "t1" }, attempt: 1 }, env: { HOME: scratchFolder() } },
    ...{ log: vi.fn(), alive: vi.fn(), spend: vi.fn(), stop: vi.fn() },
  };
  const launch = await launchHost(claude, run, { program: "claude", args: [], prompt: "" });
  const print = (...events) => launch.stdout(events.map((event) => `${JSON.stringify(event)}\n`).join(""));
  return { run, launch, print };
}

test("a host that never exits after its result is stopped, unless it goes on working", async () => {
  const { run, print } = await launched();
  print(result, reply("a", 1));
  vi.advanceTimersByTime(600_000);
  expect(run.stop).not.toHaveBeenCalled();
  print(result);
  vi.advanceTimersByTime(5000);
  expect(run.stop).toHaveBeenCalled();
});

test("an outage in the middle of a run is waited out for two minutes, and then costs nothing", async () => {
  const { run, launch, print } = await launched();
  print(reply("a", 1), retry(500), retry(1000), retry(2000));
  vi.advanceTimersByTime(119_000);
  expect(run.stop).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1000);
  expect(run.stop).toHaveBeenCalled();
  expect(await launch.end(exit)).toMatchObject({ is: "unavailable", restSeconds: undefined });
});

test("a host that means to wait long is stopped at once, and the worker rests for as long", async () => {
  const { run, launch, print } = await launched();
  print(reply("a", 1), retry(3_600_000));
  expect(run.stop).toHaveBeenCalled();
  expect(await launch.end(exit)).toMatchObject({ is: "unavailable", restSeconds: 3600 });
});

test("each token is spent once, however the output is cut, repeated or mixed with what is no event", async () => {
  const { run, launch } = await launched();
  const events = [reply("a", 10), reply("a", 10), null, { type: "assistant" }, reply("b", 5), result];
  const text = `Update available\r\n${events.map((event) => JSON.stringify(event)).join("\r\n")}`;
  for (const character of text) launch.stdout(character);
  await launch.end(exit);
  expect(run.spend.mock.calls.flat()).toEqual([{ tokens: 10 }, { tokens: 5 }, { cost_usd: 0.5 }]);
  expect(run.log).toHaveBeenCalledWith("Update available\n", "stderr");
});

test("a model that ran without the fleet's tools stops the worker, and a host that says nothing spends an attempt", async () => {
  const [toolless, silent] = [await launched(), await launched()];
  toolless.print(reply("a", 1));
  expect(await toolless.launch.end(exit)).toMatchObject({ is: "unusable" });
  expect(await silent.launch.end(exit)).toMatchObject({ is: "error" });
});

test("a host that is missing, or that usdPerDay could never stop, is refused before it has a task", async () => {
  const env = { PATH: scratchFolder() };
  await expect(hostProgram({ host: "gemini" }, { env })).rejects.toThrow("npm install -g @google/gemini-cli");
  writeFileSync(join(env.PATH, "codex"), "", { mode: 0o755 });
  const budget = { agents: { builder: { usdPerDay: 5 } } };
  const codex = (more) => hostProgram({ host: "codex" }, { env, budget, ...more });
  await expect(codex({ names: ["builder-1", "builder"] })).rejects.toThrow("budget.agents.builder.usdPerDay");
  await expect(codex({ budget: { usdPerDay: 5 } })).rejects.toThrow("Codex reports no cost");
  await expect(codex({ names: ["auditor"] })).resolves.toHaveProperty("launch");
});

test("settings that cannot be read stop the worker, and are not quoted", async () => {
  const { run } = await launched();
  mkdirSync(join(run.env.HOME, ".gemini"));
  writeFileSync(join(run.env.HOME, ".gemini/settings.json"), '{"key": hunter2}');
  const env = { ...run.env, GEMINI_CLI_HOME: run.env.HOME };
  await expect(launchHost(gemini, { ...run, env }, { program: "gemini", args: [], prompt: "" })).rejects.toMatchObject({
    code: "usage",
    message: expect.stringMatching(/settings.json is not valid JSON: \w+ at line 1.$/),
  });
});
