import { MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import type { Json } from "../../json/value.js";
import * as out from "../../schemas/output.js";
import type { Change, Entry } from "../../storage/backend.js";
import { compareKeys, FIRST_USER_KEY, keyAfter, prefixRange } from "../../storage/key-space.js";
import { describeLocation } from "../../storage/location.js";
import { formatTime } from "../../time/iso.js";
import type { Call } from "../calls/call.js";
import { labelOf, typingOf, unknownSchema } from "../record-types/typed-value.js";
import { checkReadableKey } from "./names.js";

export const EntryFacts = out.object({
  key: out.string,
  agent_id: out.string,
  revision: out.integer,
  timestamp: out.time,
  expires_at: out.optional(out.string),
  schema: out.optional(out.noted(out.string, "The record type that the value was validated as")),
  version: out.optional(out.integer),
});
export type EntryFacts = out.Type<typeof EntryFacts>;

export const ReadValue = out.extend(EntryFacts, {
  value: out.json,
  value_json: out.optional(out.noted(out.string, "With raw: the JSON text as it was written")),
});
export type ReadValue<Value = Json> = Omit<out.Type<typeof ReadValue>, "value"> & { value: Value };

export const ListedKey = out.extend(EntryFacts, {
  value_type: out.literal("object", "array", "string", "integer", "number", "boolean", "null"),
  preview: out.noted(out.string, "The start of the value's JSON text"),
});
export type ListedKey = out.Type<typeof ListedKey>;

/** Adds the facts that only some entries have. */
export function withOptionalFacts<T extends Partial<EntryFacts>>(facts: T, entry: Entry | Change): T {
  if (entry.expiresAt !== null) facts.expires_at = formatTime(entry.expiresAt);
  if (entry.type !== null) {
    const { schema, version } = typingOf(entry.type);
    facts.schema = schema as string;
    facts.version = version as number;
  }
  return facts;
}

export function presentEntry(entry: Entry, raw: boolean | undefined): ReadValue {
  const { key, agent, revision, time } = entry;
  const read: ReadValue = {
    key,
    value: parseJson(entry.value),
    agent_id: agent,
    revision,
    timestamp: formatTime(time),
  };
  if (raw) read.value_json = entry.value;
  return withOptionalFacts(read, entry);
}

export function missingKey({ engine: { store } }: Call, key: string): MemorySyncError {
  const why = store.exists
    ? ""
    : ` There is no ${store.location.backend} store at ${describeLocation(store.location)}.`;
  return new MemorySyncError("not_found", `No value found for key ${JSON.stringify(key.slice(0, 200))}.${why}`);
}

/** The key's live entry or, with `revision`, the value that it had then. */
export async function readEntry(call: Call, key: string, revision: number | undefined): Promise<Entry> {
  checkReadableKey(key);
  const { store, readCounts } = call.engine;
  const { entries, now } = await store.get([key]);
  // A read that finds nothing counts too, as it did in memory_sync.py.
  if (call.caller.agent !== undefined && store.exists) readCounts.add(call.caller.agent, now);
  let entry = entries[0];
  if (revision !== undefined && entry?.revision !== revision) entry = await entryAt(call, key, revision);
  if (!entry) throw missingKey(call, key);
  return entry;
}

async function entryAt(call: Call, key: string, revision: number): Promise<Entry> {
  const { changes } = await call.engine.store.read((backend) =>
    backend.history(key, { before: revision + 1, limit: 1 }),
  );
  const [change] = changes;
  if (change?.revision === revision && change.value !== null) return { ...change, value: change.value };
  const message = `The log holds no value of ${JSON.stringify(key)} at revision ${revision}. Its history lists those that it holds.`;
  throw new MemorySyncError("not_found", message);
}

/** The user keys that start with `prefix`. */
export function userRange(prefix = ""): { start: string; end: string | undefined } {
  checkReadableKey(prefix);
  return prefix === "" ? { start: FIRST_USER_KEY, end: undefined } : prefixRange(prefix);
}

export interface KeyQuery {
  by?: string | undefined;
  prefix?: string | undefined;
  type?: string | undefined;
  limit?: number | undefined;
  cursor?: string | undefined;
}

export async function listKeys(call: Call, query: KeyQuery) {
  const { by, prefix, type, limit = 1000, cursor } = query;
  const range = userRange(prefix);
  for (const text of [cursor, by]) if (text !== undefined) checkReadableKey(text);
  if (cursor !== undefined && compareKeys(cursor, range.start) >= 0) range.start = keyAfter(cursor);
  // One more than asked for, so that the last page has no cursor.
  const scan = { ...range, limit: limit + 1, agent: by, preview: 120 };
  const labels = type === undefined ? [undefined] : await labelsOf(call, type);
  const pages = await Promise.all(labels.map((label) => call.engine.store.scan({ ...scan, type: label })));
  const entries = pages.flatMap((page) => page.entries);
  if (pages.length > 1) entries.sort((a, b) => compareKeys(a.key, b.key));
  const keys = entries.slice(0, limit).map(listedKey);
  const more = entries.length > limit || pages.some((page) => page.more);
  return { keys, cursor: more ? (keys.at(-1)?.key ?? null) : null };
}

/** The labels of a record type's entries, one for each major. */
export async function labelsOf(call: Call, name: string): Promise<string[]> {
  const { type } = await call.engine.registry.load(name);
  if (!type) throw await unknownSchema(call, name);
  return [...new Set(type.versions.map(({ major }) => labelOf(name, major)))];
}

const typesByFirstCharacter: Partial<Record<string, ListedKey["value_type"]>> = {
  "{": "object",
  "[": "array",
  '"': "string",
  t: "boolean",
  f: "boolean",
  n: "null",
};

function listedKey(entry: Entry): ListedKey {
  const { key, agent, revision, time, value } = entry;
  const value_type = typesByFirstCharacter[value.charAt(0)] ?? (/[.e]/i.test(value) ? "number" : "integer");
  const listed: ListedKey = { key, agent_id: agent, revision, timestamp: formatTime(time), value_type, preview: value };
  return withOptionalFacts(listed, entry);
}
