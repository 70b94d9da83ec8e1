import { once } from "node:events";
import { MemorySyncError } from "../../../errors.js";
import { name, text } from "../../../operations/operation.js";
import { describeLocation } from "../../../storage/location.js";
import { startServer } from "../../http/server.js";
import { runOperatorDuties } from "../../notify/operator-duties.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  summary: "Serve the store over HTTP: REST, a change feed, MCP and the dashboard.",
  positional: ["port"],
  input: {
    type: "object",
    properties: {
      port: { type: "integer", description: "Default 8080; 0 takes any free port" },
      host: text("The address to listen on (default 127.0.0.1). Any but loopback needs tokens"),
      allow_host: { type: "array", items: name("A name"), description: "A name that a proxy or DNS gives this server" },
      allow_origin: { type: "array", items: name("An origin"), description: "A web page's origin that may call it" },
    },
  },
  examples: ["serve --backend sqlite", "serve --host 0.0.0.0 --port 9000"],
  async run(invocation, { port = 8080, host, allow_host, allow_origin }) {
    if (!Number.isInteger(port) || port < 0 || port > 65_535) {
      throw new MemorySyncError("usage", "A port is a whole number from 0 to 65535.");
    }
    if (invocation.flags.token !== undefined) {
      const message = `serve takes its tokens from the store, not from --token. Make one: ${invocation.program} token create AGENT`;
      throw new MemorySyncError("usage", message);
    }
    const { signal } = invocation;
    const connection = await invocation.connect();
    const log = (message: string) => invocation.notice(message);
    const server = await startServer(connection, {
      port,
      host,
      allowHosts: allow_host,
      allowOrigins: allow_origin,
      log,
    });
    const stopping = new AbortController();
    let duties: Promise<unknown> | undefined;
    try {
      const { env } = invocation.terminal;
      duties = runOperatorDuties(connection, { allowCommands: false, env, signal: stopping.signal, log });
      const { url, needsTokens, location } = server;
      const { backend } = location;
      if (invocation.flags.json) invocation.printJson({ url, backend, needs_tokens: needsTokens });
      else {
        const who = needsTokens
          ? "Requests need a token."
          : "It has no tokens, so any program on this machine may use it.";
        invocation.print(`Listening on ${url}\nServing the ${backend} store at ${describeLocation(location)}. ${who}`);
      }
      if (!signal.aborted) await once(signal, "abort");
    } finally {
      stopping.abort();
      await Promise.all([duties, server.close()]);
    }
  },
});
