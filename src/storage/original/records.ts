import { limits } from "../../limits.js";
import { parseTime } from "../../time/iso.js";
import type { Change, Entry, LocalLocation, Tally } from "../backend.js";

// The fields are `unknown` because memory_sync.py checked none of them, and its stores must always open.

export interface OriginalKey {
  key: string;
  /** Strict JSON text: see `compactJson`. */
  value: string;
  agent_id?: unknown;
  timestamp?: unknown;
  ttl?: unknown;
}

export interface OriginalAgent {
  agent_id: string;
  first_seen?: unknown;
  last_active?: unknown;
  write_count?: unknown;
  read_count?: unknown;
}

export interface OriginalEvent {
  type?: unknown;
  agent_id?: unknown;
  key?: unknown;
  timestamp?: unknown;
  value_hash?: unknown;
}

/** The original's times have no zone, so they are read in this process's. */
export const instantOf = (time: unknown): number | undefined =>
  typeof time === "string" ? parseTime(time) : undefined;

/** Keys and names are stored as text with no NUL, and only reserved keys may start with U+0001. */
export function storableName(name: string): string {
  const text = name.toWellFormed().replaceAll("\0", "␀");
  return text.charCodeAt(0) === 1 ? `␁${text.slice(1)}` : text;
}

/** The empty key sorts below the reserved ranges, where no listing would find it. */
export const storableKey = (key: string): string => storableName(key) || "␀";

export const agentOf = (agent: unknown): string => storableName(String(agent ?? ""));

/** A `ttl` that is no number, such as "1h", never ran out in the original either. */
export function expiryOf(ttl: unknown, time: number, backend: LocalLocation["backend"]): number | null {
  const seconds = typeof ttl === "bigint" ? Number(ttl) : ttl;
  if (typeof seconds !== "number" || Number.isNaN(seconds) || (seconds === 0 && backend === "file")) return null;
  return time + Math.max(0, Math.min(seconds, limits.durationSeconds)) * 1000;
}

export function entryOf(row: OriginalKey, backend: LocalLocation["backend"], fallbackTime: number): Entry {
  const time = instantOf(row.timestamp) ?? fallbackTime;
  const expiresAt = expiryOf(row.ttl, time, backend);
  const agent = agentOf(row.agent_id);
  return { key: storableKey(row.key), value: row.value, revision: 0, agent, time, expiresAt, type: null };
}

const countOf = (count: unknown) => (Number.isSafeInteger(Number(count)) ? Math.max(0, Number(count)) : 0);

export function tallyOf(row: OriginalAgent, fallbackTime: number): Tally {
  const firstSeen = instantOf(row.first_seen) ?? fallbackTime;
  return {
    agent: agentOf(row.agent_id),
    writes: countOf(row.write_count),
    reads: countOf(row.read_count),
    firstSeen,
    lastActive: instantOf(row.last_active) ?? firstSeen,
  };
}

/** Undefined for an event that is about no key. */
export function changeOf(event: OriginalEvent, fallbackTime: number): Change | undefined {
  const { type: op, key, value_hash: hash } = event;
  if (typeof key !== "string" || !(op === "write" || op === "read" || op === "delete" || op === "expire")) return;
  return {
    revision: 0,
    op,
    key: storableKey(key),
    value: null,
    agent: agentOf(event.agent_id),
    time: instantOf(event.timestamp) ?? fallbackTime,
    expiresAt: null,
    type: null,
    ...(typeof hash === "string" && { hash }),
  };
}
