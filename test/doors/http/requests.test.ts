import { once } from "node:events";
import { connect } from "node:net";
import { Validator } from "@seriousme/openapi-schema-validator";
import { expect, test } from "vitest";
import { limits } from "../../../src/limits.js";
import { operationList } from "../../../src/operations/table.js";
import { replyTo, serve, sqliteStore } from "../../support/server.js";

test("an agent's name may be any text, and big integers keep their digits", async () => {
  const { post } = await serve();
  const agent = "研究 100%";
  await post("write", '{"key":"k","value":[12345678901234567891,1e20]}', { agent: encodeURIComponent(agent) });
  const { text, json } = await post("read", { key: "k" });
  expect([json.agent_id, text]).toEqual([agent, expect.stringContaining("[12345678901234567891,1e+20]")]);
});

test("a body as people save one, with a byte order mark or in UTF-16, is read like a clean one", async () => {
  const { post } = await serve();
  const text = '\ufeff{\r\n"key": "café", "value": 1}\r\n';
  for (const encoding of ["utf8", "utf16le"])
    expect((await post("write", Buffer.from(text, encoding))).json.key).toBe("café");
});

test("malformed requests get a 4xx that names the cause, change nothing, and the server carries on", async () => {
  const { post, send, get, port, owner, logged } = await serve();
  const good = { key: "k", value: 1 };
  const cases = [
    [post("write", '{"key":"k","value":1,}'), 422, "line 1"],
    [post("write", '{"key":"k","value":1,"value":2}'), 422, "twice"],
    [post("write", '{"key":"k","value":1e999}'), 422, "Infinity"],
    [post("write", Buffer.from('{"key":"\xe9","value":1}', "latin1")), 422, "UTF-8"],
    [post("write", "[".repeat(100_000)), 413, "nests"],
    [post("write", { ...good, tll: 5 }), 422, "ttl"],
    [post("write", good, { agent: "100%" }), 400, "percent-encoded"],
    [post("write", good, { agent: "\xe9" }), 400, "percent-encoded"],
    [post("write", good, { agent: "a%00" }), 422, "control character"],
    [post("write", good, { headers: { "memory-sync-access": "root" } }), 400, "admin"],
    [post("write?ttl=5", good), 400, "query"],
    [post("task.claim", { wait: limits.server.waitSeconds + 1 }, { agent: "a" }), 400, "at most"],
    ...["constructor", "__proto__", "task/claim", "%"].map((name) => [post(name, good), 404, "no operation"]),
    [get("/v1/write"), 405, "POST"],
    [post("events"), 405, "GET"],
    [get("/read/a/%E0%A4%A"), 400, "percent-encoded"],
    [send("GET", "*"), 400, "malformed"],
  ];
  for (const [reply, status, cause] of cases)
    expect(await reply).toMatchObject({ status, text: expect.stringContaining(cause) });
  for (const [name] of operationList.filter(([, { local }]) => !local)) {
    const replies = await Promise.all(["null", "[1]", '"text"'].map((body) => post(name, body, { agent: "a" })));
    expect(
      replies.map(({ status }) => status),
      name,
    ).toEqual([422, 422, 422]);
  }
  const start = "POST /v1/write HTTP/1.1\r\nhost: localhost\r\n";
  for (const bytes of [
    "\0\0 hello\r\n\r\n",
    `${start}x: ${"y".repeat(20_000)}\r\n\r\n`,
    `${start}content-length: 99\r\n\r\n{"key":"k","value":1}`,
  ]) {
    const [answer] = await once(
      connect(port, "127.0.0.1")
        .on("error", () => {})
        .end(bytes),
      "data",
    );
    expect(String(answer)).toMatch(/^HTTP\/1.1 4/);
  }
  expect([(await owner.keys()).keys, logged]).toEqual([[], []]);
  expect((await post("write", good)).status).toBe(200);
});

test("a body past the limit is refused before its end, whether or not it gave its length", async () => {
  const { begin, post } = await serve(sqliteStore(), { limits: { bodyBytes: 100_000 } });
  const announced = begin("POST", "/v1/write", { headers: { "content-length": 2 ** 32 } });
  const chunked = begin("POST", "/v1/write");
  announced.write("{");
  chunked.write(" ".repeat(100_001));
  for (const reply of await Promise.all([announced, chunked].map(replyTo)))
    expect(reply.json.error.code).toBe("too_large");
  expect((await post("write", { key: "k", value: "x".repeat(90_000) })).status).toBe(200);
});

test("large bodies share one allowance, which a sender that hangs up gives back", async () => {
  const { begin, post } = await serve(sqliteStore(), { limits: { heldBodyBytes: 300_000 } });
  const large = async () => (await post("write", { key: "k", value: "x".repeat(200_000) })).status;
  expect([await large(), await large()]).toEqual([200, 200]);
  const stalled = begin("POST", "/v1/write").on("error", () => {});
  await new Promise((resolve) => stalled.write(" ".repeat(200_000), resolve));
  for (let turn = 0; turn < 5; turn++) expect((await post("write", { key: "k", value: 1 })).status).toBe(200);
  expect(await large()).toBe(503);
  stalled.destroy();
  await expect.poll(large, { timeout: 20_000 }).toBe(200);
});

