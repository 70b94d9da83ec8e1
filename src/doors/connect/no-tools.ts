import { Server } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { VERSION } from "../../version.js";

/** Until stdin ends. A server that just exited would be an error to its host. */
export function serveNoTools(): void {
  serveStdio(() => {
    const server = new Server({ name: "memory-sync", version: VERSION }, { capabilities: { tools: {} } });
    server.setRequestHandler("tools/list", () => ({ tools: [] }));
    return server;
  });
}
