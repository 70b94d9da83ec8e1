import { inspect } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { RemoteConnection } from "../../../src/doors/client/remote-connection.js";
import { openMemory } from "../../../src/index.js";
import { limits } from "../../../src/limits.js";
import { operationList } from "../../../src/operations/table.js";
import { runCommand } from "../../support/command.js";
import { codeOf, failure } from "../../support/doors.js";
import { openForTest, serve } from "../../support/server.js";
import { goBetween, mockServer } from "./go-between.js";

const task = { assigned_to: "builder", title: "t", description: "" };
const asBuilder = { agent: "builder" };
const patiently = { timeout: 20_000 };

function connectTo(url, options) {
  const connection = new RemoteConnection({ url, ...options });
  onTestFinished(() => connection.close());
  return connection;
}

test("a call whose replies are lost applies once, and gets the first answer", async () => {
  const server = await serve();
  const fates = ["cut", "torn", "bad gateway", undefined];
  let replies = 0;
  const { url } = await goBetween(
    () => server,
    (path) => (path === "/v1/changes" ? undefined : fates[replies++ % 4]),
  );
  const builder = (await openForTest({ url })).as("builder");
  expect((await builder.increment({ key: "n" })).value).toBe(1);
  await builder.write({ key: "new", value: 1, if_revision: 0 });
  await builder.delete({ key: "new" });
  await builder.task.assign({ ...task, tasks: [{}, {}] });
  expect((await builder.task.claim({ wait: 30 })).attempt).toBe(1);
  await builder.mail.send({ recipient: "auditor", subject: "s", body: "b" });
  expect(replies).toBe(24);
  const { owner } = server;
  expect((await owner.read({ key: "n" })).value).toBe(1);
  expect((await owner.task.list()).tasks.map(({ state }) => state).sort()).toEqual(["in_progress", "ready"]);
  expect((await owner.as("auditor").mail.inbox()).messages).toHaveLength(1);
});

test("no write of any kind takes a revision, or fails, when it is repeated", async () => {
  const server = await serve();
  const revisions = new Map();
  let replies = 0;
  const { url } = await goBetween(
    () => server,
    async (path) => {
      const name = path.slice("/v1/".length);
      revisions.set(name, [...(revisions.get(name) ?? []), (await server.owner.stats()).revision]);
      return replies++ % 2 === 0 ? "cut" : undefined;
    },
  );
  const connection = connectTo(url);
  const t1 = { task_id: "t1" };
  const t2 = { task_id: "t2" };
  const steps = [
    ["write", { key: "k", value: {}, if_revision: 0 }],
    ["patch", { key: "k", patch: { a: 1 } }],
    ["increment", { key: "n" }],
    ["transact", { deletes: ["n"], writes: [{ key: "m", value: 1 }] }],
    ["delete", { key: "k" }],
    ["task.assign", { ...task, ...t1, review_by: "auditor" }],
    ["task.claim", {}],
    ["task.renew", { ...t1, attempt: 1 }],
    ["task.capture", { ...t1, attempt: 1, text: "a" }],
    ["task.reserve", { ...t1, attempt: 1 }],
    ["task.spend", { ...t1, attempt: 1, usage: { tokens: 5 } }],
    ["task.note", { ...t1, message: "n" }],
    ["task.edit", { ...t1, title: "New" }],
    ["task.update", { ...t1, status: "blocked" }],
    ["task.answer", { ...t1, message: "Yes" }],
    ["task.claim", {}],
    ["task.release", { ...t1, attempt: 2 }],
    ["task.cancel", t1],
    ["task.retry", t1],
    ["task.claim", t1],
    ["task.output", { ...t1, attempt: 3, language: "text", files: [{ path: "a" }] }],
    ["task.update", { ...t1, attempt: 3, status: "completed" }],
    ["task.audit", { ...t1, verdict: "fail", findings: [{ severity: "low" }], overall_score: 1 }, "auditor"],
    ["task.assign", { ...task, ...t2 }],
    ["task.claim", { ...t2, defer_submit: true }],
    ["task.update", { ...t2, status: "completed" }],
    ["task.submit", { ...t2, attempt: 1, branch: { name: "b", commit: "c" } }],
    ["task.claim", {}, "landing"],
    ["task.bounce", { ...t2, attempt: 2, message: "a.txt" }, "landing"],
    ["task.cancel", { task_ids: ["t2"] }],
    ["pause", {}],
    ["resume", {}],
    ["tick", {}],
    ["notice.raise", { cause: "c", subject: "s" }],
    ["notice.clear", { cause: "c" }],
    ["index", {}],
    ["mail.send", { message_id: "m1", recipient: "auditor", subject: "s", body: "b" }],
    ["mail.ack", { message_id: "m1" }, "auditor"],
    ["finding.share", { topic: "t", summary: "s", confidence: 0.5, sources: [{ url: "https://example.com" }] }],
    ["finding.retire", async () => ({ key: (await server.owner.finding.list()).findings[0].key, reason: "Old" })],
    ["agent.register", { id: "new" }],
    ["schema.register", { name: "note", schema: { type: "object" } }],
    ["cleanup", { older_than: 0 }],
    ["compact", {}],
  ];
  for (const [name, input, agent = "builder"] of steps) {
    await connection.call(name, typeof input === "function" ? await input() : input, { agent });
    const [first, repeat] = revisions.get(name).slice(-2);
    expect(repeat, name).toBe(first);
  }
  const writes = operationList.filter(([, { access, local }]) => access !== "read" && !local);
  expect([...revisions.keys()].sort()).toEqual(writes.map(([name]) => name).sort());
});

