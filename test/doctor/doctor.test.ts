import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { STORE_FILES } from "../../src/storage/location.js";
import { open, populate } from "../memory/transfer/stores.js";
import { startAgent } from "../storage/local/agents.js";
import { backends, flagsOf } from "../support/backends.js";
import { commandPath, runInProcess } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { freshUrl, hasDatabase } from "../support/test-database.js";

let stateFolder: string;
beforeEach(() => {
  stateFolder = scratchFolder();
  vi.stubEnv("OPENCLAW_STATE_DIR", stateFolder);
  vi.stubEnv("OPENCLAW_CONFIG_PATH", undefined);
  return () => vi.unstubAllEnvs();
});

async function doctor(options) {
  const { code, json, stderr } = await runInProcess([
    "doctor",
    "--json",
    ...(options.backend ? flagsOf(options) : options),
  ]);
  return { code, stderr, ...json, checks: json.findings.map(({ severity, check }) => `${severity} ${check}`) };
}

/** As a person would: pasted into a shell, in some other folder. */
function runFix({ fix }, { cwd = scratchFolder(), url = "" } = {}) {
  const command = fix.replace(/^memory-sync/, `"${process.execPath}" "${commandPath}"`);
  execFileSync("bash", ["-ec", command], { cwd, stdio: "pipe", env: { ...process.env, MEMORY_SYNC_URL: url } });
}

async function storeWithKey(options) {
  const memory = await open(options);
  await memory.write({ key: "a", value: "x".repeat(20_000) });
  await memory.close();
  return options;
}

describe.each(backends)("a $name store", ({ name, fresh }) => {
  test("that is sound passes, and is not changed by the check-up", async () => {
    const memory = await open(fresh());
    await populate(memory);
    const before = await memory.stats();
    const { ok, backend, findings } = await memory.doctor();
    expect([ok, backend, findings.filter(({ check }) => !["load", "mail"].includes(check))]).toEqual([true, name, []]);
    expect(await memory.stats()).toEqual({ ...before, now: expect.any(String), size_bytes: expect.any(Number) });
  });

  test("that is missing is a problem, and is not created until the fix is run", async () => {
    const options = fresh();
    const memory = await open(options);
    const { ok, findings } = await memory.doctor();
    expect([ok, findings.length, (await memory.stats()).exists]).toEqual([false, 1, false]);
    runFix(findings[0], options);
    expect((await memory.doctor()).findings).toEqual([]);
  });
});

test("it says which store and config are in use, and why", async () => {
  const cwd = scratchFolder();
  fs.writeFileSync(join(cwd, "config.json"), '{"sharedMemory": {"path": "data", "backend": "sqlite"}}');
  await runInProcess(["init"], { cwd });
  const config = join(cwd, "config.json");
  expect(await runInProcess(["doctor"], { cwd })).toEqual({
    code: 0,
    stdout: `Store    ${cwd}/data (sqlite)\nBecause  it was named by ${config}\nConfig   ${config}\n\nNo problems found.\n`,
    stderr: "",
  });
});

test.each([
  ["file", "cut short", (bytes) => bytes.subarray(0, 300)],
  ["sqlite", "emptied", (bytes) => bytes.subarray(0, 0)],
  ["sqlite", "overwritten", (bytes) => bytes.fill(7)],
  ["sqlite", "damaged within", (bytes) => bytes.fill(255, bytes.length - 12_288)],
])("a %s store that was %s is reported, and left as it is", async (backend, _, damage) => {
  const options = await storeWithKey({ path: scratchFolder(), backend });
  const file = join(options.path, backend === "file" ? "shared_data.json" : "shared_memory.sqlite");
  const damaged = damage(fs.readFileSync(file));
  fs.writeFileSync(file, damaged);
  const { code, findings, checks, stderr } = await doctor(options);
  expect([code, new Set(checks), stderr]).toEqual([1, new Set(["problem integrity"]), ""]);
  expect(findings[0]).toMatchObject({ message: expect.stringContaining(file), fix: expect.stringMatching(/import/) });
  expect(fs.readFileSync(file).equals(damaged)).toBe(true);
});

test("records that break their schema are named, and the fix mends one", async () => {
  const path = scratchFolder();
  fs.cpSync("test/fixtures/original/sqlite-store/shared_memory", path, { recursive: true });
  const broken = async () => (await doctor(["--path", path])).findings.map(({ message }) => message.split('"')[1]);
  expect(await broken()).toEqual(["lax_audit", "lax_finding", "lax_status", "lax_task"]);
  const cwd = scratchFolder();
  fs.writeFileSync(join(cwd, "CORRECTED_FILE"), '{"topic": "t", "summary": "s", "confidence": 0.7, "sources": []}');
  runFix((await doctor(["--path", path])).findings[1], { cwd });
  expect(await broken()).toEqual(["lax_audit", "lax_status", "lax_task"]);
});