test("at the limit of connections, a stranger's is closed before an idle one, and a busy one never", async () => {
  const { port, get, post, token: make, owner } = await serve(sqliteStore(), { limits: { connections: 3 } });
  const token = await make("builder");
  const open = async () => {
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    await once(socket, "connect");
    return socket.resume();
  };
  const waiting = post("mail.inbox", { wait: 120 }, { token });
  const known = await open();
  const ask = () => known.write(`GET /metrics HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ${token}\r\n\r\n`);
  const metrics = async () => ask() && String(await once(known, "data"));
  await expect.poll(metrics, { timeout: 20_000 }).toContain("open_waits 1");
  const closed = once(await open(), "close");
  expect((await get("/health")).status).toBe(200);
  await closed;
  expect(await metrics()).toContain("open_waits 1");
  await owner.mail.send({ recipient: "builder", subject: "s", body: "b" });
  expect((await waiting).json.messages).toHaveLength(1);
});

test("waits past their limit are turned away, and calls still answered", async () => {
  const { post, metric, close } = await serve(sqliteStore(), { limits: { waits: 1 } });
  const wait = () => post("mail.inbox", { wait: 120 }, { agent: "builder" });
  const first = wait();
  await expect.poll(() => metric("open_waits"), { timeout: 20_000 }).toBe(1);
  expect(await wait()).toMatchObject({ status: 503, headers: { "retry-after": "1" } });
  await close();
  expect((await first).status).toBe(200);
});

test("large replies share one allowance, which a reader that has stopped loses", async () => {
  const { begin, post, owner } = await serve(sqliteStore(), { limits: { heldReplyBytes: 1, slowReaderMs: 1000 } });
  await owner.write({ key: "large", value: "x".repeat(15e6) });
  const [stalled] = await once(begin("POST", "/v1/read").end('{"key":"large"}'), "response");
  stalled.on("error", () => {});
  const large = async () => (await post("read", { key: "large" })).status;
  expect([await large(), (await post("write", { key: "k", value: 1 })).status]).toEqual([503, 200]);
  await expect.poll(large, { timeout: 20_000, interval: 300 }).toBe(200);
});

test("an Idempotency-Key applies a request once, and never swallows a different request", async () => {
  const { post } = await serve();
  const add = async (by, agent = "a") =>
    (await post("increment", { key: "n", by }, { agent, headers: { "idempotency-key": "1" } })).json.value;
  expect([await add(1), await add(1), await add(10), await add(1, "b"), await add(1)]).toEqual([1, 1, 11, 12, 1]);
});

test("a caller that hangs up claims nothing", async () => {
  const { post, owner, metric } = await serve();
  const hangUp = new AbortController();
  const claim = post("task.claim", { wait: 120 }, { agent: "builder", signal: hangUp.signal }).catch(() => "gone");
  await expect.poll(() => metric("open_waits"), { timeout: 20_000 }).toBe(1);
  hangUp.abort();
  await expect.poll(() => metric("open_waits"), { timeout: 20_000 }).toBe(0);
  await owner.as("coordinator").task.assign({ assigned_to: "builder", title: "t", description: "" });
  expect([await claim, (await post("task.claim", {}, { agent: "builder" })).json.attempt]).toEqual(["gone", 1]);
});

test("the OpenAPI document is valid, and has every served operation and no other", async () => {
  const { json: document } = await (await serve()).get("/openapi.json");
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(() => validator.resolveRefs()).not.toThrow();
  const served = operationList.filter(([, { local }]) => !local).map(([name]) => `/v1/${name}`);
  expect(Object.keys(document.paths).filter((path) => document.paths[path].post)).toEqual(served);
});

test("/metrics counts calls by outcome, and gives the store's totals", async () => {
  const { post, get } = await serve();
  await post("write", { key: "k", value: 1 });
  await post("read", { key: "absent" });
  await post("task.assign", { assigned_to: "builder", title: "t", description: "" }, { agent: "coordinator" });
  const lines = (await get("/metrics")).text.trimEnd().split("\n");
  for (const line of lines)
    expect(line).toMatch(/^(# (HELP|TYPE) \w+ .+|\w+(\{\w+="[^"]*"(,\w+="[^"]*")*\})? [\d.e-]+)$/);
  const wanted = [
    'calls_total{operation="write",outcome="ok"} 1',
    'calls_total{operation="read",outcome="not_found"} 1',
    'call_seconds_bucket{operation="read",le="+Inf"} 1',
    'tasks{state="ready"} 1',
    "keys 1",
    "store_up 1",
  ];
  expect(lines).toEqual(expect.arrayContaining(wanted.map((line) => `memory_sync_${line}`)));
});
