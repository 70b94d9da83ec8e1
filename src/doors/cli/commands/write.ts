import { MemorySyncError } from "../../../errors.js";
import { keyOperations } from "../../../operations/keys.js";
import { text } from "../../../operations/operation.js";
import type { InputOf } from "../../../operations/table.js";
import type { Command } from "../command.js";
import { commandFor } from "./from-operation.js";

const { input } = keyOperations.write;
const { key: _key, value: _value, ...rest } = input.properties;

export const command: Command<InputOf<"write"> & { text?: string }> = {
  ...commandFor("write", keyOperations.write),
  input: {
    ...input,
    properties: {
      key: text("The key"),
      value: { description: "JSON, kept as written; other text; @FILE; or - for stdin", "x-as-written": "value_json" },
      text: text("In place of value: this text, whatever it looks like"),
      ...rest,
    },
  },
  examples: [
    `write notes '{"seen": 3}' --agent research --ttl 7d`,
    "write finding @finding.json --schema research_finding",
  ],
  async run(invocation, { text, ...given }) {
    if (text === undefined) return invocation.perform("write", given);
    if (given.value !== undefined || given.value_json !== undefined) {
      throw new MemorySyncError("usage", "Give a value or --text, not both.");
    }
    return invocation.perform("write", { ...given, value: text });
  },
};
