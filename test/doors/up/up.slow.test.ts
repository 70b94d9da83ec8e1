import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { commandPath, runCommand } from "../../support/command.js";
import { writeFiles } from "../../support/repository.js";
import { eventually, obedient, project } from "./fleet.js";

const builder = { command: obedient, worktree: true };
const halfDone = 'test -f half || { echo half > half; touch "$SCRIPTS/started"; exec sleep 600; }; echo rest > rest';
const started = (fleet) => eventually(() => existsSync(join(fleet.root, "started"))).toBe(true);

test("a fleet that cannot work is refused by name before anything starts", async () => {
  expect(await runCommand(["up"])).toMatchObject({ code: 2, stderr: expect.stringMatching(/memory-sync setup/) });
  const fleet = await project({ workers: { builder, auditor: { host: "codex" } } });
  const refusal = async (env) => (await fleet.start(["up"], env).ended).stderr;
  expect(await refusal({ PATH: "/nowhere" })).toMatch(/workers\.auditor: .*not installed/);
  writeFiles(fleet.folder, { "config.json": JSON.stringify({ sharedMemory: { workers: { builder } } }) });
  rmSync(join(fleet.folder, ".git"), { recursive: true });
  expect(await refusal()).toMatch(/need a git repository/);
  expect(existsSync(join(fleet.folder, "shared_memory"))).toBe(false);
});

test.each([
  [{ workers: { builder: { command: ["no-such"] } } }, 'workers.builder.command: there is no "no-such"'],
  [{ land: { prepare: ["true"], check: ["npm test"] } }, /land\.check: .*\["npm","test"\]/],
  [{ workers: { builder }, reviewBy: { bulider: "operator" } }, /reviewBy names "bulider".*Did you mean "builder"/],
])("a setting that cannot do what was meant is refused by name: %j", async (settings, message) => {
  const { code, stdout, stderr } = await (await project(settings)).start(["up", "--port", "0"]).ended;
  expect([code, stdout]).toEqual([2, ""]);
  expect(stderr).toMatch(message);
});

test("a terminal that closes, and so hangs up twice, has the tasks handed back", async () => {
  const fleet = await project({ workers: { builder } });
  const up = await fleet.up();
  const lingering = `trap 'touch "$SCRIPTS/stopping"; until test -f "$SCRIPTS/go"; do sleep 0.1; done; exit 1' TERM`;
  await fleet.assign("a", `${lingering}; touch "$SCRIPTS/started"; sleep 600 & wait`);
  await started(fleet);
  up.child.kill("SIGHUP");
  await eventually(() => existsSync(join(fleet.root, "stopping"))).toBe(true);
  up.child.kill("SIGHUP");
  writeFiles(fleet.root, { go: "" });
  await up.ended;
  expect([(await fleet.task("a")).state, fleet.leftovers()]).toEqual(["ready", []]);
});

test("a killed up leaves no file with the store's secrets, and the next removes what a power cut left", async () => {
  const fleet = await project({ workers: { builder: { host: "claude" } } });
  const runs = join(fleet.env.XDG_STATE_HOME, "memory-sync/runs");
  writeFiles(runs, { "run-old/tools.cjs": "secret" });
  writeFileSync(join(fleet.root, "claude"), '#!/bin/sh\ntouch "$SCRIPTS/started"; exec sleep 600', { mode: 0o755 });
  const env = { PATH: `${fleet.root}:${process.env.PATH}` };
  const up = await fleet.up(env);
  expect(readdirSync(runs)).toEqual([]);
  await fleet.assign("a", "");
  await started(fleet);
  await fleet.start(["up"], env).ended;
  expect(readdirSync(runs)).toHaveLength(1);
  await up.stop("SIGKILL");
  await eventually(() => readdirSync(runs)).toEqual([]);
});

test("its API needs the secret in the printed address, a second up starts nothing, and a new store is SQLite", async () => {
  const fleet = await project({ backend: undefined, workers: { builder } });
  const up = await fleet.up();
  expect(up.output.stdout).toContain("git merge fleet/landed");
  expect(existsSync(join(fleet.folder, "shared_memory/shared_memory.sqlite"))).toBe(true);
  const status = async (headers) => (await fetch(`${up.url}/v1/whoami`, { headers })).status;
  expect([await status({}), await status({ authorization: `Bearer ${up.token}` })]).toEqual([401, 200]);

  const second = await fleet.start(["up"]).ended;
  expect(second).toMatchObject({ code: 4, stdout: "", stderr: expect.stringContaining(`process ${up.child.pid}`) });
  await fleet.assign("a", "env > env.txt");
  await fleet.reaches("a", "completed");
  expect(fleet.landed("env.txt")).not.toContain(up.token);
  expect((await fleet.start(["board"]).ended).stdout).toContain("git merge fleet/landed");
  expect(await up.stop()).toMatchObject({ code: 0, stderr: "" });
  expect([fleet.git("status", "--porcelain"), fleet.leftovers()]).toEqual(["", []]);
});

test.each(["SIGINT", "SIGKILL"])(
  "after %s, the next up goes on with the work, at once and at no cost",
  async (signal) => {
    const fleet = await project({ workers: { builder } });
    const first = await fleet.up();
    await fleet.assign("a", halfDone);
    await started(fleet);
    await first.stop(signal);
    const isClean = signal === "SIGINT";
    expect([(await fleet.task("a")).state, fleet.leftovers().length]).toEqual(
      isClean ? ["ready", 0] : ["in_progress", 2],
    );
    await fleet.up();
    expect(await fleet.reaches("a", "completed")).toMatchObject({ attempts_used: 0 });
    expect([fleet.landed("half"), fleet.landed("rest"), fleet.leftovers()]).toEqual(["half", "rest", []]);
  },
);