test.each(["file", "sqlite"])(
  "two stores in one folder are a problem for the %s one, which the fix ends",
  async (backend) => {
    const path = join(scratchFolder(), "it's here");
    for (const each of ["file", "sqlite"]) await storeWithKey({ path, backend: each });
    const { checks, findings } = await doctor({ path, backend });
    expect(checks).toEqual(["problem setup"]);
    runFix(findings[0]);
    expect(await doctor(["--path", path])).toMatchObject({ code: 0, backend, checks: [] });
    expect(await doctor(["--path", `${path}_${backend === "file" ? "sqlite" : "file"}`])).toMatchObject({ code: 0 });
  },
);

test("a migrated store gets advice, and its backup is no second store", async () => {
  const path = scratchFolder();
  const memory = await open(await storeWithKey({ path }));
  await memory.migrate({ to: path });
  expect((await doctor(["--path", path])).checks).toEqual([]);
  const { to } = await memory.migrate({ to: scratchFolder() });
  expect(await doctor(["--path", path])).toMatchObject({ code: 0, location: to.location, checks: ["advice store"] });
});

test.runIf(hasDatabase())("a store that moved to a database is a problem that names the database", async () => {
  const options = await storeWithKey({ path: scratchFolder(), backend: "file" });
  const { to } = await (await open(options)).migrate({ to: freshUrl() });
  expect(await doctor(options)).toMatchObject({ code: 1, findings: [{ fix: expect.stringContaining(to.location) }] });
});

test("stuck tasks are found, and each fix frees its task", async () => {
  const options = { path: scratchFolder(), backend: "sqlite" };
  const memory = await open({ ...options, clockOffset: () => -3_600_000 });
  const builder = memory.as("builder");
  const assign = (task_id, dependencies = []) =>
    memory.task.assign({ task_id, assigned_to: "builder", title: "", description: "", dependencies });
  for (const id of ["-lapsed $(x)", "blocked", "cancelled", "fine"]) await assign(id);
  await assign("needs cancelled", ["cancelled"]);
  await assign("needs missing", ["nowhere"]);
  await builder.task.claim({ task_id: "-lapsed $(x)" });
  await builder.task.update({ task_id: "blocked", status: "blocked", message: "No wood" });
  await memory.task.cancel({ task_id: "cancelled" });
  const { code, findings } = await doctor(options);
  const named = findings.map(({ message }) => message.split('"')[1]).sort();
  expect([code, named]).toEqual([1, ["-lapsed $(x)", "blocked", "needs cancelled", "needs missing", "operator"]]);
  for (const finding of findings) runFix(finding);
  expect((await doctor(options)).checks.filter((check) => check !== "advice mail")).toEqual([]);
});

test.each([
  [["a", "b", "c"], 29, /3 agents used it within one minute/],
  [["a", "b", "c"], 31, undefined],
  [Array(101).fill("a"), 0.3, /101 operations/],
  [Array(101).fill("a"), 0.7, undefined],
])("SQLite is advised from three agents or over 100 operations in a minute (%#)", async (agents, seconds, advice) => {
  // The store's clock stands still between writes, however slow the machine.
  let now = Date.now();
  const path = scratchFolder();
  const memory = await open({ path, clockOffset: () => now - Date.now() });
  for (const agent of agents) {
    await memory.as(agent).write({ key: "k", value: 1 });
    now += seconds * 1000;
  }
  const { code, findings } = await doctor(["--path", path]);
  expect([code, findings.map(({ message }) => message)]).toEqual([0, advice ? [expect.stringMatching(advice)] : []]);
  if (!advice) return;
  runFix(findings[0]);
  expect(await doctor(["--path", `${path}_sqlite`])).toMatchObject({ backend: "sqlite", findings: [] });
});

test.runIf(process.platform === "linux").each(["file", "sqlite"])("a %s store on NFS is a problem", async (backend) => {
  const statfs = vi.spyOn(fs, "statfsSync").mockReturnValue({ type: 0x6969n });
  onTestFinished(() => statfs.mockRestore());
  const { checks, findings } = await doctor(await storeWithKey({ path: scratchFolder(), backend }));
  expect(checks).toEqual(["problem setup"]);
  expect(findings[0]).toMatchObject({ message: expect.stringContaining("NFS"), fix: expect.stringMatching(/migrate/) });
});

