import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { command } from "../../../src/doors/cli/commands/setup.js";
import { writeInto } from "../../hosts/harness/sealed-machine.js";
import { runInProcess } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

/** setup only looks for a host's executable. */
function project(installed, files = {}) {
  const [cwd, PATH] = [scratchFolder(), scratchFolder()];
  writeInto(cwd, files);
  for (const host of installed) writeFileSync(join(PATH, host), "", { mode: 0o755 });
  const commands = { setup: async () => ({ command }) };
  const run = (line = "setup", options = {}) =>
    runInProcess(line.split(" "), { cwd, env: { PATH }, commands, ...options });
  const file = join(cwd, "config.json");
  return { cwd, run, file, settings: () => JSON.parse(readFileSync(file, "utf8")).sharedMemory };
}

const npmProject = { "package.json": { scripts: { test: "node --test" } }, "package-lock.json": {} };

test("the first host builds and the second reviews, each with leave to do just that", async () => {
  const { run, settings, file } = project(["gemini", "claude", "codex"], npmProject);
  const { stdout } = await run();
  expect(settings()).toEqual({
    backend: "sqlite",
    workers: {
      builder: {
        ...{ host: "claude", count: 2, worktree: true },
        args: ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(npm test *)"],
      },
      "gemini-builder": { host: "gemini", worktree: true, args: expect.arrayContaining(["write_file"]) },
      auditor: { host: "codex", worktree: true, args: ["--sandbox", "workspace-write"] },
    },
    reviewBy: { builder: "auditor", "gemini-builder": "auditor" },
    land: { prepare: ["npm", "ci"], check: ["npm", "test"] },
    budget: { tokensPerDay: 20_000_000 },
  });
  expect(stdout).toContain("--permission-mode acceptEdits --allowedTools 'Bash(npm test *)'");

  const written = readFileSync(file, "utf8");
  expect((await run()).stdout).toContain("already has");
  expect(readFileSync(file, "utf8")).toBe(written);
});

test("a lone host reviews too, with no leave to edit, and --host chooses", async () => {
  const { run, settings } = project(["claude", "opencode"]);
  expect((await run("setup --host opencode")).stdout).toContain("work lands untested");
  const { builder, auditor } = settings().workers;
  expect([builder.host, auditor.host]).toEqual(["opencode", "opencode"]);
  expect([builder.args.includes("edit"), auditor.args.includes("edit")]).toEqual([true, false]);
});

test("what a config holds is kept, as it was written", async () => {
  const own = {
    backend: "file",
    workers: { coder: { host: "claude" }, judge: { host: "claude" }, set: { host: "codex", args: [] } },
    reviewBy: { coder: "judge" },
    land: { check: ["make", "check"] },
    budget: { tokensPerDay: 5 },
  };
  const start = '\ufeff{\r\n\t"other": [1.0, 12345678901234567890],\r\n\t"sharedMemory": ';
  const { run, file } = project([], npmProject);
  writeFileSync(file, `${start}${JSON.stringify(own)}\r\n}`, "utf16le");
  expect((await run("setup --json")).json.added).toEqual(["workers.coder.args", "workers.judge.args"]);
  const text = readFileSync(file, "utf16le");
  expect(text.startsWith(start)).toBe(true);
  const { sharedMemory } = JSON.parse(text.slice(1));
  expect(sharedMemory).toMatchObject(own);
  expect(sharedMemory.workers.coder.args).toEqual(expect.arrayContaining(["acceptEdits", "Bash(make check *)"]));
  expect(sharedMemory.workers.judge.args).not.toContain("acceptEdits");
});

test("the fleet keeps to the store that is in use", async () => {
  const { cwd, run, settings } = project(["claude"], { "config.json": { anotherTool: true } });
  await run("write k 1 --agent me --path data");
  await run("setup --path data");
  expect([settings().path, settings().backend]).toEqual(["data", undefined]);
  mkdirSync(join(cwd, "src"));
  await run("setup", { cwd: join(cwd, "src") });
  expect(existsSync(join(cwd, "src/config.json"))).toBe(false);
  expect((await run("read k --json")).json.value).toBe(1);
});

test.each([
  [{ "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } }, undefined],
  [{ ...npmProject, "pnpm-lock.yaml": "" }, ["pnpm", "test"]],
  [{ "Cargo.toml": "" }, ["cargo", "test"]],
  [{ "go.mod": "" }, ["go", "test", "./..."]],
  [{ "pyproject.toml": "[tool.pytest.ini_options]" }, ["python3", "-m", "pytest"]],
  [{ Makefile: "all:\ntest: all\n" }, ["make", "test"]],
])("the check of a project with %j is %j", async (files, check) => {
  const { run, settings } = project(["codex"], files);
  await run();
  expect(settings().land?.check).toEqual(check);
});

test.each([
  [[], "setup", undefined, "npm install -g @anthropic-ai/claude-code"],
  [["claude"], "setup --host codex", undefined, "Codex is not installed"],
  [["claude"], "setup --host claud", undefined, 'Did you mean "claude"?'],
  [["claude"], "setup --url postgres://me:hunter2@127.0.0.1/db", undefined, "sharedMemory.url"],
  [["claude"], "setup", "[1]", "not a JSON object"],
  [["claude"], "setup", '{"sharedMemory": {"worker": {}}}', 'Did you mean "workers"?'],
  [["codex"], "setup", '{"sharedMemory": {"budget": {"usdPerDay": 5}}}', "Codex reports no cost"],
])("with %j, %s is refused and %j stays", async (installed, line, config, words) => {
  const { run, file } = project(installed, config && { "config.json": config });
  const { code, stderr } = await run(line);
  expect(code).not.toBe(0);
  expect(stderr).toContain(words);
  expect(existsSync(file) ? readFileSync(file, "utf8") : undefined).toBe(config);
});
