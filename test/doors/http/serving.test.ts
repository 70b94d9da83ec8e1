import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { expect, onTestFinished, test } from "vitest";
import { copyOfOriginalStore, digestOf, fileIn } from "../../storage/sqlite/sqlite-store.js";
import { flagsOf } from "../../support/backends.js";
import { runCommand } from "../../support/command.js";
import { codeOf } from "../../support/doors.js";
import { openForTest, replyTo, serve, serveProcess, sqliteStore } from "../../support/server.js";
import { freshUrl, hasDatabase } from "../../support/test-database.js";

test("on SIGTERM, serve ends waits and streams, finishes the write in hand, and exits 0", async () => {
  const store = sqliteStore();
  const { child, ended, post, begin, events, metric } = await serveProcess(flagsOf(store));
  const writing = begin("POST", "/v1/write");
  await new Promise((resolve) => writing.write('{"key":"k",', resolve));
  const inbox = post("mail.inbox", { wait: 120 }, { agent: "builder" });
  const stream = await events();
  await expect.poll(() => metric("open_waits"), { timeout: 20_000 }).toBe(2);
  child.kill("SIGTERM");
  expect((await inbox).json).toEqual({ messages: [], more: false });
  expect([(await stream.next()).event, await stream.next()]).toEqual(["ready", undefined]);
  expect((await replyTo(writing.end('"value":1}'))).status).toBe(200);
  expect(await ended).toMatchObject({ code: 0, stderr: "" });
  expect((await (await openForTest(store)).read({ key: "k" })).value).toBe(1);
});

test("a request that never ends does not keep the server from stopping", async () => {
  const { begin, get, close } = await serve(sqliteStore(), { limits: { shutdownMs: 20 } });
  const stalled = begin("POST", "/v1/write");
  const cut = new Promise((resolve) => stalled.on("error", resolve));
  await new Promise((resolve) => stalled.write("{", resolve));
  await get("/health");
  await close();
  expect((await cut).code).toBe("ECONNRESET");
});

test("serve says what to do when its port is taken or its store is a server", async () => {
  const { port, url } = await serve();
  expect(await runCommand(["serve", "--port", String(port)])).toMatchObject({
    code: 6,
    stderr: expect.stringContaining("--port"),
  });
  expect(await runCommand(["serve", "--port", "0", "--url", url])).toMatchObject({ code: 2 });
});

test("a server removes expired keys by itself, but never upgrades the script's SQLite store to do so", async () => {
  const script = { path: copyOfOriginalStore(), backend: "sqlite" };
  const before = digestOf(fileIn(script.path));
  const untouched = await serve(script, { sweepMs: 1 });
  const { owner } = await serve(sqliteStore(), { sweepMs: 20 });
  await owner.write({ key: "k", value: 1, ttl: 0.05 });
  await expect.poll(async () => (await owner.history({ key: "k" })).changes[0].op, { timeout: 20_000 }).toBe("expire");
  await untouched.close();
  expect([digestOf(fileIn(script.path)), untouched.logged]).toEqual([before, []]);
});

test("MCP is served behind the same gate, as the agent of the URL or of the token", async () => {
  const { url, send, owner, token, metric } = await serve();
  const clientAt = async (path, headers) => {
    const client = new Client({ name: "test", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL(url + path), { requestInit: { headers } }));
    onTestFinished(() => client.close());
    const { tools } = await client.listTools();
    return (tool, input) =>
      client.callTool({ name: tools.find(({ name }) => name.endsWith(tool)).name, arguments: input });
  };
  expect((await send("POST", "/mcp", { body: {} })).json.error.message).toContain("?agent=");
  await (await clientAt("/mcp?agent=research"))("write", { key: "k", value: 1 });
  expect((await owner.read({ key: "k" })).agent_id).toBe("research");

  const [secret, viewer] = [await token("builder"), await token("viewer", "read")];
  expect((await send("POST", "/mcp?agent=research", { body: {}, token: secret })).status).toBe(403);
  const asViewer = await clientAt("/mcp", { authorization: `Bearer ${viewer}` });
  expect((await asViewer("write", { key: "k", value: 2 })).isError).toBe(true);
  const claim = (await clientAt("/mcp", { authorization: `Bearer ${secret}` }))("claim", { wait: 40 });
  await expect.poll(() => metric("open_waits", { token: viewer }), { timeout: 20_000 }).toBe(1);
  await owner.token.revoke({ id: secret });
  expect(await claim).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("revoked") }] });
});

test.skipIf(!hasDatabase())("several serve processes on one PostgreSQL database act as one", async () => {
  const store = { url: freshUrl() };
  const owner = await openForTest(store);
  const { token } = await owner.token.create({ agent_id: "builder" });
  const servers = await Promise.all([1, 2].map(() => serveProcess(flagsOf(store))));
  const clients = await Promise.all(servers.map(({ url }) => openForTest({ url, token })));
  const stream = await servers[0].events("?kind=key", { token });

  const repeats = await Promise.all(clients.map((client) => client.increment({ key: "n" }, { requestId: "once" })));
  expect(repeats.map(({ value }) => value)).toEqual([1, 1]);
  await clients[1].write({ key: "from the other", value: 1 });
  const seen = [await stream.next(), await stream.next(), await stream.next()];
  expect(seen.map(({ data }) => data.key)).toEqual([undefined, "n", "from the other"]);

  const ids = Array.from({ length: 12 }, (_, at) => `t${at}`);
  const claims = Promise.all(ids.map((_, at) => clients[at % 2].task.claim({ wait: 50 })));
  const tasks = ids.map((task_id) => ({ task_id }));
  await owner.as("coordinator").task.assign({ tasks, assigned_to: "builder", title: "t", description: "" });
  expect((await claims).map(({ task }) => task.task_id).sort()).toEqual(ids.sort());

  const waits = Promise.all(clients.map((client) => codeOf(client.task.claim({ wait: 50 }))));
  await owner.token.revoke({ id: token });
  expect([...(await waits), (await stream.next()).event]).toEqual(["forbidden", "forbidden", "failure"]);
  expect(servers[0].output.stdout).not.toContain(new URL(store.url).password);
});
