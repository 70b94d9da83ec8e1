import type { Operation } from "../../../operations/operation.js";
import type { OperationName } from "../../../operations/table.js";
import type { Command } from "../command.js";

export function commandFor(
  name: OperationName,
  { summary, input, positional }: Pick<Operation, "summary" | "input" | "positional">,
): Command {
  return { summary, input, positional, run: (invocation, given) => invocation.perform(name, given) };
}
