import { isUsersSession } from "../../connect/hook-context.js";
import { defineCommand } from "../command.js";
import { hookInput, withUrl } from "./hook-options.js";
import { command as mcp } from "./mcp.js";

export const command = defineCommand({
  summary: "For a connected host: offer the fleet's tools as mcp does, but none in a worker's run.",
  input: hookInput,
  async run(invocation, { project, url_from_env }) {
    if (isUsersSession(project, invocation.terminal)) return mcp.run(withUrl(invocation, url_from_env), {});
    return (await import("../../connect/no-tools.js")).serveNoTools();
  },
});