test("a write is not repeated once the server may have forgotten it, and the error says that it is in doubt", async () => {
  const server = await serve();
  onTestFinished(() => vi.useRealTimers());
  const { url, passed } = await goBetween(
    () => server,
    () => {
      vi.setSystemTime(Date.now() + limits.receiptMs);
      return "cut";
    },
  );
  const error = await failure(connectTo(url).call("increment", { key: "n" }));
  expect([error.code, error.message, passed.length]).toEqual([
    "unavailable",
    expect.stringContaining("may or may not"),
    1,
  ]);
});

test("a long wait goes in slices, and misses nothing that comes between them or while a reply is lost", async () => {
  const server = await serve();
  const { owner } = server;
  let slices = 0;
  const { url, passed } = await goBetween(
    () => server,
    async (path) => {
      if (++slices % 3 !== 0) return undefined;
      if (slices === 3) await owner.write({ key: "k", value: 1 });
      if (path === "/v1/task.claim" && slices < 8) await owner.as("research").task.assign(task);
      return "cut";
    },
  );
  const connection = connectTo(url, { sliceSeconds: 0.02 });
  expect((await connection.call("changes", { from_now: true, wait: 3600 })).changes).toMatchObject([{ key: "k" }]);
  expect((await connection.call("task.claim", { wait: 3600 }, asBuilder)).attempt).toBe(1);
  expect(Math.max(...passed.map(({ wait }) => wait))).toBe(0.02);
  const direct = connectTo(server.url, { sliceSeconds: 0.02 });
  expect(await codeOf(direct.call("task.claim", { wait: 0.07 }, asBuilder))).toBe("not_found");
  expect(await direct.call("mail.inbox", { wait: 0.07 }, asBuilder)).toEqual({ messages: [], more: false });
});

test("a wait carries on through a restart of the server", async () => {
  let server = await serve();
  const { url } = await goBetween(() => server);
  const claim = connectTo(url).call("task.claim", { wait: 50 }, asBuilder);
  await expect.poll(() => server.metric("open_waits"), patiently).toBe(1);
  const first = server;
  server = await serve(first.store);
  await first.close();
  await server.owner.as("research").task.assign(task);
  expect((await claim).attempt).toBe(1);
});

test("a task that is claimed in the instant that its wait is aborted is handed back", async () => {
  const server = await serve();
  const stop = new AbortController();
  const { url } = await goBetween(
    () => server,
    (path) => path.endsWith("task.claim") && stop.abort(new Error("mine")),
  );
  const { task: assigned } = await server.owner.as("research").task.assign(task);
  const builder = (await openForTest({ url })).as("builder");
  expect((await failure(builder.task.claim({ wait: 600 }, { signal: stop.signal }))).message).toBe("mine");
  const shown = await server.owner.task.show({ task_id: assigned.task_id });
  expect(shown.task).toMatchObject({ state: "ready", attempt: 1, attempts_used: 0 });
});

test("closing ends waits as timeouts do and lets writes finish; aborting ends the server's wait too", async () => {
  const { url, owner, metric } = await serve();
  const memory = await openForTest({ url });
  const builder = memory.as("builder");
  const stop = new AbortController();
  const aborted = failure(builder.task.claim({ wait: 600 }, { signal: stop.signal }));
  await expect.poll(() => metric("open_waits"), patiently).toBe(1);
  stop.abort(new Error("mine"));
  expect((await aborted).message).toBe("mine");
  await expect.poll(() => metric("open_waits"), patiently).toBe(0);

  const calls = Promise.all([codeOf(builder.task.claim({ wait: 600 })), builder.mail.inbox({ wait: 600 })]);
  await expect.poll(() => metric("open_waits"), patiently).toBe(2);
  const write = builder.write({ key: "k", value: 1 });
  await memory.close();
  expect(await calls).toEqual(["not_found", { messages: [], more: false }]);
  expect((await owner.read({ key: "k" })).revision).toBe((await write).revision);
  expect(await codeOf(builder.keys())).toBe("usage");
});

