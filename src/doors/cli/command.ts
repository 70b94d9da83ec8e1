import type { Static } from "typebox";
import type { InputSchema } from "../../operations/operation.js";
import type { Invocation } from "./invocation.js";

/** Flags, arguments and help all follow from `input`. */
export interface Command<Input = never> {
  summary: string;
  input: InputSchema;
  /** Fields that are also taken by position. A list in last place takes all the rest, those after `--` too. */
  positional?: readonly string[] | undefined;
  /** Shown in its help, each without the program's name. */
  examples?: readonly string[] | undefined;
  /** Resolves to the exit code; none is 0. Flags arrive with their types, but ranges and enums are not checked. */
  run(invocation: Invocation, input: Input): Promise<unknown>;
}

/** Each name, with dots between its words, and how to load it. */
export type CommandList = Readonly<Record<string, () => Promise<{ command: Command }>>>;

/** A command line that has been understood. */
export interface Plan {
  flags: Map<string, string[]>;
  run(invocation: Invocation): Promise<unknown>;
}

/** Derives the input's type from its schema. */
export function defineCommand<const Schema extends InputSchema>(
  definition: Omit<Command<Static<Schema>>, "input"> & { input: Schema },
): Command<Static<Schema>> {
  return definition;
}