test.each([
  ["is submitted, and not done again", false],
  ["is done again if its folder is gone", true],
])("work that was reported done just before a kill %s", async (_name, isGone) => {
  const fleet = await project({ workers: { builder } });
  const first = await fleet.up();
  const report = `"${process.execPath}" "${commandPath}" task update a completed`;
  await fleet.assign("a", `echo two >> notes.txt; ${report}; touch "$SCRIPTS/started"; exec sleep 600`);
  await started(fleet);
  await first.stop("SIGKILL");
  if (isGone) rmSync(fleet.env.XDG_STATE_HOME, { recursive: true });
  writeFiles(fleet.root, { a: "echo again >> notes.txt" });
  await fleet.up();
  await fleet.reaches("a", "completed");
  expect([fleet.landed("notes.txt"), fleet.leftovers()]).toEqual([isGone ? "one\nagain" : "one\ntwo", []]);
});

test("a reviewer judges the submitted commit even with no worktree setting, and a failed check sends the work back", async () => {
  const auditor = { command: ["test", "-f", "new.txt"], verdict: "exit-code" };
  const check = ["sh", "-c", "! grep BUG notes.txt new.txt"];
  const fleet = await project({ workers: { builder, auditor }, reviewBy: { builder: "auditor" }, land: { check } });
  await fleet.up();
  await fleet.assign("a", "if grep -q new.txt:BUG; then echo mended; else echo BUG; fi > new.txt");
  await fleet.assign("b", "cp new.txt copy.txt", { dependencies: ["a"] });
  await fleet.reaches("b", "completed");
  expect([(await fleet.task("a")).attempts_used, fleet.landed("copy.txt")]).toEqual([1, "mended"]);
});

test("it says when an attempt is spent, when a task has failed for good, and when one changed nothing", async () => {
  const fleet = await project({ workers: { builder }, land: { check: ["test", "!", "-e", "bad"] } });
  const up = await fleet.up();
  await fleet.assign("crash", "exit 3", { max_attempts: 1 });
  await fleet.assign("bad", "touch bad", { max_attempts: 1 });
  await fleet.assign("idle", "true");
  await fleet.assign("again", "exit 3");
  await up.printed(/crash .* failed, with no attempts left/);
  await up.printed(/bad .* failed the check, with no attempts left/);
  await up.printed(/idle .* done, with no change to land/);
  await up.printed(/again .* handed back, spending an attempt/);
  expect(up.output.stdout).toMatch(/bad \(attempt 1\) done\n/);
});

test("an obstacle pauses landing at no cost and tells the operator, until the user clears it", async () => {
  const fleet = await project(
    { workers: { builder }, land: { check: ["test", "!", "-s", "broken"] } },
    { broken: "x" },
  );
  await fleet.up();
  await fleet.assign("a", "echo a > a.txt");
  await eventually(fleet.notices).toEqual([expect.stringMatching(/^Landing is paused: main fails the check/)]);
  const board = async () => (await fleet.start(["board"]).ended).stdout;
  expect(await board()).toContain("Landing is paused. main fails the check");
  expect((await fleet.memory.task.log({ task_id: "a" })).text).toMatch(/\$ test.*without its change:\n\$ test/s);
  fleet.commit({ broken: "" });
  expect(await fleet.reaches("a", "completed")).toMatchObject({ attempts_used: 0, attempt: 3 });
  await eventually(fleet.notices).toEqual([]);
  expect(await board()).not.toContain("paused");

  fleet.commit({ broken: "again" });
  await fleet.assign("b", "echo b > b.txt");
  await eventually(fleet.notices).toHaveLength(1);
  await fleet.assign("mend", ": > broken");
  expect(await fleet.reaches("b", "completed")).toMatchObject({ attempts_used: 0 });
});

test("a worker whose program is missing burns no task, tells the operator, and is restarted", async () => {
  const fleet = await project({
    workers: { builder: { command: ["./late"] } },
  });
  await fleet.up();
  await fleet.assign("a", "");
  await eventually(fleet.notices).toEqual([expect.stringMatching(/^builder-1 cannot work: .*could not be started/)]);
  spawnSync("ln", ["-s", "/bin/true", "late"], { cwd: fleet.folder });
  expect(await fleet.reaches("a", "completed")).toMatchObject({ attempts_used: 0 });
  await eventually(fleet.notices).toEqual([]);
});

test("the operator's mail reaches a notify command", async () => {
  const fleet = await project({ notify: [{ command: ["sh", "-c", 'cat > "$SCRIPTS/told"'] }] });
  await fleet.up();
  await fleet.memory.as("lead").mail.send({ recipient: "operator", subject: "Lunch?", body: "" });
  const told = join(fleet.root, "told");
  await eventually(() => existsSync(told) && readFileSync(told, "utf8")).toContain("Lunch?");
});

test("work --worktree alone lands its work, by the config's check or not at all", async () => {
  const fleet = await project({ agents: ["builder"], land: { check: ["test", "-f", "a.txt"] } });
  await fleet.assign("a", "echo a > a.txt");
  const line = ["work", "--agent", "builder", "--worktree", "--once", "--", ...obedient];
  expect(await fleet.start(line).ended).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("git merge fleet/landed"),
  });
  expect([(await fleet.task("a")).state, fleet.landed("a.txt"), fleet.leftovers()]).toEqual(["completed", "a", []]);
  const unconfigured = await fleet.start(["--path", join(fleet.root, "other"), ...line]).ended;
  expect(unconfigured).toMatchObject({ code: 2, stderr: expect.stringContaining("--config") });
});
