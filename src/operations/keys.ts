import { MemorySyncError } from "../errors.js";
import { parseJson } from "../json/parse.js";
import { checkValue } from "../json/stringify.js";
import type { Json } from "../json/value.js";
import type { Call } from "../memory/calls/call.js";
import { transact } from "../memory/calls/transact.js";
import type { Transaction } from "../memory/calls/transaction.js";
import { mergePatch } from "../memory/keys/merge-patch.js";
import { checkReadableKey } from "../memory/keys/names.js";
import { ListedKey, listKeys, missingKey, presentEntry, ReadValue, readEntry } from "../memory/keys/read-keys.js";
import {
  checkRevision,
  encodeWrite,
  encodeWrites,
  type RecordEffects,
  stageWrites,
  WriteOutcome,
} from "../memory/keys/write-keys.js";
import { typingOf } from "../memory/record-types/typed-value.js";
import * as out from "../schemas/output.js";
import type { Entry } from "../storage/backend.js";
import { cursor, flag, integer, limit, name, operation, positiveDuration, text } from "./operation.js";

let effects: RecordEffects | undefined;

/** Most values are no record, and a command that has none need not load the fleet. */
const applyRecords: RecordEffects = async (call, tx, records) => {
  effects ??= (await import("../fleet/apply-records.js")).applyRecords;
  return effects(call, tx, records);
};

const key = text("The key");
const if_revision = integer("Only if the key is at this revision; 0 means absent", 0);

const writeInput = {
  type: "object",
  required: ["key"],
  properties: {
    key,
    value: { description: "Any JSON value" },
    value_json: text("In place of value: JSON text, kept exactly as written"),
    schema: name("The record type to validate it as"),
    version: integer("The major of that type that a bare record follows", 1),
    ttl: positiveDuration("Seconds until it expires"),
    keep_ttl: flag("Keep the expiry that the key has"),
    if_revision,
  },
} as const;

const Written = out.extend(WriteOutcome, { revision: out.integer }, "Written");

/** Rewrites a value from its current one, keeping its record type and its expiry. */
async function rewrite(call: Call, key: string, next: (entry: Entry | undefined) => unknown) {
  checkReadableKey(key);
  const body = async (tx: Transaction) => {
    const [entry] = await tx.get([key]);
    const value = next(entry);
    const write = encodeWrite({ key, value, keep_ttl: true, ...typingOf(entry?.type ?? null) });
    const [outcome] = await stageWrites(call, tx, [write], applyRecords);
    return { ...(outcome as WriteOutcome), value: value as Json };
  };
  const { result, revision } = await transact(call, body, undefined, {
    keep: ({ value: _, ...outcome }) => outcome,
    async restore(outcome: WriteOutcome, revision) {
      // The write has landed, so a log that has moved past it must not make the retry fail.
      const entry = await readEntry(call, key, revision).catch(
        async () => (await call.engine.store.get([key])).entries[0],
      );
      return { ...outcome, value: entry ? parseJson(entry.value) : null };
    },
  });
  return { ...result, revision };
}

function add(key: string, current: Json, by: number | bigint): number | bigint {
  if (typeof current !== "number" && typeof current !== "bigint") {
    throw new MemorySyncError("invalid", `${JSON.stringify(key)} does not hold a number. Use patch or write.`);
  }
  const isWhole = (value: number | bigint) => typeof value === "bigint" || Number.isSafeInteger(value);
  if (isWhole(current) && isWhole(by)) {
    const sum = BigInt(current) + BigInt(by);
    return Number.isSafeInteger(Number(sum)) ? Number(sum) : sum;
  }
  if (typeof current === "number" && typeof by === "number") return current + by;
  throw new MemorySyncError("invalid", "An integer past 2^53 would lose digits in this sum. Add a whole number.");
}

