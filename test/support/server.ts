import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { onTestFinished } from "vitest";
import { startServer } from "../../src/doors/http/server.js";
import { connect } from "../../src/doors/library/connect.js";
import { openMemory } from "../../src/index.js";
import { startCommand } from "./command.js";
import { scratchFolder } from "./scratch.js";

export const sqliteStore = () => ({ path: scratchFolder(), backend: "sqlite", durability: "process" });

/** Opens a memory, local or remote, for the length of the test. */
export async function openForTest(options) {
  const memory = await openMemory(options);
  onTestFinished(() => memory.close());
  return memory;
}

/**
 * A server in this process on a free loopback port, for the length of the test. `owner` is a second connection
 * to its store, as another process would have, and `token(agent, access)` makes one through it.
 */
export async function serve(store = sqliteStore(), options = {}) {
  const logged = [];
  const surroundings = { cwd: scratchFolder(), env: {} };
  const connection = await connect(store, surroundings);
  onTestFinished(() => connection.close());
  const server = await startServer(connection, { port: 0, log: (line) => logged.push(line), ...options });
  onTestFinished(() => server.close());
  const owner = await openForTest(store);
  const token = async (agent_id, access) => (await owner.token.create({ agent_id, access })).token;
  return { ...callsTo(server.url.replace("0.0.0.0", "127.0.0.1")), store, owner, token, logged, close: server.close };
}

/** The built command's `serve` on a free port, killed when the test ends. */
export async function serveProcess(flags, options) {
  const command = startCommand(["serve", "--port", "0", ...flags], options);
  onTestFinished(() => command.child.kill("SIGKILL") && command.ended);
  const [, port] = await command.printed(/http:\/\/\S+:(\d+)\D/);
  return { ...command, ...callsTo(`http://127.0.0.1:${port}`) };
}

/** Requests exactly as given, which fetch does not allow. */
export function callsTo(url) {
  const { hostname, port } = new URL(url);
  const begin = (method, path, { token, agent, headers, signal } = {}) => {
    const identity = {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(agent && { "memory-sync-agent": agent }),
    };
    return httpRequest({ hostname, port, method, path, headers: { ...identity, ...headers }, signal, agent: false });
  };
  const send = (method, path, { body, ...options } = {}) => {
    const isRaw = body === undefined || typeof body === "string" || Buffer.isBuffer(body);
    return replyTo(begin(method, path, options).end(isRaw ? body : JSON.stringify(body)));
  };
  const get = (path, options) => send("GET", path, options);
  return {
    url,
    port: Number(port),
    begin,
    send,
    get,
    post: (operation, body, options) => send("POST", `/v1/${operation}`, { body, ...options }),
    metric: async (name, options) =>
      Number((await get("/metrics", options)).text.match(new RegExp(`^memory_sync_${name} (.+)`, "m"))?.[1]),
    /** `next()` gives the next event, or undefined once the stream has ended. */
    async events(query = "", options = {}) {
      const [response] = await once(begin("GET", `/v1/events${query}`, options).end(), "response");
      onTestFinished(() => void response.destroy());
      const events = eventsOf(response);
      return { response, next: async () => (await events.next()).value };
    },
  };
}

export async function replyTo(request) {
  const [response] = await once(request, "response");
  request.on("error", () => {});
  const text = Buffer.concat(await response.toArray()).toString();
  const isJson = text !== "" && response.headers["content-type"]?.startsWith("application/json");
  return { status: response.statusCode, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
}

async function* eventsOf(response) {
  let pending = "";
  for await (const chunk of response.setEncoding("utf8")) {
    const blocks = (pending + chunk).split("\n\n");
    pending = blocks.pop();
    for (const block of blocks) {
      const { id, event, data } = Object.fromEntries(block.split("\n").map((line) => line.split(/: (.*)/s)));
      if (data !== undefined) yield { id, event, data: JSON.parse(data) };
    }
  }
}
