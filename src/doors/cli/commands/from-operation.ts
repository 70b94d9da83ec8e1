import type { Operation } from "../../../operations/operation.js";
import { type OperationName, operations } from "../../../operations/table.js";
import type { Command } from "../command.js";

export function commandFor(name: OperationName): Command {
  const { summary, input, positional }: Operation = operations[name];
  return { summary, input, positional, run: (invocation, given) => invocation.perform(name, given) };
}
