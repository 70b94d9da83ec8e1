import type { CommandList } from "./command.js";
import { processTerminal } from "./process-terminal.js";
import { runCommandLine } from "./run.js";

/** Commands that serve or start programs. Only the executable has them; a host that embeds the rest does not. */
const standalone: CommandList = {
  serve: () => import("./commands/serve.js"),
  mcp: () => import("./commands/mcp.js"),
  up: () => import("./commands/up.js"),
  work: () => import("./commands/work.js"),
  setup: () => import("./commands/setup.js"),
  connect: () => import("./commands/connect.js"),
  "hook.context": () => import("./commands/hook-context.js"),
  "hook.tools": () => import("./commands/hook-tools.js"),
};

void runCommandLine(process.argv.slice(2), processTerminal(), standalone).then((code) => {
  process.exitCode = code;
  // With nothing left to do, Node would still take its heap apart, which only a short command notices.
  process.once("beforeExit", () => process.uptime() < 0.2 && process.exit());
});
