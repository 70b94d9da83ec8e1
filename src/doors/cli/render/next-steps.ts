import { storeFlags } from "../../../briefing/command-lines.js";
import { asCommands } from "../../../briefing/wording.js";
import type { NextStep } from "../../../errors.js";
import type { CommandContext } from "../command-context.js";
import { storeOf } from "../command-setting.js";

/** Words steps as commands for the person who typed this one, so they name a store or an agent only if that did. */
export async function commandsFor(context: CommandContext): Promise<(step: NextStep) => string> {
  const { path, url, config, backend, agent } = context.flags;
  const store = (path ?? url ?? config ?? backend) === undefined ? [] : storeFlags(await storeOf(context));
  const wording = asCommands({ program: context.program, store, ...(agent !== undefined && { agent }) });
  return ({ operation, input }) => wording.call(operation, input);
}
