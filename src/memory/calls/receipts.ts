import { parseJson } from "../../json/parse.js";
import { stringifyJson } from "../../json/stringify.js";
import { limits } from "../../limits.js";
import type { Commit } from "../../storage/backend.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import { authorOf, type Call } from "./call.js";

// A request's id is an entry that its commit both requires to be absent and writes. That makes a retry after a
// lost reply apply once, on every backend, with no help from any of them.
const receipts = new KeySpace("receipt");

export const isReceiptKey = (key: string): boolean => receipts.has(key);

// Scoped to the agent, so that nobody can fetch another's result by guessing an id.
const keyOf = (call: Call) => receipts.key(keyPart(`${call.requestId} ${authorOf(call)}`));

export interface Committed<T> {
  result: T;
  /** That of the last logged write; 0 when nothing was written. */
  revision: number;
}

/** For a result that holds stored values: what a receipt keeps of a long one, and how a retry gets the rest back. */
export interface Abridge<T, Kept = never> {
  keep(result: T): unknown;
  restore(kept: Kept, revision: number): Promise<T>;
}

export function withReceipt<T>(call: Call, commit: Commit, result: T, abridge: Abridge<T> | undefined): Commit {
  if (call.requestId === undefined) return commit;
  const key = keyOf(call);
  let value = stringifyJson([result]);
  if (abridge && value.length > limits.receiptCharacters) value = stringifyJson([null, abridge.keep(result)]);
  return {
    ...commit,
    checks: [{ key, revision: 0 }, ...commit.checks],
    writes: [...commit.writes, { key, value, quiet: true, ttl: limits.receiptMs }],
  };
}

/** The result of an earlier call with this call's request id. */
export async function replay<T>(call: Call, abridge?: Abridge<T>): Promise<Committed<T> | undefined> {
  if (call.requestId === undefined) return undefined;
  const [entry] = (await call.engine.store.get([keyOf(call)])).entries;
  if (!entry) return undefined;
  const { revision } = entry;
  const [whole, kept] = parseJson<[T, never?]>(entry.value);
  return { result: abridge && kept !== undefined ? await abridge.restore(kept, revision) : whole, revision };
}
