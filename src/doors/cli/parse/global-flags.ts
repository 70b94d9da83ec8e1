import { MemorySyncError } from "../../../errors.js";
import { flag, text } from "../../../operations/operation.js";
import { shownWord } from "./words.js";

export const globalFields = {
  agent: text("Who is calling (or MEMORY_SYNC_AGENT)"),
  path: text("The store's folder (or MEMORY_SYNC_PATH)"),
  backend: { type: "string", enum: ["file", "sqlite", "postgres"], description: "Default: the one that is there" },
  url: text("A server or a PostgreSQL database (or MEMORY_SYNC_URL)"),
  token: text("For a server (or MEMORY_SYNC_TOKEN)"),
  config: text("A config file (or MEMORY_SYNC_CONFIG)"),
  input: { type: "object", description: "The whole input: JSON, @FILE, or - for stdin" },
  json: flag("Print the output, or the error, as JSON"),
  help: flag("Show help"),
} as const;

export type GlobalFlags = { [Name in Exclude<keyof typeof globalFields, "json" | "help">]?: string | undefined } & {
  json: boolean;
};

export const isGlobal = (field: string): boolean => Object.hasOwn(globalFields, field);

export function globalFlagsOf(given: Map<string, string[]>): GlobalFlags {
  const backend = given.get("backend")?.[0];
  if (backend !== undefined && !globalFields.backend.enum.includes(backend as never)) {
    throw new MemorySyncError("usage", `--backend is file, sqlite or postgres, not ${shownWord(backend)}.`);
  }
  // An unset shell variable must not select some other store.
  const empty = ["path", "url", "config"].find((field) => given.get(field)?.[0] === "");
  if (empty) throw new MemorySyncError("usage", `--${empty} is empty. If it comes from a variable, set that.`);
  const values = [...given].flatMap(([field, [value]]) => (isGlobal(field) ? [[field, value]] : []));
  return { ...Object.fromEntries(values), json: given.get("json")?.[0] === "true" };
}
