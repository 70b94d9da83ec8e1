import { expect, test } from "vitest";
import { McpEndpoint } from "../../../src/doors/mcp/http.js";
import { MESSAGE_BYTES } from "../../../src/doors/mcp/messages.js";
import { MOST_SESSIONS, MOST_SESSIONS_EACH, Sessions } from "../../../src/doors/mcp/sessions.js";
import { localConnection } from "../../../src/operations/connection.js";
import { openTools } from "../tools/talk.js";
import { connectClient, overHttp } from "./clients.js";

// Never dialled: requests go straight to the endpoint.
const ADDRESS = "http://localhost/mcp";

async function openEndpoint() {
  const tools = await openTools();
  const endpoint = new McpEndpoint();
  const send = (init, caller) => endpoint.fetch(new Request(ADDRESS, init), { connection: tools.pinned, ...caller });
  const join = async (caller, mode) => {
    const transport = overHttp(ADDRESS, {}, { fetch: (_, init) => send(init, caller) });
    return Object.assign(await connectClient(transport, mode), { transport });
  };
  return { ...tools, send, join };
}

const post = (body, session) => ({
  method: "POST",
  body,
  headers: {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
    ...(session && { "mcp-session-id": session }),
  },
});
const ping = '{"jsonrpc":"2.0","id":1,"method":"ping"}';

test("each session remembers its own attempts", async () => {
  const { join, assign, pass } = await openEndpoint();
  const [first, second] = [await join({ agent: "builder" }), await join({ agent: "builder" })];
  await assign("t");
  await first("task_claim");
  pass(3600);
  await second("task_claim");
  expect((await first("task_update", { task_id: "t", status: "completed" })).text).toContain("Attempt 1");
  expect((await second("task_update", { task_id: "t", status: "completed" })).json.state).toBe("completed");
});

test("a wait is answered as a stream, whose start does not wait", async () => {
  const { pinned, coordinator } = await openEndpoint();
  const endpoint = new McpEndpoint();
  const types = [];
  async function fetch(_, init) {
    const response = await endpoint.fetch(new Request(ADDRESS, init), { connection: pinned, agent: "builder" });
    if (!init.body?.includes('"wait"')) return response;
    types.push(response.headers.get("content-type"));
    await coordinator("mail_send", { recipient: "builder", subject: "s", body: "b" });
    return response;
  }
  const builder = await connectClient(overHttp(ADDRESS, {}, { fetch }), { pin: "2026-07-28" });
  expect((await builder("mail_inbox", { wait: 130 })).json.messages).toHaveLength(1);
  expect(types).toEqual(["text/event-stream"]);
});

test("a session serves only its agent, with each request's own access, until it is ended", async () => {
  const { join, send, owner } = await openEndpoint();
  const caller = { agent: "builder" };
  const builder = await join(caller);
  const session = builder.transport.sessionId;
  expect((await send(post(ping, session), caller)).status).toBe(200);
  expect((await send(post(ping, session), { agent: "auditor" })).status).toBe(404);
  caller.connection = localConnection(owner.engine, { access: "read", proven: true });
  expect((await builder("write", { key: "k", value: 1 })).text).toContain("forbidden");
  await builder.transport.terminateSession();
  expect((await send(post(ping, session), caller)).status).toBe(404);
});

test.each([
  ["a cancellation", "legacy", "client"],
  ["hanging up", { pin: "2026-07-28" }, "client"],
  ["the loss of access", "legacy", "server"],
])("%s ends a wait", async (_, mode, side) => {
  const { join, pinned } = await openEndpoint();
  const stops = { client: new AbortController(), server: new AbortController() };
  let onWait = () => {};
  const started = new Promise((resolve) => {
    onWait = resolve;
  });
  const connection = {
    call(...call) {
      const result = pinned.call(...call);
      onWait({ result });
      return result;
    },
  };
  const builder = await join({ agent: "builder", connection, signal: stops.server.signal }, mode);
  builder("task_claim", { wait: 600 }, { signal: stops.client.signal }).catch(() => {});
  const { result } = await started;
  stops[side].abort();
  await expect(result).rejects.toMatchObject({ name: "AbortError" });
});

test("malformed and oversized requests get 4xx", async () => {
  const { send } = await openEndpoint();
  const statusOf = async (init) => (await send(init, { agent: "builder" })).status;
  expect(await statusOf(post("{oops"))).toBe(400);
  expect(await statusOf(post("null"))).toBe(400);
  expect(await statusOf(post(Buffer.from(ping.replace("1", '"\xff"'), "latin1")))).toBe(400);
  expect(await statusOf(post(" ".repeat(MESSAGE_BYTES + 1)))).toBe(413);
  expect(await statusOf({ ...post(ping), headers: { "content-type": "text/plain" } })).toBe(415);
  expect(await statusOf({ method: "GET" })).toBe(405);
});

test("sessions are bounded, and one agent's cannot push out another's", () => {
  const sessions = new Sessions();
  const kept = sessions.open("auditor");
  const own = Array.from({ length: MOST_SESSIONS + 1 }, () => sessions.open("builder"));
  expect(own.filter((id) => sessions.find(id, "builder"))).toEqual(own.slice(-MOST_SESSIONS_EACH));
  expect(sessions.find(kept, "auditor")).toBeDefined();
  for (let at = 0; at < MOST_SESSIONS; at++) sessions.open(`agent-${at}`);
  expect(sessions.find(kept, "auditor")).toBeUndefined();
});
