// Starting the command, the servers and their peers.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { COMMAND, settingsOf } from "./product.mjs";

/** NODE_EXTRA_CA_CERTS slows every start of Node, which would flatter a ratio to `node -e 0`. */
const environment = () =>
  Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(NODE_EXTRA_CA_CERTS$|MEMORY_SYNC_)/.test(name)),
  );

export function storeFlags(place) {
  const sharedMemory = { ...settingsOf(place), limits: place.limits };
  const { url, path, durability } = sharedMemory;
  if (durability === "disk" && !place.limits) return url ? ["--url", url] : ["--path", path];
  writeFileSync(`${place.folder}/config.json`, JSON.stringify({ sharedMemory }));
  return ["--config", `${place.folder}/config.json`];
}

/** Runs Node to its end, and gives what it printed. */
export function runNode(args, { cwd, input }) {
  const { status, stdout, stderr, error } = spawnSync(process.execPath, args, {
    env: environment(),
    cwd,
    input,
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(`It ended with ${status}: ${error ?? ""}${stdout}${stderr}`);
  return stdout;
}

/** Starts a server whose first line of output is JSON with its `url`. */
export async function startServer(args, cwd) {
  const server = spawn(process.execPath, args, { env: environment(), cwd, stdio: ["ignore", "pipe", "inherit"] });
  const abandon = () => server.kill();
  process.once("exit", abandon);
  const ended = once(server, "exit").finally(() => process.off("exit", abandon));
  const stop = () => (server.kill() ? ended : undefined);
  // The reader stays, so that later lines never fill the pipe.
  const [line] = await Promise.race([once(createInterface(server.stdout), "line"), ended.then(() => [])]);
  if (line === undefined) throw new Error("The server ended before it listened.");
  return { url: JSON.parse(line).url, pid: server.pid, stop };
}

export const serve = (place) =>
  startServer([COMMAND, "serve", "--port", "0", "--json", ...storeFlags(place)], place.folder);

/** The official MCP client, on the stdio of a Node program. `call` gives the reply's text. */
export async function connectMcp(args, { cwd, variables, stderr }) {
  const { Client } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client({ name: "bench", version: "1" });
  const program = { command: process.execPath, args, cwd, stderr, env: { ...environment(), ...variables } };
  await client.connect(new StdioClientTransport(program));
  return {
    async call(name, input) {
      const { content, isError } = await client.callTool({ name, arguments: input });
      if (isError) throw new Error(`${name}: ${content[0].text}`);
      return content[0].text;
    },
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    close: () => client.close(),
  };
}

export const connectOwnMcp = (place, agent) =>
  connectMcp([COMMAND, "mcp", "--agent", agent, ...storeFlags(place)], { cwd: place.folder });
