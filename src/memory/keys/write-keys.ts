import { hasCode, invalid, MemorySyncError } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { checkValue, checkValueSize, encodeValue } from "../../json/stringify.js";
import { copyJson } from "../../json/value.js";
import { limits } from "../../limits.js";
import type { CheckedRecord } from "../../schemas/check-record.js";
import * as out from "../../schemas/output.js";
import type { Entry } from "../../storage/backend.js";
import type { Call } from "../calls/call.js";
import type { Transaction } from "../calls/transaction.js";
import { checkTyped, labelOf, type Typing } from "../record-types/typed-value.js";
import { checkNewKey } from "./names.js";

export interface KeyWrite extends Typing {
  key: string;
  value?: unknown;
  value_json?: string | undefined;
  ttl?: number | undefined;
  keep_ttl?: boolean | undefined;
  if_revision?: number | undefined;
}

/** A write whose key and value have been checked, and whose value can no longer be changed by its caller. */
export interface EncodedWrite {
  input: KeyWrite;
  text: string;
  value: unknown;
}

/** Whether the layer above acted on a record. */
export type Effect = { applied: true } | { applied: false; reason: string };

/** Acts on records in the commit that stores them. Gives undefined for a record that asks for no action. */
export type RecordEffects = (call: Call, tx: Transaction, records: CheckedRecord[]) => Promise<(Effect | undefined)[]>;

export const WriteOutcome = out.object({
  key: out.string,
  warnings: out.strings,
  schema: out.optional(out.noted(out.string, "The record type that the value was validated as")),
  applied: out.optional(out.noted(out.boolean, "On a record that the fleet acts on: whether it could")),
  reason: out.optional(out.noted(out.string, "Why it could not")),
});
export type WriteOutcome = out.Type<typeof WriteOutcome>;

export function encodeWrite(input: KeyWrite): EncodedWrite {
  checkNewKey(input.key);
  if ((input.value === undefined) === (input.value_json === undefined)) {
    const message =
      input.value === undefined ? "value is missing (null is a value)." : "Give value or value_json, not both.";
    throw invalid("The write needs one value", [{ path: "value", message }]);
  }
  if (input.ttl !== undefined && input.keep_ttl) throw new MemorySyncError("usage", "Give ttl or keep_ttl, not both.");
  if (input.value_json === undefined) {
    const text = encodeValue(input.value);
    // A record is used again after awaits, by when its caller may have changed the object.
    const mayBeRecord = input.schema !== undefined || typeof (input.value as { type?: unknown })?.type === "string";
    return { input, text, value: mayBeRecord ? copyJson(input.value) : undefined };
  }
  const value = parseUserJson(checkValueSize(input.value_json), "The value");
  checkValue(value);
  // Half a surrogate pair would not survive as UTF-8; encoding the value again escapes it.
  return { input, text: input.value_json.isWellFormed() ? input.value_json.trim() : encodeValue(value), value };
}

/** The writes of a transaction of `count` steps. It stops at the limit, before the rest have taken any memory. */
export function encodeWrites(writes: readonly KeyWrite[], count: number): EncodedWrite[] {
  let bytes = 0;
  checkTransactionSize(count, bytes);
  return writes.map((write) => {
    const encoded = encodeWrite(write);
    bytes += Buffer.byteLength(encoded.text);
    checkTransactionSize(count, bytes);
    return encoded;
  });
}

function checkTransactionSize(count: number, bytes: number): void {
  if (count <= limits.transactionWrites && bytes <= limits.transactionBytes) return;
  const message = `A transaction takes at most ${limits.transactionWrites} writes and 64 MiB. Split it up.`;
  throw new MemorySyncError("too_large", message);
}

export function checkRevision(key: string, entry: Entry | undefined, expected: number | undefined): void {
  const current = entry?.revision ?? 0;
  if (expected === undefined || expected === current) return;
  const found = current === 0 ? "does not exist" : `is at revision ${current}`;
  const wanted = expected === 0 ? "to be absent" : `at revision ${expected}`;
  const message = `${JSON.stringify(key)} ${found}, and was expected ${wanted}. Read it again, then retry.`;
  throw new MemorySyncError("conflict", message, { current_revision: current });
}

/** Validates the writes, lets `effects` act on the records among them, and adds them to the transaction, last. */
export async function stageWrites(
  call: Call,
  tx: Transaction,
  writes: readonly EncodedWrite[],
  effects: RecordEffects,
): Promise<WriteOutcome[]> {
  const records: (CheckedRecord | undefined)[] = [];
  for (const { input, value } of writes) {
    try {
      records.push(value === undefined ? undefined : await checkTyped(call, tx, value, input));
    } catch (error) {
      throw writes.length > 1 ? placed(error, `writes[${records.length}].value`) : error;
    }
    if (input.version !== undefined && !records.at(-1)) {
      throw new MemorySyncError("usage", "version says which major of a schema a record follows. Name the schema too.");
    }
  }

  const conditional = writes.filter(({ input }) => input.if_revision !== undefined || input.keep_ttl);
  const entries = conditional.length > 0 ? await tx.get(conditional.map(({ input }) => input.key)) : [];
  const expiries = new Map<string, number | undefined>();
  for (const [at, { input }] of conditional.entries()) {
    checkRevision(input.key, entries[at], input.if_revision);
    if (input.keep_ttl) expiries.set(input.key, entries[at]?.expiresAt ?? undefined);
  }

  const typed = records.filter((record) => record !== undefined);
  const acted = typed.length > 0 ? await effects(call, tx, typed) : [];
  let nextEffect = 0;
  return writes.map(({ input: { key, ttl }, text }, at) => {
    const record = records[at];
    const type = record && labelOf(record.name, record.major);
    tx.write({ key, value: text, type, ttl: ttl && Math.ceil(ttl * 1000), expiresAt: expiries.get(key) });
    if (!record) return { key, warnings: [] };
    return { key, warnings: record.warnings, schema: record.name, ...acted[nextEffect++] };
  });
}

/** Says which of several values an `invalid` error is about. */
export function placed(error: unknown, place: string): unknown {
  if (!hasCode(error, "invalid")) return error;
  const issues = error.issues.map((issue) => ({ ...issue, path: issue.path ? `${place}.${issue.path}` : place }));
  return new MemorySyncError("invalid", `In ${place}: ${error.message}`, { issues });
}
