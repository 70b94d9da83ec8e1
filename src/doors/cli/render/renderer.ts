import type { OperationName, OutputOf } from "../../../operations/table.js";
import type { CommandContext } from "../command-context.js";

/** Text for people. What agents wrote goes through safe-text.ts, or through layout.ts, which does that itself. */
export type Renderer<Name extends OperationName> = (
  output: OutputOf<Name>,
  context: CommandContext,
) => string | Promise<string>;
