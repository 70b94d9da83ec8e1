import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runCommand, runInProcess, startCommand } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

async function folderWithStore(value = "plywood") {
  const cwd = scratchFolder();
  await runInProcess(["write", "notes", "--value", JSON.stringify(value), "--agent", "builder"], { cwd });
  return cwd;
}

test("an export is piped into an import, with nothing else on either stream", async () => {
  const cwd = await folderWithStore("a\u009b\u202eb");
  const exported = await runCommand(["export"], { cwd });
  expect([exported.code, exported.stderr]).toEqual([0, ""]);
  expect(await runCommand(["import", "-", "--path", "copy"], { cwd, stdin: exported.stdout })).toMatchObject({
    code: 0,
    stdout: `Imported and verified 1 key and 1 change into ${join(cwd, "copy")} (file).\n`,
    stderr: "",
  });
  expect((await runInProcess(["export", "-", "--path", "copy"], { cwd })).stdout).toBe(exported.stdout);
  expect((await runInProcess(["export"], { cwd, tty: { columns: 80 } })).stdout).toContain('"a\\u009b\\u202eb"');
});

test("files and folders are named from the user's folder, with progress on a terminal only", async () => {
  const cwd = await folderWithStore();
  expect(await runInProcess(["export", "b.jsonl"], { cwd })).toMatchObject({ code: 0, stderr: "" });
  expect((await runInProcess(["import", "b.jsonl", "--path", "copy", "--json"], { cwd })).json.keys).toBe(1);
  const { stdout, stderr } = await runInProcess(["migrate", "--to", "new"], { cwd, tty: { columns: 80 } });
  expect(stdout).toContain(`--path ${join(cwd, "new")}`);
  expect(stderr).toMatch(/copy: 2 of 2 \(100%\).*verify: /s);
});

test("an import that is interrupted while it waits for input ends, and leaves no store", async () => {
  const cwd = await folderWithStore();
  const writes = Array.from({ length: 1000 }, (_, at) => ({ key: `k${at}`, value: at }));
  await runInProcess(["transact", "--input", JSON.stringify({ writes })], { cwd });
  const { stdout } = await runInProcess(["export"], { cwd });
  const { child, ended } = startCommand(["import", "-", "--path", "copy"], { cwd });
  child.stdin.write(stdout.slice(0, -100));
  await expect.poll(() => existsSync(join(cwd, "copy", "shared_data.json")), { timeout: 50_000 }).toBe(true);
  child.kill("SIGTERM");
  expect([(await ended).code, existsSync(join(cwd, "copy"))]).toEqual([143, false]);
});

test("search shows each hit with its text quoted and harmless", async () => {
  const cwd = await folderWithStore("plywood \u001b[2J\nsheet \u202e");
  expect((await runInProcess(["search", "plywood"], { cwd })).stdout).toMatch(
    /^notes {2}key · builder · \w+ ago\n {2}\| plywood \[2J sheet \\u202e\n$/,
  );
  expect(await runInProcess(["search", "oak"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Nothing/),
  });
});
