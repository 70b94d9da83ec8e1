import { limits } from "../../limits.js";
import type { Change } from "../backend.js";

type Maybe<Value> = Value | null;

export type ChangeRow = [
  revision: number,
  op: Change["op"],
  key: string,
  value: Maybe<string>,
  agent: string,
  time: number,
  expiresAt: Maybe<number>,
  type: Maybe<string>,
  hash: Maybe<string>,
];

/** The answer of `read_changes` or `read_history`. */
export function changesOf(rows: [...ChangeRow, ...unknown[]][]): { head: number; changes: Change[] } {
  const changes = rows.slice(1).map(([revision, op, key, value, agent, time, expiresAt, type, hash]) => {
    const change: Change = { revision, op, key, value, agent, time, expiresAt, type };
    if (hash !== null) change.hash = hash;
    return change;
  });
  return { head: rows[0]?.[0] as number, changes };
}

/** Whether the server ended this page at one of its limits, and not at the end of the range. */
export function isFull(page: readonly { value: Maybe<string> }[], limit: number): boolean {
  if (page.length >= limit) return true;
  let bytes = 0;
  for (const { value } of page) if (value) bytes += Buffer.byteLength(value);
  return bytes > limits.pageBytes;
}

/** A limit as the server's `integer`. */
export const rowLimit = (limit: number): number => Math.min(limit, 2 ** 31 - 1);
