import { afterEach, expect, test, vi } from "vitest";
import { limits } from "../../src/limits.js";
import { flagsOf } from "../support/backends.js";
import { agentProcess, CLEAN_EXIT } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";
import { openForTest, serveProcess, sqliteStore } from "../support/server.js";

afterEach(() => vi.unstubAllEnvs());

const MiB = 2 ** 20;
const many = (length, make) => Array.from({ length }, (_, at) => make(at));
const task = { assigned_to: "builder", title: "t", description: "" };

/** A server with a heap that no unbounded reply here would fit. */
async function cappedServer(store) {
  vi.stubEnv("NODE_OPTIONS", "--max-old-space-size=320");
  const server = await serveProcess(flagsOf(store));
  const post = async (name, input, options) => {
    const { status, json } = await server.post(name, input, { agent: "builder", ...options });
    expect(status, `${name}: ${json.error?.message}`).toBe(200);
    return json;
  };
  return { post, remote: await openForTest({ url: server.url }) };
}

test("65 patches of a 4 MB key through the server leave a file store small, and a retry gets its value", async () => {
  const store = { path: scratchFolder(), backend: "file", durability: "process" };
  const { remote } = await cappedServer(store);
  await remote.write({ key: "k", value: { text: "x".repeat(4e6) } });
  for (let n = 0; n < 65; n++) await remote.patch({ key: "k", patch: { n } }, { requestId: `r${n}` });
  expect((await remote.stats()).size_bytes).toBeLessThan(20 * MiB);
  const { value } = await remote.patch({ key: "k", patch: { n: 63 } }, { requestId: "r63" });
  expect([value.n, value.text.length, (await remote.read({ key: "k" })).value.n]).toEqual([63, 4e6, 64]);
});

test("reports on a large task leave small receipts, and a retried claim gets the same claim", async () => {
  const memory = await openForTest({ path: scratchFolder(), durability: "process", history: 1 });
  const builder = memory.as("builder");
  await memory.task.assign({ ...task, description: "x".repeat(MiB), tasks: [{ task_id: "t" }, { task_id: "u" }] });
  const claim = () => builder.task.claim({}, { requestId: "c" });
  expect(await claim()).toEqual(await claim());
  for (let n = 0; n < 30; n++) await builder.task.renew({ task_id: "t", attempt: 1 }, { requestId: `${n}` });
  const finish = () => builder.task.update({ task_id: "t", status: "completed", claim_next: true }, { requestId: "f" });
  expect(await finish()).toEqual(await finish());
  expect((await memory.stats()).size_bytes).toBeLessThan(10 * MiB);
});

test("a claim with any number of large inputs is bounded, and names the rest", async () => {
  const store = sqliteStore();
  const memory = await openForTest(store);
  const keys = many(60, (at) => `k${at}`);
  for (const key of keys) await memory.write({ key, value: "x".repeat(7 * MiB) });
  const tasks = [
    { task_id: "same", context_keys: Array(5000).fill("k0") },
    { task_id: "many", context_keys: [...keys, "absent"] },
  ];
  await memory.task.assign({ ...task, tasks });
  const { post } = await cappedServer(store);
  expect(Object.keys((await post("task.claim", {})).context.values)).toEqual(["k0"]);
  const { values, omitted_keys, missing_keys } = (await post("task.claim", {})).context;
  expect([[...Object.keys(values), ...omitted_keys], missing_keys]).toEqual([keys, ["absent"]]);
  expect(Object.keys(values).length * 7 * MiB).toBeLessThan(limits.pageBytes + limits.valueBytes);
  expect((await post("brief", { task_id: "many" })).text).toContain('"many"');
});

test("a thread, a graph, a timeline, the board and dependencies' results are bounded over large records", async () => {
  const store = { ...sqliteStore(), history: 1 };
  const memory = await openForTest(store);
  const builder = memory.as("builder");
  const large = "x".repeat(7 * MiB);
  const ids = many(40, (at) => `t${at}`);
  for (const [at, task_id] of ids.entries()) {
    await memory.task.assign({ ...task, task_id, title: large });
    await builder.task.update({ task_id, status: "blocked" });
    await builder.mail.send({
      message_id: task_id,
      recipient: "auditor",
      subject: "",
      body: large,
      reply_to: at ? "t0" : null,
    });
  }
  await memory.task.assign({ ...task, task_id: "last", dependencies: ids });
  for (const at of ids.keys()) await builder.task.note({ task_id: "last", message: at + large });

  const { post } = await cappedServer(store);
  const sizeOf = (reply) => JSON.stringify(reply).length;
  expect(sizeOf(await post("board", { limit: 100 }))).toBeLessThan(MiB);
  expect(sizeOf(await post("task.graph", { task_id: "last" }))).toBeLessThan(MiB);
  for (const [name, input, rows, count] of [
    ["mail.thread", { message_id: "t0" }, "messages", 40],
    ["task.show", { task_id: "last" }, "timeline", 41],
  ]) {
    let seen = 0;
    for (let page = {}; page.cursor !== null; seen += page[rows].length) {
      page = await post(name, { ...input, cursor: page.cursor });
      expect(sizeOf(page)).toBeLessThan(limits.pageBytes + limits.valueBytes);
    }
    expect(seen).toBe(count);
  }
  for (const task_id of ids) await builder.task.update({ task_id, status: "completed" });
  const { dependencies, omitted_tasks } = (await post("task.claim", {})).context;
  expect([...dependencies.map(({ task_id }) => task_id), ...omitted_tasks]).toEqual(ids);
});

test("the request-id window and the log stay within a small heap and their stated size", async () => {
  vi.stubEnv("NODE_OPTIONS", "--max-old-space-size=128");
  const { said, ended } = agentProcess(
    { path: scratchFolder(), durability: "process" },
    `const value = "x".repeat(100_000);
    for (let round = 0; round < 30; round++) {
      const write = (at) => memory.write({ key: "k" + at, value }, { requestId: round + " " + at });
      await Promise.all(Array.from({ length: 50 }, (_, at) => write(at)));
    }
    say((await memory.stats()).size_bytes);`,
  );
  expect(await ended).toEqual(CLEAN_EXIT);
  expect(said[0]).toBeLessThan(limits.historyBytes.file + 8 * MiB);
});
