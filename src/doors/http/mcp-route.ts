import { MemorySyncError } from "../../errors.js";
import { checkAgentName } from "../../memory/keys/names.js";
import type { Connection } from "../../operations/connection.js";
import type { McpEndpoint } from "../mcp/http.js";
import { declaring } from "./gate.js";
import type { App } from "./reply.js";
import type { AdmittedRequest, Service } from "./service.js";

/** MCP at /mcp, behind the same gate and limits as the rest. Its SDK loads with the first request. */
export function addMcpRoute(app: App, service: Service): void {
  let endpoint: Promise<McpEndpoint> | undefined;
  app.all("/mcp", async ({ env, req }) => {
    const request = await service.admit(env);
    const { agent, access, proven } = declaring(request.caller, req.query("agent"));
    if (agent === undefined) {
      throw new MemorySyncError("usage", "Say which agent is calling: use the URL /mcp?agent=NAME, or a token.");
    }
    checkAgentName(agent);
    // The URL is a person's choice and not the model's, so the model is held to it as it would be to a token.
    request.caller = { agent, access: !proven && access === "admin" ? "agent" : access, proven: true };

    const { url, method, headers, signal } = req.raw;
    const body = method === "POST" ? await service.readBody(request) : null;
    endpoint ??= import("../mcp/http.js").then(({ McpEndpoint }) => new McpEndpoint());
    const message = new Request(url, { method, headers, signal, body });
    return (await endpoint).fetch(message, { connection: connectionFor(service, request), agent, signal });
  });
}

function connectionFor(service: Service, request: AdmittedRequest): Connection {
  return {
    // One tool call makes several, and some come after a wait.
    call: (name, input, options) => service.confirm(request).then(() => service.run(request, name, input, options)),
    close: async () => {},
    get closed() {
      return service.isStopping;
    },
  };
}
