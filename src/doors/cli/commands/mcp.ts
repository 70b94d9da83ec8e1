import { MemorySyncError } from "../../../errors.js";
import { checkAgentName } from "../../../memory/keys/names.js";
import { noInput } from "../../../operations/operation.js";
import { connect } from "../../library/connect.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  summary: "Offer the fleet's tools to an MCP host on stdin and stdout, as one agent.",
  input: noInput,
  examples: ["mcp --agent builder --path /srv/fleet/shared_memory"],
  async run(invocation) {
    const { agent, openOptions, terminal } = invocation;
    if (agent === undefined) {
      throw new MemorySyncError("usage", "Say which agent this server is: --agent NAME or MEMORY_SYNC_AGENT.");
    }
    checkAgentName(agent);
    const [{ serveOverStdio }, { Conversation }] = await Promise.all([
      import("../../mcp/stdio.js"),
      import("../../tools/conversation.js"),
    ]);
    const connection = await connect(openOptions, terminal, { access: "agent", proven: true });
    try {
      const pipes = { input: process.stdin, output: process.stdout, signal: invocation.signal };
      await serveOverStdio(new Conversation(connection, agent), pipes);
    } finally {
      await connection.close();
    }
  },
});
