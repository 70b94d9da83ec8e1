// The table, an operation at a time, for a command that must start quickly and needs only one.
import { loaders } from "./loaders.js";
import type { Operation } from "./operation.js";
import type { OperationName } from "./table.js";

/** Those that have been loaded. Importing the whole table loads all. */
export const loaded: Partial<Record<string, Operation>> = {};

export const operationNames = Object.keys(loaders) as OperationName[];

export async function loadOperation(name: OperationName): Promise<Operation> {
  loaded[name] ??= await loaders[name]();
  return loaded[name];
}
