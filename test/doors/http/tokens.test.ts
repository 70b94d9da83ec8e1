import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { operationList } from "../../../src/operations/table.js";
import { backends } from "../../support/backends.js";
import { codeOf, failure } from "../../support/doors.js";
import { scratchFolder } from "../../support/scratch.js";
import { openForTest, replyTo, serve, sqliteStore } from "../../support/server.js";

const task = { task_id: "t1", assigned_to: "builder", title: "t", description: "" };

test("every operation is refused without a token, and every write with a read-only one", async () => {
  const { post, get, send, token, owner } = await serve();
  const tokens = { read: await token("a", "read"), agent: await token("a"), admin: await token("a", "admin") };
  const { revision } = await owner.stats();
  for (const [name, { access, local }] of operationList) {
    const statusWith = async (token) => (await post(name, { no_such_field: 1 }, { token })).status;
    // 422 shows that the caller got as far as the check of its input.
    const allowed = local
      ? [404, 404, 404]
      : { read: [422, 422, 422], agent: [403, 422, 422], admin: [403, 403, 422] }[access];
    const statuses = await Promise.all([undefined, "msync_wrong", ...Object.values(tokens)].map(statusWith));
    expect(statuses, name).toEqual([401, 401, ...allowed]);
  }
  for (const path of "/v1/events /v1/whoami /openapi.json /metrics /mcp /keys /count /stats /schemas /read/a/k".split(
    " ",
  )) {
    expect(await get(path), path).toMatchObject({ status: 401, headers: { "www-authenticate": expect.any(String) } });
  }
  for (const path of ["/write", "/cleanup"]) {
    const body = { agent_id: "a", key: "k", value: 1 };
    expect((await send("POST", path, { body })).status).toBe(401);
    expect((await send("POST", path, { body, token: tokens.read })).status).toBe(403);
  }
  expect((await get("/health")).status).toBe(200);
  expect((await owner.stats()).revision).toBe(revision);
});

test("no operation that names a path or manages tokens is served", () => {
  const local = operationList.filter(([, operation]) => operation.local).map(([name]) => name);
  const sensitive = operationList
    .map(([name]) => name)
    .filter((name) => /^(token\.|init|export|import|migrate)/.test(name));
  expect(local).toEqual(expect.arrayContaining(sensitive));
});

test("a token is shown once, stored hashed, and is in no list, change or count", async () => {
  const path = scratchFolder();
  const memory = await openForTest({ path, backend: "file" });
  const first = await memory.token.create({ agent_id: "research" });
  const second = await memory.token.create({ agent_id: "viewer", access: "read" });
  expect([first.warnings, second.warnings]).toEqual([[expect.stringContaining("first token")], []]);
  const listed = await memory.token.list();
  expect(listed.tokens.map(({ id }) => id).sort()).toEqual([first.id, second.id].sort());
  expect(Object.keys(listed.tokens[0])).toEqual(["id", "agent", "access", "created_at"]);
  for (const file of readdirSync(path))
    expect(readFileSync(join(path, file), "utf8")).not.toContain(first.token.slice(-32));
  expect([(await memory.changes()).changes, (await memory.keys()).keys, (await memory.stats()).agents]).toEqual([
    [],
    [],
    {},
  ]);

  await memory.token.revoke({ id: first.token });
  await memory.token.revoke({ id: second.id });
  expect(await memory.token.list()).toEqual({ tokens: [], required: true });
  expect((await failure(memory.token.revoke({ id: first.token }))).toJSON()).toEqual({
    code: "not_found",
    message: expect.not.stringContaining(first.token),
  });
});

test("a token proves its agent, who cannot act as another or read another's mail", async () => {
  const { url, get, token, owner } = await serve();
  const secret = await token("builder");
  expect((await get("/v1/whoami", { token: secret })).json).toMatchObject({
    agent: "builder",
    access: "agent",
    proven: true,
  });
  const remote = await openForTest({ url, token: secret });
  await remote.write({ key: "k", value: 1 });
  expect((await remote.as("builder").read({ key: "k" })).agent_id).toBe("builder");
  expect(await codeOf(remote.as("auditor").write({ key: "k", value: 2 }))).toBe("forbidden");
  expect(await codeOf(remote.task.assign({ ...task, assigned_by: "coordinator" }))).toBe("forbidden");

  const send = (recipient) =>
    owner.as("research").mail.send({ recipient, subject: "walrus", body: `for ${recipient}` });
  const { message_id } = await send("auditor");
  await send("builder");
  expect(await codeOf(remote.mail.thread({ message_id }))).toBe("not_found");
  const seen = JSON.stringify([
    await remote.changes(),
    await remote.mail.inbox(),
    await remote.search({ query: "walrus" }),
  ]);
  expect([seen.includes("for builder"), seen.includes("for auditor")]).toEqual([true, false]);
});

test("a token that is sent to a store with none is refused, not taken for the owner", async () => {
  const { post } = await serve();
  expect((await post("write", { key: "k", value: 1 }, { token: "msync_of_another_store" })).status).toBe(401);
});

