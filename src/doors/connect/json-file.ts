import { isDeepStrictEqual } from "node:util";
import { withValue } from "../../json/edit.js";
import { isObject } from "../../json/value.js";
import { parseWithComments } from "../../json/with-comments.js";
import { type HostFile, TAKEN } from "./host-file.js";

export type JsonEntry =
  | { server: string[]; value: object }
  | { hooks: string[]; command: string }
  /** One word in a list of them. */
  | { list: string[]; word: string };

interface HookGroup {
  hooks?: { command?: unknown }[];
}

/** Ours are known by what they run, whichever agent, store or installation they were written for. */
const OUR_HOOK = / hook context --project /;
const isOurHook = ({ command }: { command?: unknown }) => OUR_HOOK.test(`${command}`);
const isOurServer = (server: unknown) => isObject(server) && /,hook,tools,--project,/.test(`${server.args}`);

export function jsonFile(path: string, entries: JsonEntry[]): HostFile {
  return {
    path,
    empty: "{}\n",
    add: (text) => entries.reduce(add, text),
    // A word in a list bears no mark of ours, so in a file that we have never been in, it is the user's.
    remove: (text, original = OUR_HOOK.test(text) ? "{}" : text) =>
      entries.reduce((rest, entry) => remove(rest, entry, original), text),
  };
}

function add(text: string, entry: JsonEntry): string {
  if ("server" in entry) {
    if (valueAt(text, entry.server) !== undefined) throw new Error(TAKEN);
    return withValue(text, entry.server, entry.value);
  }
  if ("hooks" in entry) return append(text, entry.hooks, { hooks: [{ type: "command", command: entry.command }] });
  return listAt(text, entry.list).includes(entry.word) ? text : append(text, entry.list, entry.word);
}

const append = (text: string, path: string[], item: unknown) =>
  listAt(text, path).length === 0 ? withValue(text, path, [item]) : withValue(text, [...path, -1], item);

function remove(text: string, entry: JsonEntry, original: string): string {
  if ("server" in entry) return isOurServer(valueAt(text, entry.server)) ? prune(text, entry.server) : text;
  if ("list" in entry) {
    if (listAt(original, entry.list).includes(entry.word)) return text;
    return withList(
      text,
      entry.list,
      listAt(text, entry.list).filter((word) => word !== entry.word),
    );
  }
  const groups = listAt<HookGroup>(text, entry.hooks).flatMap((group) => {
    if (!group.hooks?.some(isOurHook)) return [group];
    const hooks = group.hooks.filter((hook) => !isOurHook(hook));
    return hooks.length > 0 ? [{ ...group, hooks }] : [];
  });
  return withList(text, entry.hooks, groups);
}

function withList(text: string, path: string[], items: unknown[]): string {
  if (isDeepStrictEqual(items, listAt(text, path))) return text;
  return items.length > 0 ? withValue(text, path, items) : prune(text, path);
}

/** Removes a value, and each object that this leaves empty. */
function prune(text: string, path: string[]): string {
  const parent = path.slice(0, -1);
  const isAlone = parent.length > 0 && Object.keys(valueAt(text, parent) as object).length === 1;
  return isAlone ? prune(text, parent) : withValue(text, path, undefined);
}

function listAt<Item>(text: string, path: string[]): Item[] {
  const list = valueAt(text, path) ?? [];
  if (!Array.isArray(list)) throw new Error(`Its ${path.join(".")} is not a list.`);
  return list;
}

function valueAt(text: string, path: string[]): unknown {
  let value = parseWithComments(text, "It");
  for (const [at, name] of path.entries()) {
    if (value === undefined) return undefined;
    if (!isObject(value)) throw new Error(at === 0 ? "It is not an object." : `Its ${path[at - 1]} is not an object.`);
    value = value[name];
  }
  return value;
}
