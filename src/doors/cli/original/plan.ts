import { MemorySyncError } from "../../../errors.js";
import type { Plan } from "../command.js";
import { globalFields } from "../parse/global-flags.js";
import { collectFlags, flagOf, shownWord, splitWords } from "../parse/words.js";
import { actionFields, originalFields } from "./flags.js";
import { countByAgent, listKeys, readKey, writeKey } from "./keys.js";
import { cleanup, compact, init, listSchemas, migrateToSqlite, stats, status } from "./upkeep.js";

const storeFields = ["path", "backend", "url", "token", "config"] as const;
const fields = { ...originalFields, ...globalFields };
const originalFlags = ["path", "backend", ...Object.keys(originalFields)].map(flagOf);

/** What Python's argparse also takes: the start of a flag for the whole, and a value that may be left out. */
function spellOut(line: readonly string[]): string[] {
  const words: string[] = [];
  for (let at = 0; at < line.length; at++) {
    const word = line[at] as string;
    const [start = ""] = /^--[a-z-]+(?==|$)/.exec(word) ?? [];
    const matches = start ? originalFlags.filter((flag) => flag.startsWith(start)) : [];
    const whole = matches.length === 1 ? matches[0] + word.slice(start.length) : word;
    const hasValue = line[at + 1]?.startsWith("-") === false;
    words.push(whole === "--keys" || whole === "--listen" ? `${whole}=${hasValue ? line[++at] : ""}` : whole);
  }
  return words;
}

/** A line with the flags of memory_sync.py and no command. */
export function planOriginal(
  line: readonly string[],
  program: string,
  planFor: (line: string[]) => Promise<Plan>,
): Plan {
  const words = splitWords(spellOut(line), fields);
  const stray = words.find(({ flag }) => flag === undefined);
  const flags = collectFlags(words, fields, `${program} --help`);
  if (stray) {
    const message = `${shownWord(stray.value as string)} is not expected here. Put quotes around a value with spaces, and a command before its own flags.`;
    throw new MemorySyncError("usage", message);
  }
  const unused = ["agent", "input", "json"].find((field) => flags.has(field));
  if (unused)
    throw new MemorySyncError(
      "usage",
      `--${unused} goes with a command, such as ${program} stats --${unused === "json" ? "json" : `${unused} ...`}`,
    );
  const actions = Object.keys(actionFields).filter((field) => flags.has(field));
  if (actions.length > 1) {
    throw new MemorySyncError("usage", `${actions.map(flagOf).join(" and ")} are separate actions. Run one at a time.`);
  }
  const action = actions[0] as keyof typeof actionFields | undefined;
  const given = (field: string) => flags.get(field)?.[0];
  const value = (action && given(action)) ?? "";

  const run: Plan["run"] = async (invocation) => {
    if (flags.has("schema") && action !== "write") invocation.notice("--schema does nothing without --write.");
    if (flags.has("host") && action !== "listen") invocation.notice("--host does nothing without --listen.");
    if (flags.has("init")) await init(invocation);
    if (action === "listen") {
      if (!/^\d*$/.test(value))
        throw new MemorySyncError("invalid", `--listen takes a port number, not ${JSON.stringify(value)}.`);
      const passed = [...storeFields, "host"].flatMap((field) =>
        flags.has(field) ? [`--${field}=${given(field)}`] : [],
      );
      return (await planFor(["serve", ...passed, ...(value ? ["--port", value] : [])])).run(invocation);
    }
    const code = await {
      write: () => writeKey(invocation, value, given("schema")),
      read: () => readKey(invocation, value),
      keys: () => listKeys(invocation, value || undefined),
      count_by_agent: () => countByAgent(invocation),
      stats: () => stats(invocation),
      cleanup: () => cleanup(invocation),
      compact: () => compact(invocation),
      list_schemas: () => listSchemas(invocation),
      migrate_to_sqlite: () => migrateToSqlite(invocation, value),
      none: () => (flags.has("init") ? undefined : status(invocation)),
    }[action ?? "none"]();
    if (!["list_schemas", "write", "migrate_to_sqlite"].includes(action ?? "")) invocation.noteMissingStore();
    return code;
  };
  return { flags, run };
}
