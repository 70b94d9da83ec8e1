import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { blocksOf, installation } from "../support/doc-pages.js";
import { repository } from "../support/repository.js";
import { scratchFolder } from "../support/scratch.js";
import { copyWithDependencies, run } from "./checkout.js";

const [opening, install] = blocksOf("README.md").filter(({ testedIn }) => testedIn?.endsWith("readme.slow.test.ts"));

// It stands in for a coding agent. The real ones are driven by the tests in test/hosts.
const SCRIPTED_HOST = `#!/bin/sh
cat > /dev/null
if [ "$MEMORY_SYNC_REVIEW" = true ]; then memory-sync task audit "$MEMORY_SYNC_TASK_ID" pass --overall-score 100 --findings []
else echo MIT > LICENSE; memory-sync task update "$MEMORY_SYNC_TASK_ID" completed; fi >&2`;

test("the opening commands of README.md get a change built, reviewed and merged", async () => {
  const repo = repository();
  const { cwd: home, env: installed } = installation();
  writeFileSync(join(home, "node_modules/.bin/claude"), SCRIPTED_HOST, { mode: 0o755 });
  const env = { ...repo.env, PATH: installed.PATH };
  const [setup, assign, up, merge] = opening.code.trim().split("\n");
  for (const line of [setup.replace("setup", "setup --host claude"), assign])
    await run(repo.folder, "bash", ["-c", line], env);
  const fleet = spawn("bash", ["-c", `exec ${up.replace("up", "up --port 0")}`], {
    cwd: repo.folder,
    env,
    stdio: ["ignore", "ignore", "inherit"],
  });
  onTestFinished(() => void fleet.kill());
  await expect.poll(repo.branches, { timeout: 60_000 }).toContain("fleet/landed");
  fleet.kill("SIGINT");
  expect(await once(fleet, "exit")).toEqual([0, null]);
  await run(repo.folder, "bash", ["-c", merge], env);
  expect(readFileSync(join(repo.folder, "LICENSE"), "utf8")).toBe("MIT\n");
});

test("the install commands of README.md run the example and install the command", async () => {
  const { code } = install;
  const prefix = scratchFolder();
  await run(copyWithDependencies(), "bash", ["--norc", "-e", "-c", code], { npm_config_prefix: prefix });
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await run(prefix, join(prefix, "bin/memory-sync"), ["--version"])).toEqual({
    stdout: `${version}\n`,
    stderr: "",
  });
});
