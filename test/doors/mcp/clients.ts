import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { commandPath, runInProcess, startCommand } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { withJson } from "../tools/talk.js";

/** The official client, as a function of a tool's short name and input. `mode` picks the protocol's era. */
export async function connectClient(transport, mode = "legacy") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (tool, input, options) => {
    const { content, isError } = await client.callTool({ name: `fleet_${tool}`, arguments: input }, options);
    return withJson({ text: content[0].text, error: isError });
  };
  return Object.assign(call, { client });
}

export const overStdio = (flags, env = {}) =>
  new StdioClientTransport({ command: process.execPath, args: [commandPath, "mcp", ...flags], env });

export const overHttp = (url, headers, more) =>
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, ...more });

export const newStore = () => ["--path", scratchFolder(), "--backend", "sqlite"];

/** `memory-sync serve` on a new store, with a token for each agent. */
export async function startServer(agents) {
  const store = newStore();
  const tokens = {};
  for (const agent of agents) {
    tokens[agent] = (await runInProcess(["token", "create", agent, "--json", ...store])).json.token;
  }
  const server = startCommand(["serve", "--port", "0", ...store]);
  onTestFinished(() => {
    server.child.kill();
    return server.ended;
  });
  const [url] = await server.printed(/http:\/\/127\.0\.0\.1:\d+/);
  return { url, tokens, store };
}
