import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { limits } from "../../src/limits.js";
import { backends, flagsOf } from "../support/backends.js";
import { runCommand } from "../support/command.js";
import { agentProcess, CLEAN_EXIT } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";
import { serveProcess, sqliteStore } from "../support/server.js";

afterEach(() => vi.unstubAllEnvs());

/** For every process that the test starts from now on. */
const capHeap = (megabytes) => vi.stubEnv("NODE_OPTIONS", `--max-old-space-size=${megabytes}`);

const preamble = `
  const limits = ${JSON.stringify(limits)};
  const text = (length) => "x".repeat(length);
  const many = (length, make) => Array.from({ length }, (_, at) => make(at));
  const nest = (levels) => many(levels, () => 0).reduce((inner) => [inner], 0);
  const doubled = (levels) => many(levels, () => 0).reduce((inner) => [inner, inner], 0);
  const task = { assigned_to: "a", title: "", description: "" };
  const agent = memory.as("a");`;

/** Each call, as source text, with the code that refuses it. */
const pastLimits = {
  "agent.write({ key: text(limits.keyBytes + 1), value: 1 })": "too_large",
  "agent.agent.register({ id: text(limits.agentBytes + 1) })": "too_large",
  "agent.agent.register({ id: 'b', roles: [text(limits.agentBytes + 1)] })": "too_large",
  "agent.write({ key: 'k', value: text(limits.valueBytes - 1) })": "too_large",
  "agent.write({ key: 'k', value: many(1000, () => large) })": "too_large",
  "agent.write({ key: 'k', value: doubled(60) })": "too_large",
  "agent.write({ key: 'k', value: nest(limits.nesting + 1) })": "too_large",
  "agent.write({ key: 'k', value_json: '['.repeat(4e6) + ']'.repeat(4e6) })": "too_large",
  "agent.mail.send({ recipient: 'a', subject: '', body: text(limits.valueBytes) })": "too_large",
  "agent.task.cancel({ task_id: 't', reason: text(limits.valueBytes) })": "too_large",
  "agent.transact({ deletes: many(limits.transactionWrites + 1, String) })": "too_large",
  "agent.transact({ writes: many(1000, (at) => ({ key: 'k' + at, value: large })) })": "too_large",
  "agent.task.assign({ ...task, tasks: many(limits.graphTasks + 1, () => ({})) })": "too_large",
  "agent.task.assign({ ...task, description: large, tasks: many(1000, () => ({})) })": "too_large",
  "agent.keys({ limit: limits.pageRows + 1 })": "invalid",
  "agent.write({ key: 'k', value: 1, ttl: limits.durationSeconds + 1 })": "invalid",
  "agent.task.claim({ lease: limits.durationSeconds + 1 })": "invalid",
  "agent.schema.register({ name: 's', schema: { description: text(limits.schemaBytes) } })": "too_large",
  "agent.schema.register({ name: 's', schema: { anyOf: many(limits.schemaParts, () => ({})) } })": "too_large",
  "agent.search({ query: text(limits.searchCharacters + 1) })": "invalid",
};

async function expectRefusals(options) {
  const calls = Object.keys(pastLimits).map(
    (call) => `say(await ${call}.then(() => "accepted", (error) => error.code ?? String(error)));`,
  );
  const { said, ended } = agentProcess(
    options,
    `${preamble} const large = text(2 ** 20);
    await agent.write({ key: "first", value: 1 });
    ${calls.join("\n")}
    say((await memory.stats()).revision);`,
  );
  const exit = await ended;
  expect(Object.fromEntries(Object.keys(pastLimits).map((call, at) => [call, said[at]]))).toEqual(pastLimits);
  expect([exit, said.at(-1)]).toEqual([CLEAN_EXIT, 1]);
}

