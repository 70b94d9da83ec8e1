import { realpathSync } from "node:fs";

/** The words that start this same `memory-sync`, whatever the PATH holds. */
export const ownCommand = (): [node: string, entry: string] => [
  process.execPath,
  realpathSync(process.argv[1] as string),
];
