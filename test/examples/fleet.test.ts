import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { freePort } from "../support/postgres-cluster.mjs";
import { scratchFolder } from "../support/scratch.js";

function example(flags, root = ".") {
  const temporary = scratchFolder();
  const env = { ...process.env, TMPDIR: temporary, MEMORY_SYNC_URL: "not even a URL" };
  const child = spawn(process.execPath, [join(root, "examples/fleet/run.mjs"), ...flags], { env });
  onTestFinished(() => void child.kill());
  const seen = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (seen[name] += text));
  // The fleet's processes share this stderr, so it closes only when the last of them has ended.
  const ended = once(child, "close").then(([code]) => ({ code, ...seen, left: readdirSync(temporary) }));
  return { child, seen, ended };
}

test("npm start runs the whole story, checks it, and leaves nothing behind", async () => {
  const { stdout, ...rest } = await example([]).ended;
  expect(rest).toEqual({ code: 0, stderr: "", left: [] });
  expect(stdout).toMatch(/priority.*"High".*A builder asks.*fail: .*cr-me-br-l-e.*reopened.*Land: Publish/s);
  expect(stdout.match(/✓/g)).toHaveLength(7);
});

test("npm start fails when the builder does not mend its flaw", async () => {
  const root = scratchFolder();
  mkdirSync(join(root, "examples"));
  for (const name of ["examples/fleet", "package.json"]) cpSync(name, join(root, name), { recursive: true });
  symlinkSync(resolve("dist"), join(root, "dist"));
  const builder = join(root, "examples/fleet/agents/builder.mjs");
  writeFileSync(builder, readFileSync(builder, "utf8").replace('normalize("NFD")', 'normalize("NFC")'));
  const stderr = expect.stringContaining("Task slugify failed: It failed its audit");
  expect(await example([], root).ended).toMatchObject({ code: 1, stderr, left: [] });
});

test("npm start -- --serve leaves the fleet up, with open work to look at, until it is interrupted", async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const { child, seen, ended } = example(["--serve", "--port", `${port}`]);
  await expect.poll(() => seen.stdout + seen.stderr, { timeout: 50_000 }).toContain(url);
  const memory = await openMemory({ url, token: seen.stdout.match(/#token=(\S+)/)[1] });
  expect((await memory.stats()).tasks).toMatchObject({
    completed: 4,
    in_progress: 1,
    blocked: 1,
    ready: 1,
    waiting: 1,
  });
  expect((await memory.keys({ type: "research_finding" })).keys).toHaveLength(2);
  expect((await memory.as("operations").mail.inbox()).messages).toHaveLength(1);
  await memory.close();
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ code: 0, stderr: "", left: [] });
});