describe("past a limit, with a heap of 256 MB", () => {
  test("the library refuses, and changes nothing", async () => {
    capHeap(256);
    await expectRefusals(sqliteStore());
  });

  test("a server and its client refuse, and the server carries on", async () => {
    capHeap(256);
    const server = await serveProcess(flagsOf(sqliteStore()));
    await expectRefusals({ url: server.url });
    for (const body of [
      `{"key":"k","value":${"[".repeat(2e7)}${"]".repeat(2e7)}}`,
      `{"key":"k","value":[${"{},".repeat(2e7)}0]}`,
    ]) {
      expect((await server.post("write", body)).json.error?.code).toBe("too_large");
    }
    expect((await server.post("stats", {})).json.revision).toBe(1);
  });

  test.each([
    ["a value", ["write", "k", "@input"], () => `"${"x".repeat(limits.valueBytes)}"`],
    ["a value of tiny parts", ["write", "k", "@input"], () => `[${"{},".repeat(2e7)}0]`],
    ["nesting", ["write", "k", "@input"], () => "[".repeat(2e7) + "]".repeat(2e7)],
    [
      "a transaction",
      ["transact", "--input", "@input"],
      () => JSON.stringify({ deletes: Array.from({ length: 1e6 }, (_, at) => `${at}`) }),
    ],
    ["a graph", ["task", "assign", "--input", "@input"], () => `{"tasks":[${"{},".repeat(1e6)}{}]}`],
    ["a line of an import", ["import", "input"], () => Buffer.alloc(limits.exportLineCharacters + 1, "x")],
  ])("the command refuses %s", async (_, line, content) => {
    capHeap(256);
    const cwd = scratchFolder();
    writeFileSync(join(cwd, "input"), content());
    const { code, stdout, stderr } = await runCommand([...line, "--json", "--path", "store"], { cwd });
    expect(code, stderr.slice(0, 500)).toBe(1);
    expect(stdout).toContain('"too_large"');
  });
});

const atLimits = `${preamble}
  const id = { task_id: "large" };
  const reviewer = memory.as(text(limits.agentBytes));
  await reviewer.write({ key: text(limits.keyBytes), value: text(limits.valueBytes - 2), ttl: limits.durationSeconds });
  await agent.write({ key: "deep", value: [nest(limits.nesting - 1), 2n ** 64n] });
  const deep = { extra: [nest(limits.nesting - 2), 2n ** 64n] };
  await agent.task.assign({ ...task, ...id, ...deep, description: text(6e6), review_by: text(limits.agentBytes), context_keys: ["deep"] });
  await agent.task.assign({ tasks: [{ ...task, ...deep, task_id: "in a graph" }] });
  await agent.task.cancel({ task_id: "in a graph" });
  await agent.task.claim({ lease: limits.durationSeconds });
  await agent.task.output({ ...id, ...deep, language: text(6e6), files: [] });
  await agent.task.update({ ...id, status: "completed" });
  await reviewer.task.audit({ ...id, ...deep, verdict: "pass", overall_score: 1, findings: [{ severity: "low", description: text(6e6) }] });
  await agent.mail.send({ ...deep, recipient: "a", subject: "", body: "", message_id: "deep" });`;

const sizesShown = `
  const { isDeepStrictEqual } = await import("node:util");
  async function sizesIn(memory) {
    const [{ output, audit, description, extra }] = (await memory.task.list()).tasks;
    const { timeline } = await memory.task.show(id);
    const extras = [extra, output.extra, audit.extra, timeline.find((event) => event.output).output.extra];
    extras.push((await memory.mail.list()).messages[0].extra, (await memory.as("a").mail.inbox()).messages.at(-1).extra);
    let changes = 0;
    for (let page = { more: true }; page.more; changes += page.changes.length) page = await memory.changes({ after: page.cursor });
    return {
      keys: (await memory.keys({ limit: limits.pageRows })).keys.length,
      value: (await memory.read({ key: text(limits.keyBytes) })).value.length,
      records: [description, output.language, audit.findings[0].description].map(({ length }) => length),
      deep: extras.every((extra) => isDeepStrictEqual(extra, deep.extra)),
      logged: changes > 0,
    };
  }
  say(await sizesIn(memory));`;

const whole = { keys: 2, value: limits.valueBytes - 2, records: [6e6, 6e6, 6e6], deep: true, logged: true };

