import { briefOperations } from "../../../operations/brief.js";
import type { InputOf } from "../../../operations/table.js";
import type { Command } from "../command.js";
import { commandSetting } from "../command-setting.js";
import { commandFor } from "./from-operation.js";

const { input } = briefOperations.brief;
const { program: _program, store_flags: _flags, ...properties } = input.properties;

export const command: Command<InputOf<"brief">> = {
  ...commandFor("brief", briefOperations.brief),
  input: { ...input, properties },
  examples: ["brief --agent builder", "brief build-api --agent builder --max-tokens 800"],
  async run(invocation, given) {
    const { program, store } = await commandSetting(invocation);
    const request = { program, store_flags: store, ...given };
    if (invocation.flags.json) return invocation.perform("brief", request);
    invocation.print((await invocation.call("brief", request)).text);
    return invocation.noteMissingStore();
  },
};
