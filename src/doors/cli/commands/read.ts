import { keyOperations } from "../../../operations/keys.js";
import type { InputOf } from "../../../operations/table.js";
import type { Command } from "../command.js";
import { isPlainText } from "../parse/value-text.js";
import { safeJson, safeLines } from "../render/safe-text.js";
import { commandFor } from "./from-operation.js";

export const command: Command<InputOf<"read">> = {
  ...commandFor("read", keyOperations.read),
  async run(invocation, input) {
    if (invocation.flags.json) return invocation.perform("read", input);
    const { value, value_json } = await invocation.call("read", { ...input, raw: true });
    // Text goes without quotes only when write would take it back as the same text.
    const isBare = typeof value === "string" && !input.raw && isPlainText(value) && safeLines(value) === value;
    return invocation.print(isBare ? value : safeJson(value_json as string));
  },
};
