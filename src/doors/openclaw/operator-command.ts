import { noInput } from "../../operations/operation.js";
import { defineCommand } from "../cli/command.js";
import { processTerminal } from "../cli/process-terminal.js";
import { runCommandLine } from "../cli/run.js";
import { describeStatus, readStatus } from "./dispatch/status.js";
import { type Host, PLUGIN_ID } from "./host.js";
import { configOf, storeSettings } from "./settings.js";

export const commandDescriptor = {
  name: PLUGIN_ID,
  description: "Shared memory, tasks and mail of this gateway's agents",
  hasSubcommands: true,
};

const statusCommand = (host: Host) =>
  defineCommand({
    summary: "Show the plugin's store, the runs under way, and what holds work back.",
    input: noInput,
    async run(invocation) {
      const status = await readStatus(host);
      if (invocation.flags.json) invocation.printJson(status);
      else invocation.print(describeStatus(status));
    },
  });

/** `openclaw memory-sync ...` is the `memory-sync` command, on the plugin's store. */
export function registerCommand(host: Host): void {
  async function run(line: string[]): Promise<void> {
    // The host resolves a secret reference only in the gateway. Here the flag or the variable must give the token.
    const { token } = configOf(host);
    const store = { ...(await storeSettings(host)), token: typeof token === "string" ? token : undefined };
    const terminal = { ...processTerminal(), store, program: `openclaw ${PLUGIN_ID}` };
    process.exitCode = await runCommandLine(line, terminal, {
      dispatch: async () => ({ command: statusCommand(host) }),
    });
  }

  host.registerCli(
    ({ program }) => {
      const command = program.command(PLUGIN_ID).description(commandDescriptor.description);
      command.helpOption(false).allowUnknownOption().passThroughOptions().argument("[words...]").action(run);
    },
    { descriptors: [commandDescriptor] },
  );
}