export const keyOperations = {
  write: operation({
    summary: "Store a value under a key. A typed record is validated, and the fleet acts on it.",
    access: "agent",
    positional: ["key", "value"],
    input: writeInput,
    output: Written,
    async run(call, input) {
      const writes = [encodeWrite(input)];
      const { result, revision } = await transact(call, (tx) => stageWrites(call, tx, writes, applyRecords));
      const outcome = result[0] as WriteOutcome & { revision: number };
      outcome.revision = revision;
      return outcome;
    },
  }),

  read: operation({
    summary: "Read a key's value, with who wrote it and when.",
    access: "read",
    positional: ["key"],
    input: {
      type: "object",
      required: ["key"],
      properties: {
        key,
        revision: integer("An earlier revision, from its history", 1),
        version: integer("Upgrade the record to this major of its type", 1),
        raw: flag("Also give value_json, the text as it was written"),
      },
    },
    output: ReadValue,
    async run(call, { key, revision, version, raw }) {
      const entry = await readEntry(call, key, revision);
      if (version === undefined) return presentEntry(entry, raw);
      const { upgradedEntry } = await import("../memory/record-types/stored-record.js");
      return presentEntry(await upgradedEntry(call, entry, version), raw);
    },
  }),

  delete: operation({
    summary: "Delete a key.",
    access: "agent",
    positional: ["key"],
    input: { type: "object", required: ["key"], properties: { key, if_revision } },
    output: out.object({ key: out.string, revision: out.integer }),
    async run(call, { key, if_revision }) {
      checkReadableKey(key);
      const { revision } = await transact(call, async (tx) => {
        const [entry] = await tx.get([key]);
        checkRevision(key, entry, if_revision);
        if (!entry) throw missingKey(call, key);
        tx.write({ key, value: null });
      });
      return { key, revision };
    },
  }),

  patch: operation({
    summary: "Change some fields of a value, atomically (JSON Merge Patch: null removes a field).",
    access: "agent",
    positional: ["key", "patch"],
    input: {
      type: "object",
      required: ["key", "patch"],
      properties: { key, patch: { type: "object", description: "The fields to change" }, if_revision },
    },
    output: out.extend(Written, { value: out.json }),
    run(call, { key, patch, if_revision }) {
      checkValue(patch);
      return rewrite(call, key, (entry) => {
        checkRevision(key, entry, if_revision);
        if (!entry) throw missingKey(call, key);
        return mergePatch(parseJson(entry.value), patch);
      });
    },
  }),

  increment: operation({
    summary: "Add to a number, atomically. An absent key counts as 0.",
    access: "agent",
    positional: ["key", "by"],
    input: {
      type: "object",
      required: ["key"],
      properties: { key, by: { type: "number", description: "The amount (default 1)" } },
    },
    output: out.extend(Written, { value: out.typed<number | bigint>(out.number) }),
    async run(call, { key, by = 1 }) {
      const result = await rewrite(call, key, (entry) => add(key, entry ? parseJson(entry.value) : 0, by));
      return { ...result, value: result.value as number | bigint };
    },
  }),

  transact: operation({
    summary: "Check, write and delete several keys, all or nothing.",
    access: "agent",
    input: {
      type: "object",
      properties: {
        checks: {
          type: "array",
          description: "Keys and the revisions that they must be at; 0 means absent",
          items: {
            type: "object",
            required: ["key", "revision"],
            properties: { key, revision: if_revision },
            additionalProperties: false,
          },
        },
        writes: { type: "array", description: "As for write", items: { ...writeInput, additionalProperties: false } },
        deletes: { type: "array", description: "Keys to delete if they exist", items: key },
      },
    },
    output: out.object({ revision: out.integer, writes: out.array(Written) }),
    async run(call, { checks = [], writes = [], deletes = [] }) {
      const encoded = encodeWrites(writes, Math.max(checks.length, writes.length + deletes.length));
      const changed = new Set<string>();
      for (const key of [...writes.map((write) => write.key), ...deletes]) {
        if (changed.has(key))
          throw new MemorySyncError("invalid", `${JSON.stringify(key)} is changed twice. Keep one.`);
        changed.add(key);
      }
      const toRead = [...checks.map((check) => check.key), ...deletes];
      toRead.forEach(checkReadableKey);
      const { result, revision } = await transact(call, async (tx) => {
        const entries = toRead.length > 0 ? await tx.get(toRead) : [];
        for (const [at, check] of checks.entries()) checkRevision(check.key, entries[at], check.revision);
        for (const entry of entries.slice(checks.length)) if (entry) tx.write({ key: entry.key, value: null });
        return stageWrites(call, tx, encoded, applyRecords);
      });
      return {
        revision: revision || (await call.engine.store.head()).revision,
        // The writes are the commit's last changes, in order.
        writes: result.map((outcome, at) => ({ ...outcome, revision: revision - (result.length - 1 - at) })),
      };
    },
  }),

  keys: operation({
    summary: "List keys in order, with the start of each value.",
    access: "read",
    positional: ["prefix"],
    input: {
      type: "object",
      properties: {
        prefix: text("Only keys that start with this"),
        by: name("Only keys that this agent wrote last"),
        type: name("Only records of this type"),
        limit: limit(1000),
        cursor,
      },
    },
    output: out.page({ keys: out.array(ListedKey) }),
    run: listKeys,
  }),
};
