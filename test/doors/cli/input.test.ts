import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { operationList } from "../../../src/operations/table.js";
import { assignment, envelope } from "../../support/records.js";
import { argumentsOf, shell } from "./shell.js";

const task = ["--assigned-to", "builder", "--title", "Cut", "--description", "Four"];

describe("commands and flags", () => {
  test.each(operationList.map(([name]) => name))("%s is a command with help", async (name) => {
    const words = name.split(".");
    const { ok } = shell();
    expect(await ok(...words, "--help")).toMatch(`Usage: memory-sync ${words.join(" ")} `);
    expect(await ok("help")).toContain(`\n  ${words.join(" ")} `);
  });

  test("global flags go anywhere on the line, and win over variables", async () => {
    const { run } = shell({ env: { MEMORY_SYNC_AGENT: "research", MEMORY_SYNC_PATH: "other" } });
    const assigned = await run("--path", "here", "task", "--json", "assign", ...task, "--agent=coordinator");
    expect(assigned.json.task.assigned_by).toBe("coordinator");
    expect((await run("--json", "task", "assign", ...task)).json.task.assigned_by).toBe("research");
    expect((await run("task", "list", "--json", "--path", "here")).json.tasks).toHaveLength(1);
  });

  test.each([
    [["tsk", "list"], "Did you mean task?"],
    [["task", "clam"], "Did you mean task claim?"],
    [["claim"], "Did you mean task claim?"],
    [["constructor"], "no command"],
    [["task"], "task assign"],
    [["task", "claim", "--leas", "5"], "Did you mean --lease?"],
    [["read", "k", "-json"], "Did you mean --json?"],
    [["--stast"], "Did you mean --stats?"],
    [["read"], "KEY is missing"],
    [["write", "k", "two", "words"], "one argument too many"],
    [["write", "k", "1", "--agent"], "--agent needs a value"],
    [["write", "k", "1", "--agent", "--keep-ttl"], "--agent needs a value"],
    [["write", "k", "1", "--ttl", "1", "--ttl", "2"], "given twice"],
    [["write", "k", "1", "--keep-ttl=no"], "takes no value"],
    [["write", "k", "1", "--text", "2"], "not both"],
    [["write", "k", "1", "--path", ""], "--path is empty"],
    [["write", "k", "1", "--backend", "redis"], "file, sqlite or postgres"],
    [["task", "assign", ...task, "--dependencies", "a,b"], "Repeat --dependencies"],
  ])("%j is a usage error that says what to do", async (line, hint) => {
    const { run, cwd } = shell();
    expect(await run(...line)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(hint) });
    expect(readdirSync(cwd)).toEqual([]);
  });

  test("a misplaced URL is not echoed with its password", async () => {
    const url = "postgres://fleet:hunter2@db.example/fleet";
    for (const line of [
      [url],
      ["stats", url],
      ["--stats", url],
      ["stats", `-url=${url}`],
      ["stats", "--backend", url],
      ["task", url],
    ]) {
      expect(await shell().run(...line)).toMatchObject({ code: 2, stderr: expect.not.stringContaining("hunter2") });
    }
  });

  test("each kind of error has its exit code, and with --json is an object on stdout", async () => {
    const { run, ok } = shell();
    await ok("write", "k", "1");
    const outcomes = [
      [1, "invalid", "write", "k", "{}", "--schema", "status_update"],
      [1, "invalid", "write", "k", "1", "--ttl", "soon"],
      [1, "invalid", "keys", "--limit", "many"],
      [2, "usage", "nonsense"],
      [3, "not_found", "task", "claim", "--agent", "builder"],
      [4, "conflict", "write", "k", "2", "--if-revision", "0"],
    ];
    for (const [exit, code, ...line] of outcomes) {
      const result = await run(...line, "--json");
      expect([result.code, result.json.error.code, result.stderr]).toEqual([exit, code, ""]);
    }
  });

  test.each([
    ["90", 90],
    ["90s", 90],
    ["1.5m", 90],
    ["2h", 7200],
    ["7d", 604_800],
  ])("the duration %s is %d seconds", async (duration, seconds) => {
    const { ok, json } = shell();
    await ok("write", "k", "1", "--ttl", duration);
    const { timestamp, expires_at } = await json("read", "k");
    expect(Date.parse(expires_at) - Date.parse(timestamp)).toBe(seconds * 1000);
  });

  test("flags take their field's type: text stays text, and lists are repeated or JSON", async () => {
    const { json, save } = shell();
    const lists = ["--context-keys", "007", "--context-keys", '["a,b", "c"]', "--context_keys", "[draft] d"];
    const assigned = await json(
      "task",
      "assign",
      ...task,
      "--task-id",
      "42",
      ...lists,
      "--deadline",
      "null",
      "--max-attempts",
      "5",
    );
    expect(assigned.task).toMatchObject({
      task_id: "42",
      context_keys: ["007", "a,b", "c", "[draft] d"],
      deadline: null,
      max_attempts: 5,
    });

    const update = await json(
      "task",
      "update",
      "42",
      "in_progress",
      "--agent",
      "builder",
      "--progress-pct",
      "-1",
      "--message",
      "- a\n- b",
    );
    expect(update.task).toMatchObject({ progress_pct: -1, message: "- a\n- b" });
    save("files.json", '[{"path": "a"}, {"path": "b"}]');
    const files = ["--files", "@files.json", "--files", '{"path": "c"}', "--test-results", '{"passed": 3}'];
    const { output } = (await json("task", "output", "42", "--agent", "builder", "--language", "c", ...files)).task;
    expect(output).toMatchObject({ files: [{ path: "a" }, { path: "b" }, { path: "c" }], test_results: { passed: 3 } });
  });

  test("negative and huge numbers are arguments, and anything is after --", async () => {
    const { ok } = shell();
    expect(await ok("increment", "n", "-5")).toBe("-5\n");
    expect(await ok("increment", "n", "9007199254740999")).toBe("9007199254740994\n");
    await ok("write", "--", "--json", "--help");
    expect(await ok("read", "--", "--json")).toBe("--help\n");
  });
});

