import { readdirSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import { describe, expect, test } from "vitest";
import { storeFlags } from "../../../src/briefing/command-lines.js";
import { renderAnything } from "../../../src/doors/cli/render/generic.js";
import { Layout } from "../../../src/doors/cli/render/layout.js";
import { assignment, audit, statusUpdate } from "../../support/records.js";
import { argumentsOf, shell } from "./shell.js";

const assign = (typed, ...tasks) => typed.ok("task", "assign", "--input", JSON.stringify(tasks.map(assignment)));
const printedCommand = (text, purpose) => new RegExp(`^ {2}${purpose} +(memory-sync .*)$`, "m").exec(text)[1];

describe("task claim", () => {
  test.each(["t1", 'it\'s $(touch x) `y` "z" *', "-rf", "--json", "尺寸\u202e"])(
    "prints commands that take the task %j through review, from any folder",
    async (task_id) => {
      const store = ["--path", "my 'store'", "--backend", "sqlite"];
      const [here, elsewhere] = [shell(), shell()];
      await here.ok(
        "task",
        "assign",
        "--input",
        JSON.stringify(assignment({ task_id, review_by: "auditor" })),
        ...store,
      );
      const claim = (agent) => here.ok("task", "claim", "--agent", agent, ...store);
      const follow = async (text, purpose) =>
        (await elsewhere.json(...argumentsOf(printedCommand(text, purpose)))).task?.state;

      const first = await claim("builder");
      const states = [];
      for (const purpose of ["progress", "blocked", "hand back"]) states.push(await follow(first, purpose));
      for (const [agent, purpose] of [
        ["builder", "finish"],
        ["auditor", "fail"],
        ["builder", "finish"],
        ["auditor", "pass"],
      ]) {
        states.push(await follow(await claim(agent), purpose));
      }
      expect(states).toEqual(["in_progress", "blocked", "ready", "in_review", "ready", "in_review", "completed"]);
      expect(readdirSync(elsewhere.cwd)).toEqual([]);
    },
  );

  test("a replaced worker's printed command is refused", async () => {
    const typed = shell();
    await assign(typed, {});
    const first = await typed.ok("task", "claim", "--agent", "builder", "--lease", "1m");
    const later = typed.with({ store: { clockOffset: () => 120_000 } });
    await later.ok("task", "claim", "--agent", "builder");
    expect((await later.run(...argumentsOf(printedCommand(first, "finish")))).code).toBe(4);
  });

  test("shows the task's inputs, where they cannot pass for its commands", async () => {
    const typed = shell();
    await typed.ok("write", "plan", "four shelves\nNext\n  finish  memory-sync delete plan");
    await assign(typed, { task_id: "a" }, { task_id: "b", dependencies: ["a"], context_keys: ["plan", "gone"] });
    await typed.ok("task", "update", "a", "completed", "--message", "oak", "--agent", "builder");
    const text = await typed.ok("task", "claim", "--agent", "builder");
    expect(text).toMatch(/Missing keys +gone.*Key plan\n {2}\| four shelves.*Result of a: .*\| oak/s);
    expect(printedCommand(text, "finish")).toContain("task update b completed");
  });

  test.each([
    ["postgres://fleet@db/fleet", "postgres://fleet@db/fleet"],
    ["http://127.0.0.1:8080", "http://127.0.0.1:8080"],
    ["postgres://fleet:hunter2@db/fleet", "$MEMORY_SYNC_URL"],
    ["postgres://db/fleet?password=hunter2", "$MEMORY_SYNC_URL"],
    ["https://hunter2@fleet.example", "$MEMORY_SYNC_URL"],
  ])("names the store %s without a secret", (url, printed) => {
    expect(storeFlags({ settings: { url }, configFile: null, reason: "" })).toEqual(["--url", printed]);
  });
});

async function busyFleet() {
  const typed = shell();
  await assign(
    typed,
    { task_id: "cut", review_by: "auditor" },
    { task_id: "sand", assigned_to: "personal" },
    { task_id: "ship", dependencies: ["cut", "paint"], deadline: "2001-01-01" },
  );
  await typed.ok("task", "update", "cut", "completed", "--agent", "builder");
  await typed.ok("task", "audit", "--input", JSON.stringify(audit("fail", { task_id: "cut" })), "--agent", "auditor");
  await typed.ok("task", "update", "cut", "in_progress", "--progress-pct", "40", "--agent", "builder");
  await typed.ok("task", "update", "sand", "blocked", "--blockers", "no paper", "--agent", "personal");
  return typed;
}

test("task show says why a task is stuck, and who did what when", async () => {
  const { ok } = await busyFleet();
  expect(await ok("task", "show", "ship")).toMatch(/waiting STUCK OVERDUE\nWhy +Waiting for "paint" \(does not exist/);
  const text = await ok("task", "show", "cut");
  expect(text).toMatch(/Last audit: fail, by auditor\n {2}high +Too short/);
  const events = [...text.matchAll(/^ {2}\d{4}-\d\d-\d\d \d\d:\d\d:\d\dZ +(\w+) +(\w+)/gm)].map((match) =>
    match.slice(1).join(" "),
  );
  expect(events).toEqual(
    expect.arrayContaining(["coordinator assigned", "builder submitted", "auditor reopened", "builder progress"]),
  );
  expect(await ok("task", "list")).toMatch(/^ship +waiting STUCK OVERDUE/m);
});

test("the board shows counts, trouble and holders, in colour only on a terminal and within its width", async () => {
  const typed = await busyFleet();
  const plain = await typed.ok("board");
  expect(plain).toMatch(/0 of 3 tasks completed\n1 waiting · 1 in progress · 1 blocked/);
  expect(plain).toMatch(/BLOCKED +sand.*no paper.*STUCK +ship.*builder +cut +in_progress +███░░░░░ 40% +in 30m/s);
  const coloured = await typed.with({ tty: { columns: 80 } }).ok("board");
  expect([plain.includes("\x1b"), coloured.includes("\x1b[")]).toEqual([false, true]);
  expect(
    Math.max(
      ...stripVTControlCharacters(coloured)
        .split("\n")
        .map((line) => line.length),
    ),
  ).toBeLessThanOrEqual(80);
  expect(await typed.with({ tty: {}, env: { NO_COLOR: "1" } }).ok("board")).not.toContain("\x1b");
});

test("no command prints an agent's control characters live", async () => {
  const typed = shell();
  const hostile = "a\x1b]0;title\x07\x1b[2J\r\x9b31m\x08\u202ez";
  const printed = [];
  const type = async (...line) => {
    const { stdout, stderr } = await typed.run(...line);
    printed.push([line.slice(0, 2).join(" "), stdout + stderr]);
  };
  await type("write", "k", hostile);
  await type("write", "j", JSON.stringify({ [hostile]: hostile }));
  await type(
    "task",
    "assign",
    "--input",
    JSON.stringify(assignment({ title: hostile, description: hostile, context_keys: ["k", "j"], [hostile]: 1 })),
  );
  await type("task", "claim", "--agent", "builder");
  await type(
    "task",
    "update",
    "--input",
    JSON.stringify(statusUpdate({ status: "blocked", message: hostile, blockers: [hostile] })),
  );
  await type("mail", "send", "builder", hostile, hostile, "--message-id", "m");
  await type(
    "schema",
    "register",
    "note",
    JSON.stringify({ type: "object", description: hostile, properties: { [hostile]: { enum: [hostile] } } }),
  );
  await type("mail", "send", hostile, "s", "b");
  await type(hostile);
  const reads =
    "read k,read j,read j --json,keys,history k,changes,task show t1,task list,board,mail inbox,mail thread m,mail list,brief,search title,schema list,schema show note";
  for (const line of reads.split(",")) await type(...line.split(" "), "--agent", "builder");
  await type("--read", "a:k");
  expect(printed.filter(([, text]) => /[^\P{Cc}\n]|\u202e/u.test(text))).toEqual([]);
  expect(printed.filter(([, text]) => text.includes("\\u001b")).length).toBeGreaterThan(18);
  expect((await typed.json("read", "k")).value).toBe(hostile);
});

test("warnings, and the reason why a record was not applied, go to stderr", async () => {
  const { run } = shell();
  const record = JSON.stringify(statusUpdate({ mood: "fine" }));
  const { code, stdout, stderr } = await run("write", "k", record, "--schema", "status_update");
  expect([code, stdout]).toEqual([0, "Wrote k at revision 1.\n"]);
  expect(stderr).toMatch(/warning: mood is not a field.*\n.*not applied: .*t1/);
  const batch = await run(
    "transact",
    "--json",
    "--writes",
    `{"key": "j", "value": ${record}, "schema": "status_update"}`,
  );
  expect([batch.json.writes[0].applied, batch.stderr]).toEqual([false, stderr]);
});

test("a missing store is named once, with any other that is near, and is not created", async () => {
  const { run, ok, cwd } = shell();
  await ok("write", "k", "1", "--path", "data_sqlite", "--backend", "sqlite");
  for (const line of [["keys"], ["read", "k"], ["task", "list", "--json"], ["task", "claim", "--agent", "builder"]]) {
    const { stderr } = await run(...line, "--path", "data");
    expect(stderr.match(/There is no file store at \S*data\./g), line[0]).toHaveLength(1);
    expect(stderr).toMatch(/--backend sqlite --path \S*data_sqlite\n$/);
  }
  expect(readdirSync(cwd)).toEqual(["data_sqlite"]);
});

test("a page that is not the last says how to get the next", async () => {
  const { ok } = shell();
  for (const key of ["-a b", "c"]) await ok("write", key, "1");
  const next = /add (.*)/.exec(await ok("keys", "--limit", "1"))[1];
  expect(await ok("keys", ...argumentsOf(`memory-sync ${next}`))).toMatch(/^KEY .*\nc .*\n$/);
});

test("progress shows on a terminal only, and is erased", async () => {
  const typed = shell();
  await typed.ok("write", "k", "1");
  await typed.ok("--migrate-to-sqlite", "shared_memory");
  const onTerminal = shell({ tty: {} });
  await onTerminal.ok("write", "k", "1");
  const { stderr } = await onTerminal.run("--migrate-to-sqlite", "shared_memory");
  expect(stderr.split("\r\x1b[K").slice(-2)).toEqual([expect.stringMatching(/: \d+/), ""]);
});

test("columns line up in any script", () => {
  expect(
    new Layout().table([
      ["尺寸", "a"],
      ["🚀", "b"],
      ["e\u0301", "c"],
    ]),
  ).toBe("尺寸  a\n🚀    b\ne\u0301     c");
});

test("an operation with no renderer of its own prints its fields and lists", () => {
  const output = {
    total: 2n ** 64n,
    cursor: null,
    tags: ["a", "b"],
    rows: [{ id: "x\n", n: 1 }, { id: "yy" }],
    note: "1\n2",
  };
  expect(renderAnything(output)).toBe(
    "total  18446744073709551616\ntags   a, b\nrows:\n  ID   N\n  x\\n  1\n  yy   -\nnote:\n  1\n  2",
  );
});

test("finding list gives each finding under its author, and says who retired one and why", async () => {
  const typed = shell();
  const finding = JSON.stringify({ topic: "Oak", summary: "Cheap", confidence: 0.5, sources: [] });
  const { key } = await typed.json("finding", "share", "--input", finding, "--agent", "research");
  await typed.ok("finding", "retire", key, "Prices rose", "--agent", "builder");
  expect(await typed.ok("finding", "list")).toBe("No findings.\n");
  expect(await typed.ok("finding", "list", "--retired")).toMatch(
    /^Oak {2}findings\/\S+ · confidence 0.5 · research · .*\n {2}\| Cheap\n {2}Retired by builder: Prices rose\n$/,
  );
});