describe("at the limits, with a capped heap", () => {
  test.each(backends)("$name stores, lists, exports and imports it all", async ({ fresh }) => {
    capHeap(512);
    const { said, ended } = agentProcess(
      { ...fresh(), durability: "process", history: 2 },
      `${atLimits} ${sizesShown}
      const file = ${JSON.stringify(join(scratchFolder(), "export.jsonl"))};
      await memory.export({ file });
      const copy = await openMemory(${JSON.stringify({ ...fresh(), durability: "process" })});
      await copy.import({ file });
      say(await sizesIn(copy));
      await copy.close();`,
    );
    expect(await ended).toEqual(CLEAN_EXIT);
    expect(said).toEqual([whole, whole]);
  });

  test("listings of large records come a page at a time, and miss none", async () => {
    capHeap(512);
    const { said, ended } = agentProcess(
      sqliteStore(),
      `${preamble}
      const [ids, large] = [many(6, String), text(9e6)];
      for (const id of ids) {
        await agent.task.assign({ ...task, task_id: id, description: large });
        await agent.mail.send({ message_id: id, recipient: "a", subject: "", body: large });
        await agent.finding.share({ topic: id, summary: large, confidence: 1, sources: [] });
      }
      for (const [list, rows, id] of [[agent.task.list, "tasks", "task_id"], [agent.mail.list, "messages", "message_id"]]) {
        const first = await list();
        const second = await list({ cursor: first.cursor });
        say([first, second].map((page) => page[rows].map((row) => row[id]).join("")).concat(second.cursor));
      }
      const [inbox, shared] = [await agent.mail.inbox(), await agent.finding.list()];
      say([inbox.messages.length, inbox.more, shared.findings.length, shared.more]);`,
    );
    expect(await ended).toEqual(CLEAN_EXIT);
    expect(said).toEqual([
      ["0123", "45", null],
      ["5432", "10", null],
      [4, true, 4, true],
    ]);
  });

  test("a task with eight reports of the largest size still exports", async () => {
    capHeap(512);
    const { said, ended } = agentProcess(
      { ...sqliteStore(), history: 1 },
      `${preamble}
      await agent.task.assign({ ...task, task_id: "t" });
      await agent.task.claim();
      await agent.task.output({ task_id: "t", language: "", files: [] });
      for (const message of many(8, (at) => at + text(limits.valueBytes - 1000))) {
        await agent.task.update({ task_id: "t", status: "in_progress", message });
      }
      await memory.export({ stream: new (await import("node:stream")).Writable({ write: (_, __, done) => done() }) });
      let events = 0;
      for (let page = {}; page.cursor !== null; events += page.timeline.length) page = await memory.task.show({ task_id: "t", cursor: page.cursor });
      say(events);`,
    );
    expect([await ended, said]).toEqual([CLEAN_EXIT, [11]]);
  });

  test("a full file store refuses more, and still reads and deletes", async () => {
    // The whole store is in memory, as rows and as values.
    capHeap(1024);
    const { said, ended } = agentProcess(
      { path: scratchFolder(), durability: "process" },
      `${preamble}
      const value = text(limits.valueBytes - 1e5);
      const add = (batch) => agent.transact({ writes: many(4, (at) => ({ key: batch + at, value })) });
      for (const batch of "abcd") await add(batch);
      say(await agent.write({ key: "more", value }).catch((error) => error.code));
      await agent.delete({ key: "a0" });
      say([(await memory.keys()).keys.length, (await memory.read({ key: "d3" })).value === value]);`,
    );
    expect([await ended, said]).toEqual([CLEAN_EXIT, ["too_large", [15, true]]]);
  });

  test("a server takes and shows it all, and so does the command", async () => {
    capHeap(512);
    const store = sqliteStore();
    const { url } = await serveProcess(flagsOf(store));
    const { said, ended } = agentProcess({ url }, atLimits + sizesShown);
    expect(await ended).toEqual(CLEAN_EXIT);
    expect(said).toEqual([whole]);
    const { json } = await runCommand(["task", "list", "--json", ...flagsOf(store)]);
    expect(json.tasks[0].output.language).toHaveLength(6e6);
  });
});