describe("values", () => {
  test.each([
    '{"b":40.0,"2":1e3,"id":12345678901234567890}',
    "null",
    '"42"',
    "42",
    "plain text",
    "two\nlines",
    "[x] done",
    "007",
    "",
  ])("%j reads back as it was written", async (value) => {
    const { ok } = shell();
    await ok("write", "k", value);
    expect(await ok("read", "k")).toBe(`${value}\n`);
  });

  test.each(['{"x": 1,}', "{'x': 1}", "{x: 1}", "[1, 2", '[{"a": 1}', '{"a": 1, "a": 2}', '{\\"a\\": 1}', "@nobody"])(
    "%s is refused, with the flag that stores it as text",
    async (value) => {
      const { run, ok, json } = shell();
      const { code, stderr } = await run("write", "k", value);
      expect([code > 0, (await run("read", "k")).code]).toEqual([true, 3]);
      await ok("write", "k", ...argumentsOf(/give (--text .*)/.exec(stderr)[1].replace(/^/, "memory-sync ")));
      expect((await json("read", "k")).value).toBe(value);
    },
  );

  const text = '{\n  "note": "café ☕",\n  "id": 12345678901234567890\n}';
  const windows = `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`;
  test.each([
    ["UTF-8 with a mark and CRLF", (content) => Buffer.from(content)],
    ["UTF-16LE", (content) => Buffer.from(content, "utf16le")],
    ["UTF-16BE", (content) => Buffer.from(content, "utf16le").swap16()],
  ])("a file in %s is the same as a clean one", async (_name, encode) => {
    const typed = shell({ stdin: encode(windows), store: { backend: "sqlite" } });
    typed.save("value.json", encode(windows));
    typed.save("input.json", encode(`\ufeff{"key": "c",\r\n"value": ${text}}`));
    await typed.ok("write", "a", "@value.json");
    await typed.ok("write", "b", "-");
    await typed.ok("write", "--input", "@input.json");
    expect([await typed.ok("read", "a"), await typed.ok("read", "b")]).toEqual([`${text}\n`, `${text}\n`]);
    expect(await typed.ok("read", "c", "--json")).toContain('"value":{"note":"café ☕","id":12345678901234567890}');
  });

  test("a file that is not UTF-8 is refused, not guessed at", async () => {
    const { run, save } = shell();
    save("latin.json", Buffer.from('"café"', "latin1"));
    expect(await run("write", "k", "@latin.json")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not UTF-8"),
    });
  });

  test("endless input is refused at the limit", async () => {
    let pieces = 0;
    const piece = Buffer.alloc(2 ** 20, " ");
    const stdin = (function* () {
      while (++pieces) yield piece;
    })();
    expect((await shell({ stdin }).json("write", "--input", "-")).error.code).toBe("too_large");
    expect(pieces).toBe(65);
  });
});

describe("--input", () => {
  const graph = [assignment({ task_id: "b", dependencies: ["a"] }), assignment({ task_id: "a" })];

  test.each([
    ["a list", graph],
    ["an object with tasks", { tasks: graph }],
  ])("assigns a whole graph from %s", async (_name, content) => {
    const { json, save } = shell();
    save("graph.json", JSON.stringify(content));
    const { tasks } = await json("task", "assign", "--input", "@graph.json", "--review-by", "auditor");
    expect(tasks).toMatchObject([
      { task_id: "b", state: "waiting", review_by: "auditor" },
      { task_id: "a", state: "ready", review_by: "auditor" },
    ]);
  });

  test("one bad task in a graph assigns none", async () => {
    const { run, json } = shell({ stdin: JSON.stringify([...graph, assignment({ priority: "High" })]) });
    expect(await run("task", "assign", "--input", "-")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("tasks[2]"),
    });
    expect((await json("task", "list")).tasks).toEqual([]);
  });

  test("flags win over it, inside an envelope too", async () => {
    const { json, ok } = shell();
    const input = JSON.stringify(envelope("task_assignment", assignment()));
    expect((await json("task", "assign", "--input", input, "--priority", "low")).task.priority).toBe("low");
    await ok("write", "k", "2", "--input", '{"key": "j", "value": 1}');
    expect(await ok("read", "k")).toBe("2\n");
  });
});
