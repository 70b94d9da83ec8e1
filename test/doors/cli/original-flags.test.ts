import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { pythonJson } from "../../../src/doors/cli/original/python-json.js";
import { assignment, envelope } from "../../support/records.js";
import { argumentsOf, recordedShell, shell } from "./shell.js";

// The recorded stores hold local times, from a machine on UTC.
process.env.TZ = "UTC";

const newShell = (backend) => async () => {
  const typed = shell();
  await typed.ok("--init", "--backend", backend);
  return typed;
};

describe.each([
  ["a new file store", "file", newShell("file")],
  ["a new SQLite store", "sqlite", newShell("sqlite")],
  ["the script's file store", "file", () => recordedShell("file")],
  ["the script's SQLite store", "sqlite", () => recordedShell("sqlite")],
])("the documented commands of memory_sync.py, on %s", (_name, backend, open) => {
  test("write, read, list, count, migrate and compact", async () => {
    const { run, ok, json, cwd, expected } = await open();
    const live = Object.values(expected?.keys ?? {}).filter((entry) => entry.live);
    const before = live.length;
    const countOf = (agent) => live.filter(({ agent_id }) => agent_id === agent).length;
    const fields = {
      task_id: "t001",
      assigned_to: "research",
      priority: "high",
      context_keys: [],
      deadline: null,
      dependencies: [],
    };
    const record = JSON.stringify(envelope("task_assignment", assignment(fields)), null, 2);
    expect(await run("--write", `coordinator:current_task:${record}`, "--schema", "task_assignment")).toMatchObject({
      code: 0,
      stdout: `Schema validation PASSED (task_assignment)\nWrite successful [${backend}]: coordinator -> current_task\n`,
    });
    expect(await ok("--read", "research:search_results")).toBe("No value found for key: search_results\n");
    expect(await ok("--read", "research:current_task")).toBe(`Value for current_task:\n${record}\n`);
    expect(await ok("--list-schemas")).toContain("  - audit_report\n");
    expect(await ok("--keys")).toMatch(`Shared Memory Keys (${before + 1} total):\n  current_task `);
    const ofResearch = await ok("--keys", "research");
    expect(ofResearch).toMatch(expected ? `(${countOf("research")} total)` : "No keys found");
    expect(await ok("--count-by-agent")).toMatch(new RegExp(`coordinator +${countOf("coordinator") + 1} keys`));

    if (backend === "file") {
      expect(await ok("--migrate-to-sqlite", "./shared_memory")).toContain(
        `Migration complete: ${before + 1} keys migrated`,
      );
      const store = ["--backend", "sqlite", "--path", "./shared_memory_sqlite"];
      expect(await ok(...store, "--init")).toContain("Journal mode: WAL");
      expect(await ok(...store, "--stats")).toContain(`"total_shared_keys": ${before + 1},`);
      const sharedMemory = { backend: "sqlite", path: join(cwd, "shared_memory_sqlite"), syncInterval: 5 };
      shell({ cwd }).save("config.json", JSON.stringify({ sharedMemory }));
    }
    expect(await ok("--backend", "sqlite", "--compact")).toBe(
      "Running VACUUM to reclaim space...\nCompact complete.\n",
    );
    expect((await json("task", "claim", "--agent", "research")).task).toMatchObject({
      task_id: "t001",
      holder: "research",
    });
  });
});