test("errors are the local library's, with their details, also for what JSON would mangle", async () => {
  const { url, owner } = await serve();
  const remote = await openForTest({ url });
  await owner.write({ key: "k", value: {} });
  const loop = [];
  loop.push(loop);
  const values = [{ a: [Number.NaN] }, new Date(0), [undefined], new Map(), () => 1, { toJSON: () => 1 }, loop];
  const calls = [
    ...values.map((value) => (memory) => memory.write({ key: "k", value })),
    (memory) => memory.transact({ writes: [{ key: "k", value: { at: new Date(0) } }] }),
    (memory) => memory.transact({ deletes: [undefined] }),
    (memory) => memory.patch({ key: "k", patch: { a: Number.POSITIVE_INFINITY } }),
    (memory) => memory.write({ key: "k", value: 1, ttl: Number.NaN }),
    (memory) => memory.write({ key: "k", value: 1, if_revision: 99 }),
    (memory) => memory.write({ key: "k", value: { priority: "High" }, schema: "task_assignment" }),
    (memory) => memory.as("a").task.assign({ ...task, deadline: new Date(0) }),
    (memory) => memory.as("a").task.claim({ wait: -1 }),
    (memory) => memory.as("a").task.claim({ wait: 1e12 }),
    (memory) => memory.changes({ from_now: true, after: 0, wait: 5 }),
    (memory) => memory.read(null),
  ];
  for (const call of calls) {
    const [far, near] = [await failure(call(remote)), await failure(call(owner))];
    expect([far.constructor, far.toJSON()]).toEqual([near.constructor, near.toJSON()]);
  }
  const deepest = JSON.parse("[".repeat(limits.nesting) + "]".repeat(limits.nesting));
  await remote.transact({ writes: [{ key: "deep", value: deepest }] });
  expect((await remote.read({ key: "deep" })).value).toEqual(deepest);
  expect(await codeOf(remote.token.create({ agent_id: "a" }))).toBe("usage");
});

test("a client can hold itself to less than the server would allow it", async () => {
  const { url } = await serve();
  const connection = connectTo(url, { trust: { access: "agent", proven: true } });
  expect(await codeOf(connection.call("cleanup", {}, asBuilder))).toBe("forbidden");
  expect(await codeOf(connection.call("task.assign", { ...task, assigned_by: "research" }, asBuilder))).toBe(
    "forbidden",
  );
});

test("no redirect is followed, no stranger's reply is taken for an answer, and no error shows the token", async () => {
  const token = "msync_secret";
  let followed = 0;
  const elsewhere = await mockServer((_, response) => response.end(String(++followed)));
  const urls = [
    await mockServer((_, response) => response.writeHead(307, { location: elsewhere }).end()),
    await mockServer((request, response) => response.end(`<p>${request.headers.authorization}`)),
    await mockServer((request) => request.socket.end(`nonsense ${request.headers.authorization}\r\n\r\n`)),
    await mockServer((request) => request.socket.destroy()),
  ];
  for (const url of urls) {
    const connection = connectTo(url, { token, retryMs: 20 });
    const error = await failure(connection.call("write", { key: "k", value: 1 }));
    expect(error.code).toBe("unavailable");
    expect(inspect([error, connection], { depth: 3 })).not.toContain(token);
  }
  for (const options of [{ url: elsewhere, token: `${token}\nx` }, { url: elsewhere.replace("//", `//a:${token}@`) }]) {
    const error = await failure(openMemory(options));
    expect([error.code, inspect(error).includes(token)]).toEqual(["usage", false]);
  }
  expect(followed).toBe(0);
});

test("the command works against a server, with the same exit codes", async () => {
  const { url, token } = await serve();
  const env = { MEMORY_SYNC_URL: url, MEMORY_SYNC_TOKEN: `${await token("research")}\r\n` };
  expect((await runCommand(["write", "k", "12345678901234567891"], { env })).code).toBe(0);
  const [read, missing, refused] = await Promise.all([
    runCommand(["read", "k", "--json"], { env }),
    runCommand(["read", "absent"], { env }),
    runCommand(["read", "k", "--url", url]),
  ]);
  expect(read.stdout).toContain('"value":12345678901234567891,"agent_id":"research"');
  expect([missing.code, refused.code]).toEqual([3, 5]);
});
