import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { shared } from "../../../scripts/bundling.mjs";
import { commandPath, runCommand, startCommand } from "../../support/command.js";
import { shell } from "./shell.js";

const bash = (script, cwd) =>
  promisify(execFile)("bash", ["--norc", "-c", script, "-", process.execPath, commandPath], { cwd });

test("--version is the package's", async () => {
  const { version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(await runCommand(["--version"])).toMatchObject({ code: 0, stdout: `${version}\n`, stderr: "" });
});

test("large output arrives whole, a reader that leaves early is no error, and a full disk is one", async () => {
  const { cwd } = shell();
  const value = JSON.stringify("é".repeat(1_000_000));
  expect((await runCommand(["write", "k", "-"], { cwd, stdin: value })).code).toBe(0);
  expect((await runCommand(["read", "k", "--raw"], { cwd })).stdout === `${value}\n`).toBe(true);
  expect(await bash('set -o pipefail; "$1" "$2" read k | head -c 2', cwd)).toEqual({ stdout: "é", stderr: "" });
  await expect(bash('"$1" "$2" read k --json > /dev/full', cwd)).rejects.toMatchObject({
    code: 6,
    stderr: expect.stringContaining("ENOSPC"),
  });
});

test("watch --json is a line for each change, until SIGINT", async () => {
  const { ok, cwd } = shell();
  await ok("write", "jobs/a", "1");
  const watcher = startCommand(["watch", "--json", "--after", "0", "--prefix", "jobs/"], { cwd });
  await watcher.printed(/jobs\/a/);
  await ok("write", "other", "2");
  await ok("delete", "jobs/a");
  await watcher.printed(/delete/);
  watcher.child.kill("SIGINT");
  const { code, stdout, stderr } = await watcher.ended;
  expect([code, stderr]).toEqual([0, ""]);
  expect(stdout.trimEnd().split("\n").map(JSON.parse)).toMatchObject([
    { op: "write", key: "jobs/a", value: 1, revision: 1 },
    { op: "delete", key: "jobs/a", revision: 3 },
  ]);
});

test("watch starts from now, even before there is a store", async () => {
  const stop = new AbortController();
  const typed = shell();
  let writing = null;
  const onOutput = ({ stdout }) => {
    writing ??= typed.ok("write", "k", "hello", "--agent", "research");
    if (stdout) stop.abort();
  };
  const { stdout, stderr } = await typed.with({ signal: stop.signal, onOutput }).run("watch");
  await writing;
  expect([stdout, stderr]).toEqual([
    expect.stringMatching(/^1 .* research {2}write {2}k {2}"hello"\n$/),
    expect.stringContaining("no file store"),
  ]);
});

test("an interrupted wait exits as a shell expects", async () => {
  const { ok, ...typed } = shell();
  await ok("init");
  for (const line of [
    ["task", "claim"],
    ["mail", "inbox"],
  ]) {
    const { code } = await typed
      .with({ signal: AbortSignal.timeout(20) })
      .run(...line, "--agent", "builder", "--wait", "1h");
    expect(code).toBe(130);
  }
});

test("--listen serves the store that the flags name, and the original's flags work through it", async () => {
  const typed = shell();
  const server = startCommand(
    ["--listen", "0", "--host", "127.0.0.1", "--backend", "sqlite", "--path", "db", "--init"],
    { cwd: typed.cwd },
  );
  try {
    const [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+/);
    expect(await typed.ok("--url", url, "--write", "a:k:40.0")).toBe("Write successful [sqlite]: a -> k\n");
    expect(await typed.ok("--path", "db", "--read", "a:k")).toBe("Value for k:\n40.0\n");
  } finally {
    server.child.kill("SIGTERM");
  }
  expect(await server.ended).toMatchObject({ code: 0, stderr: "" });
});

test("a read and a validated write load none of Node's heavy modules", async () => {
  const { cwd, save } = shell();
  save("list.cjs", 'process.on("exit", () => require("fs").writeSync(2, process.moduleLoadList.join("\\n")));');
  const finding = '{"topic": "a", "summary": "b", "confidence": 1, "sources": []}';
  const env = { NODE_OPTIONS: `--require ${join(cwd, "list.cjs")}` };
  for (const line of [
    ["write", "k", finding, "--schema", "research_finding"],
    ["--read", "a:k"],
  ]) {
    const { code, stderr } = await runCommand([...line, "--backend", "sqlite"], { cwd, env });
    expect([code, stderr]).toEqual([0, expect.stringContaining("NativeModule fs")]);
    expect(stderr).not.toMatch(/NativeModule (stream|tty|net|child_process|crypto)$/m);
  }
});

test("a host gets the command with its own store and name, and with no server, child process or exit", async () => {
  const host = shell({ store: { path: "hosted" }, program: "openclaw memory-sync" });
  await host.ok("task", "assign", "--assigned-to", "builder", "--title", "t", "--description", "d");
  expect(await host.ok("task", "claim", "--agent", "builder")).toMatch(
    / openclaw memory-sync task update .* --path \S+hosted\n/,
  );
  expect((await host.run("task", "list", "--path", "other")).stdout).toBe("No tasks.\n");

  const { output } = await build({ ...shared, input: "src/doors/cli/run.ts", write: false, output: { minify: true } });
  // A vocabulary holds every word.
  const code = output
    .filter(({ name }) => name !== "tokenizer")
    .map((chunk) => chunk.code)
    .join("\n");
  expect(code).toContain("Shared Memory Status");
  expect(code.match(/child_process|process\.exit|createServer|hono/g)).toBeNull();
});