describe.each(backends)("on $name", ({ fresh }) => {
  test("revoking a token from elsewhere ends its requests, waits and streams at once, and no other's", async () => {
    const { post, events, token: make, owner, metric } = await serve({ ...fresh(), durability: "process" });
    const [token, other] = [await make("builder"), await make("auditor")];
    const [stream, otherStream] = [await events("", { token }), await events("", { token: other })];
    const waits = ["task.claim", "mail.inbox"].map((name) => post(name, { wait: 120 }, { token }));
    await expect.poll(() => metric("open_waits", { token: other }), { timeout: 20_000 }).toBe(4);

    await owner.token.revoke({ id: token });
    const coordinator = owner.as("coordinator");
    await coordinator.task.assign(task);
    await coordinator.mail.send({ recipient: "builder", subject: "s", body: "b" });
    expect((await post("keys", {}, { token })).status).toBe(401);
    for (const wait of waits) expect((await wait).status).toBe(401);
    expect([(await stream.next()).event, (await stream.next()).event, await stream.next()]).toEqual([
      "ready",
      "failure",
      undefined,
    ]);
    expect([(await otherStream.next()).event, (await otherStream.next()).data.key]).toEqual(["ready", "t1"]);
    expect((await owner.task.show({ task_id: "t1" })).task.state).toBe("ready");
  });
});

test.each([{}, { "content-length": 21 }])(
  "a write whose token is revoked while its body arrives is refused (%j)",
  async (headers) => {
    const { begin, get, token: make, owner } = await serve();
    const token = await make("builder");
    const request = begin("POST", "/v1/write", { token, headers });
    await new Promise((resolve) => request.write('{"key":"k",', resolve));
    await get("/v1/whoami", { token });
    await owner.token.revoke({ id: token });
    expect((await replyTo(request.end('"value":1}'))).status).toBe(401);
  },
);

test("a server's own secret has the owner's access, is never stored, and shuts out those without it", async () => {
  const { get, owner, token } = await serve(undefined, { secret: "only-in-memory" });
  expect((await get("/v1/whoami")).status).toBe(401);
  expect((await owner.token.list()).tokens).toEqual([]);
  expect((await get("/v1/whoami", { token: await token("builder") })).json.agent).toBe("builder");
  const asOwner = await get("/v1/whoami", { token: "only-in-memory" });
  expect(asOwner.json).toMatchObject({ agent: null, access: "admin", proven: false });
});

test("a request that came through a proxy needs a token, even on a store that has none", async () => {
  const { get, token } = await serve();
  const headers = { "x-forwarded-for": "203.0.113.7" };
  expect([(await get("/keys")).status, (await get("/keys", { headers })).status]).toEqual([200, 401]);
  expect((await get("/keys", { headers, token: await token("builder") })).status).toBe(200);
});

test("the first token ends the streams that had none, and neither revoking it nor emptying the store opens the server", async () => {
  const store = { path: scratchFolder(), backend: "file", durability: "process" };
  const { post, events, token, owner } = await serve(store);
  const stream = await events();
  await owner.token.revoke({ id: await token("a") });
  expect([(await stream.next()).event, (await stream.next()).data.error.code]).toEqual(["ready", "forbidden"]);
  expect((await post("keys")).status).toBe(401);
  expect((await (await serve(store)).post("keys")).status).toBe(401);
  rmSync(join(store.path, "shared_data.json"));
  expect((await post("keys")).status).not.toBe(200);
});

test("a server that other machines can reach does not start without tokens, and says how to make one", async () => {
  for (const options of [{ host: "0.0.0.0" }, { allowHosts: ["memory.example"] }]) {
    expect((await failure(serve(sqliteStore(), options))).message).toContain(
      "memory-sync token create AGENT --backend sqlite --path ",
    );
  }
});

test("beyond loopback a server goes by any name, or by its addresses and those allowed, and always asks for a token", async () => {
  const store = sqliteStore();
  const { token } = await (await openForTest(store)).token.create({ agent_id: "a" });
  const statuses = async (allowHosts) => {
    const { post } = await serve(store, { host: "0.0.0.0", allowHosts });
    const named = ["memory.example", "192.0.2.1:80", "other.example"].map((host) => ({ token, headers: { host } }));
    return Promise.all([{}, ...named].map(async (options) => (await post("keys", {}, options)).status));
  };
  expect(await statuses([])).toEqual([401, 200, 200, 200]);
  expect(await statuses(["memory.example"])).toEqual([401, 200, 200, 403]);
});

test("only an admin learns where the store is", async () => {
  const store = { path: scratchFolder(), backend: "file", durability: "process" };
  const { post, get, token, logged } = await serve(store);
  const [agent, admin] = [{ token: await token("a") }, { token: await token("b", "admin") }];
  expect((await post("stats", {}, admin)).json.location).toBe(store.path);
  const replies = [await post("stats", {}, agent), await get("/stats", agent), await post("brief", {}, agent)];
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 200]);
  writeFileSync(join(store.path, "shared_data.json"), '{"shared": {');
  const failures = [await get("/health"), await post("keys"), await post("keys", {}, agent), await get("/keys", agent)];
  expect(failures.map(({ status }) => status)).toEqual([503, 500, 500, 500]);
  for (const { text } of [...replies, ...failures]) expect(text).not.toContain(store.path);
  expect(logged).toEqual([expect.stringContaining(store.path)]);
});

test("an agent that writes a message under a key is told that it is not private", async () => {
  const { post, token } = await serve();
  const value = { message_id: "m1", sender: "builder", recipient: "research", subject: "Hi", body: "" };
  const input = { key: "letter", schema: "coordination_message", value: { ...value, priority: "normal" } };
  const { json } = await post("write", input, { token: await token("builder") });
  expect(json).toMatchObject({ applied: true, warnings: [expect.stringMatching(/^Every agent can read this key/)] });
});
