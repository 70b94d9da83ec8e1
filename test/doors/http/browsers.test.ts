import { expect, test } from "vitest";
import { codeOf } from "../../support/doors.js";
import { openForTest, serve, sqliteStore } from "../../support/server.js";

const write = { key: "k", value: 1, agent_id: "a" };

test("no page of another origin can read or write, whatever route it tries", async () => {
  const { send, owner, port } = await serve();
  const attempts = [
    { host: `rebound.example:${port}` },
    { host: `127.0.0.1.example:${port}`, origin: `http://127.0.0.1.example:${port}` },
    { origin: "https://pages.example", "content-type": "text/plain" },
    { origin: `http://127.0.0.1:${port + 1}` },
    { origin: "null" },
    { "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" },
    { "sec-fetch-site": "same-site", "sec-fetch-dest": "iframe" },
  ];
  const routes = [
    "POST /write",
    "POST /v1/cleanup",
    "POST /mcp?agent=a",
    "OPTIONS /v1/write",
    "GET /keys",
    "GET /v1/events",
    "GET /",
  ];
  for (const headers of attempts) {
    for (const [method, path] of routes.map((route) => route.split(" "))) {
      const reply = await send(method, path, { headers, body: method === "POST" ? write : undefined });
      expect([reply.status, reply.headers["access-control-allow-origin"]], JSON.stringify([headers, path])).toEqual([
        403,
        undefined,
      ]);
    }
  }
  expect((await owner.keys()).keys).toEqual([]);
});

test("the server's own pages, its loopback names and a link to the dashboard all work", async () => {
  const { post, get, port } = await serve();
  for (const host of [`localhost:${port}`, `127.0.0.1:${port}`, `[::1]:${port}`, "LOCALHOST:9000"]) {
    const headers = { host, origin: `http://${host}`, "sec-fetch-site": "same-origin" };
    expect((await post("keys", {}, { headers })).status, host).toBe(200);
  }
  const link = { "sec-fetch-site": "cross-site", "sec-fetch-dest": "document" };
  expect((await get("/", { headers: link })).status).not.toBe(403);
  expect((await get("/read/a/k", { headers: link })).status).toBe(403);
});

test("an origin can be allowed by name, and never by wildcard", async () => {
  const origin = "https://app.example";
  const { send, post, events } = await serve(sqliteStore(), { allowOrigins: [`${origin}/`] });
  const asked = { origin, "access-control-request-headers": "authorization", "sec-fetch-site": "cross-site" };
  const allowed = { "access-control-allow-origin": origin };
  expect(await send("OPTIONS", "/v1/write", { headers: asked })).toMatchObject({
    status: 204,
    headers: { ...allowed, "access-control-allow-headers": "authorization" },
  });
  expect(await post("read", { key: "k" }, { headers: { origin } })).toMatchObject({ status: 404, headers: allowed });
  expect((await events("", { headers: { origin } })).response.headers).toMatchObject(allowed);
  expect((await post("keys", {}, { headers: { origin: "https://app.example:444" } })).status).toBe(403);
  for (const bad of ["*", "https://*.example", "null", "app.example", "https://app.example/page"]) {
    expect(await codeOf(serve(sqliteStore(), { allowOrigins: [bad] })), bad).toBe("usage");
  }
});

test("a name that a proxy gives the server can be allowed, with tokens", async () => {
  const store = sqliteStore();
  const { token } = await (await openForTest(store)).token.create({ agent_id: "a" });
  const { post } = await serve(store, { allowHosts: ["Memory.example"] });
  const statusAs = async (host) =>
    (await post("keys", {}, { token, headers: { host, origin: `https://${host}` } })).status;
  expect([await statusAs("memory.example"), await statusAs("other.example")]).toEqual([200, 403]);
});
