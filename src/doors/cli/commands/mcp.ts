import { renameSync, rmSync, writeFileSync } from "node:fs";
import { MemorySyncError } from "../../../errors.js";
import { checkAgentName } from "../../../memory/keys/names.js";
import { flag, integer, name } from "../../../operations/operation.js";
import { refuseUnexpanded } from "../../../text/unexpanded-variable.js";
import { connect } from "../../library/connect.js";
import { defineCommand } from "../command.js";

const keeperIn = (file: string) => (report: object | undefined) => {
  if (!report) return rmSync(file, { force: true });
  writeFileSync(`${file}.new`, JSON.stringify(report));
  renameSync(`${file}.new`, file);
};

export const command = defineCommand({
  summary: "Offer the fleet's tools to an MCP host on stdin and stdout, as one agent.",
  input: {
    type: "object",
    properties: {
      task: name("Pin the tools to this task, for one run that holds it"),
      attempt: integer("With --task: the number that the claim returned", 1),
      review: flag("With --task: the run is a review"),
      failure_file: name("With --task: write a failed report to this file, for the run's worker to send"),
    },
  },
  examples: ["mcp --agent builder --path /srv/fleet/shared_memory"],
  async run(invocation, { task, attempt, review = false, failure_file }) {
    const { agent, openOptions, terminal } = invocation;
    if (agent === undefined) {
      throw new MemorySyncError("usage", "Say which agent this server is: --agent NAME or MEMORY_SYNC_AGENT.");
    }
    checkAgentName(agent);
    refuseUnexpanded(agent, "The agent's name");
    const pin =
      task && Number.isInteger(attempt) && attempt && attempt > 0
        ? { task_id: task, attempt, review, ...(failure_file && { keepFailure: keeperIn(failure_file) }) }
        : undefined;
    if (!pin && (task !== undefined || attempt !== undefined || review || failure_file)) {
      throw new MemorySyncError("usage", "To pin the tools, give both --task ID and --attempt N, from 1.");
    }
    const [{ serveOverStdio }, { Conversation }] = await Promise.all([
      import("../../mcp/stdio.js"),
      import("../../tools/conversation.js"),
    ]);
    const connection = await connect(openOptions, terminal, { access: "agent", proven: true });
    try {
      const pipes = { input: process.stdin, output: process.stdout, signal: invocation.signal };
      await serveOverStdio(new Conversation(connection, agent, undefined, pin), pipes);
    } finally {
      await connection.close();
    }
  },
});