test.each([
  ["{ gateway: { token: 'hunter2' }, // ours\n sharedMemory: { backend: 'sqlite', }, }", ["problem openclaw"]],
  ['\ufeff{"sharedMemory": {}}', ["problem openclaw"]],
  ["{ /* sharedMemory: {} */ plugins: { sharedMemory: 1 } }", []],
  ["{ broken", []],
])("sharedMemory at the top of openclaw.json is a problem (%#)", async (config, expected) => {
  fs.writeFileSync(join(stateFolder, "openclaw.json"), config);
  const { checks, findings } = await doctor(await storeWithKey({ path: scratchFolder(), backend: "file" }));
  expect([checks, JSON.stringify(findings).includes("hunter2")]).toEqual([expected, false]);
});

test("unacknowledged mail is counted by recipient, and the fix clears the fullest inbox", async () => {
  const options = { path: scratchFolder(), backend: "sqlite" };
  const memory = await open(options);
  for (const recipient of ["operator", "builder", "operator"]) {
    await memory.as("research").mail.send({ recipient, subject: "Hello", body: "" });
  }
  const { code, findings } = await doctor(options);
  expect([code, findings[0].message]).toEqual([0, expect.stringContaining('2 for "operator", 1 for "builder".')]);
  runFix(findings[0]);
  expect((await doctor(options)).findings[0].message).toContain('mail: 1 for "builder".');
});

describe.each(["file", "sqlite"])("in the folder of a %s store", (backend) => {
  const [stem, extension] = STORE_FILES[backend].split(".");

  test("a sync tool's conflicted copies are named, and the fix makes one a store of its own", async () => {
    const options = await storeWithKey({ path: join(scratchFolder(), "store"), backend });
    const copyAs = (middle) =>
      fs.copyFileSync(join(options.path, STORE_FILES[backend]), join(options.path, `${stem}${middle}.${extension}`));
    for (const middle of [".backup", "_old", "-2026-01-01"]) copyAs(middle);
    expect((await doctor(options)).checks).toEqual([]);
    const middles = [" (Ada's conflicted copy 2027-01-02)", ".sync-conflict-20270102-101010-ABCDEFG", " 2", "-LAPTOP"];
    for (const middle of middles) copyAs(middle);
    const { code, findings } = await doctor(options);
    expect([code, findings.length]).toEqual([1, 4]);
    for (const middle of middles) expect(findings.map(({ message }) => message).join()).toContain(middle);
    runFix(findings[0]);
    expect((await (await open({ path: `${options.path}_conflict` })).keys()).keys).toHaveLength(1);
  });

  test.runIf(process.platform === "linux")("a writer that is stopped with the lock is named", async () => {
    const options = await storeWithKey({ path: join(scratchFolder(), "store"), backend });
    const writer = startAgent(options);
    await writer.run(`await memory.migrate({ to: options.path + "-new" }, { onProgress() {
      console.log(true);
      process.kill(process.pid, "SIGSTOP");
    } });`);
    const { pid } = writer.child;
    await vi.waitUntil(async () => (await doctor(options)).code === 1, { timeout: 30_000 });
    expect((await doctor(options)).findings).toEqual([
      expect.objectContaining({ message: expect.stringContaining(`${pid} is stopped`), fix: `kill -CONT ${pid}` }),
    ]);
    writer.child.kill("SIGKILL");
    await writer.ended;
    expect((await doctor(options)).checks).toEqual([]);
  });

  test.each(["shared_memory", "."])("git leaves a new store in %s alone; one that it does not is named", async (at) => {
    const project = scratchFolder();
    const git = (line) => execFileSync("git", line.split(" "), { cwd: project, stdio: "pipe" }).toString();
    git("init");
    fs.writeFileSync(join(project, ".gitignore"), "node_modules");
    const options = await storeWithKey({ path: join(project, at), backend });
    await (await open(options)).search({ query: "x" });
    const added = () => git("add -A") + git("ls-files");
    expect([added(), git("check-ignore node_modules")]).toEqual([".gitignore\n", "node_modules\n"]);
    expect((await doctor(options)).checks).toEqual([]);

    fs.rmSync(join(options.path, ".gitignore"));
    expect((await doctor(options)).checks).toEqual(["advice setup"]);
    added();
    const { checks, findings } = await doctor(options);
    expect([checks, findings[0].message]).toEqual([["problem setup"], expect.stringMatching(/^Git tracks/)]);
    runFix(findings[0]);
    expect([added().replace(/.*gitignore\n/g, ""), (await doctor(options)).checks]).toEqual(["", []]);
  });
});