test.each(["file", "sqlite"])("every value in the script's %s store reads as Python printed it", async (backend) => {
  const { ok, expected } = recordedShell(backend);
  const listing = await ok("--keys");
  for (const [key, { value, live, value_type, agent_id }] of Object.entries(expected.keys)) {
    const [heading, ...printed] = (await ok("--read", `auditor:${key}`)).trimEnd().split("\n");
    expect(heading).toBe(live ? `Value for ${key}:` : `No value found for key: ${key}`);
    if (!live || value === "NaN") continue;
    const oneLine = printed.map((line) => line.trimStart().replace(/,$/, ", ")).join("");
    expect(oneLine).toBe(value.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`));
    const padded = key + " ".repeat(30 - [...key].length);
    expect(listing).toContain(`  ${padded} agent=${agent_id.padEnd(15)} type=${value_type.padEnd(10)}\n`);
  }
});

test.each([
  ["40.0", "40.0"],
  ["1.50", "1.5"],
  ["1E3", "1000.0"],
  ["1e15", "1000000000000000.0"],
  ["1e16", "1e+16"],
  ["0.0001", "0.0001"],
  ["0.00001234", "1.234e-05"],
  ["1e-100", "1e-100"],
  ["-0.0", "-0.0"],
  ["-0", "0"],
  ["12345678901234567890", "12345678901234567890"],
  ['"\\/☕🚀\u007f\\b"', '"/\\u2615\\ud83d\\ude80\\u007f\\b"'],
  ['{"2":[],"1":{},"x":[[1]]}', '{\n  "2": [],\n  "1": {},\n  "x": [\n    [\n      1\n    ]\n  ]\n}'],
])("%s prints as Python prints it", (text, printed) => {
  expect(pythonJson(text)).toBe(printed);
});

test("a colon key before a JSON object is refused, with a working command for either reading", async () => {
  const { run, ok, cwd } = shell();
  const { code, stderr } = await run("--write", `a:task:t1:{"x":"it's"}`, "--path", "the store");
  expect([code, readdirSync(cwd)]).toEqual([1, []]);
  for (const [, command] of stderr.matchAll(/: (memory-sync write .*)/g)) await ok(...argumentsOf(command));
  expect(await ok("read", "task:t1", "--path", "the store")).toBe(`{"x":"it's"}\n`);
  expect(await ok("read", "task", "--path", "the store")).toBe(`t1:{"x":"it's"}\n`);
});

test("plainly broken JSON is refused, and other text is stored as it is", async () => {
  const { run, ok, json } = shell();
  expect(await run("--write", 'a:k:{"x":1,}')).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("--text"),
  });
  for (const text of [
    "@alice",
    "-",
    "",
    "https://example.com:8080/a",
    'error: {"code": 1}',
    "[draft] notes",
    "{name} is due",
  ]) {
    await ok("--write", `a:k:${text}`);
    expect((await json("read", "k")).value).toBe(text);
  }
  for (const value of ["[1]", "text"]) {
    expect(await run("--write", `a:k:${value}`, "--schema", "status_update")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("FAILED"),
    });
  }
});

test("a record that the fleet cannot act on is stored, and stderr says why", async () => {
  const record = '{"task_id":"t9","agent_id":"builder","status":"completed","progress_pct":100,"message":""}';
  const { code, stderr } = await shell().run("--write", `builder:k:${record}`, "--schema", "status_update");
  expect([code, stderr]).toEqual([0, expect.stringMatching(/not applied: .*t9/)]);
});

test("two actions are a usage error, but --init may join one", async () => {
  const { run, ok, cwd } = shell();
  expect(await run("--write", "a:k:1", "--read", "a:k")).toMatchObject({ code: 2, stdout: "" });
  expect(await run("--write", "a:k:1", "--write", "a:j:2")).toMatchObject({ code: 2, stdout: "" });
  expect(await run("--write", "a:k:two", "words")).toMatchObject({ code: 2, stdout: "" });
  expect(readdirSync(cwd)).toEqual([]);
  expect(await ok("--init", "--write", "a:k:1")).toMatch(/initialized.*Write successful/s);
});

test("flags may be shortened or joined to their values, as argparse allows", async () => {
  const { ok } = shell();
  await ok("--write=a:k:1", "--back", "sqlite");
  expect(await ok("--count")).toContain("1 keys");
  expect(await ok("--keys=a", "--backend=sqlite")).toContain("(1 total)");
  expect(await ok("--keys", "--backend", "sqlite")).toContain("(1 total)");
});

test("a wrong backend answers as an empty store, creates nothing, and names the store that is there", async () => {
  const { run, ok, cwd } = shell();
  await ok("--write", "a:k:1");
  const { code, stdout, stderr } = await run("--backend", "sqlite", "--read", "a:k");
  expect([code, stdout]).toEqual([0, "No value found for key: k\n"]);
  expect(stderr).toMatch(/no sqlite store at .*shared_memory\.\n.*--backend file --path/);
  expect(existsSync(join(cwd, "shared_memory/shared_memory.sqlite"))).toBe(false);
});

test("a truncated store is reported as damaged, by --init too, and is left as it is", async () => {
  const { run, ok, save, cwd } = shell();
  await ok("--init");
  save("shared_memory/shared_data.json", '{"version": "1.0", "shared": {');
  for (const line of [["--init"], ["--write", "a:k:1"], ["--read", "a:k"], []]) {
    expect(await run(...line)).toMatchObject({
      code: 6,
      stdout: "",
      stderr: expect.stringContaining("shared_data.json"),
    });
  }
  expect(readFileSync(join(cwd, "shared_memory/shared_data.json"), "utf8")).toBe('{"version": "1.0", "shared": {');
});

test("a second migration cannot overwrite newer data", async () => {
  const { run, ok } = shell();
  await ok("--write", "a:k:1");
  await ok("--migrate-to-sqlite", "shared_memory/");
  await ok("--write", "a:k:2", "--path", "shared_memory_sqlite");
  expect((await run("--migrate-to-sqlite", "shared_memory")).code).not.toBe(0);
  expect(await run("--read", "a:k")).toMatchObject({
    stdout: "Value for k:\n2\n",
    stderr: expect.stringContaining("migrated"),
  });
});

test("--keys lists more than a page", async () => {
  const { ok, save } = shell({ store: { backend: "sqlite", durability: "process" } });
  save(
    "many.json",
    JSON.stringify({ writes: Array.from({ length: 10_000 }, (_, at) => ({ key: `k${at}`, value: at })) }),
  );
  await ok("transact", "--input", "many.json");
  await ok("--write", "a:last:1");
  expect(await ok("--keys")).toMatch(/^Shared Memory Keys \(10001 total\):\n {2}last .*\n {2}k9999 /);
});
