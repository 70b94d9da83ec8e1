import { stringifyJson } from "../json/stringify.js";

/** Hosts have tools of their own called `read`, `write` and `memory_search`, so ours carry a prefix. */
export const toolName = (operation: string): string => `fleet_${operation.replace(".", "_")}`;

/** A call as a model is told to make it. */
export const toolCall = (operation: string, input: object = {}): string =>
  `${toolName(operation)} ${stringifyJson(input)}`;
