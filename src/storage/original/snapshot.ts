import type { Change, Entry, LocalLocation, SnapshotItem } from "../backend.js";
import { compareKeys } from "../key-space.js";
import { knownCounter } from "../known-counter.js";
import {
  changeOf,
  entryOf,
  instantOf,
  type OriginalAgent,
  type OriginalEvent,
  type OriginalKey,
  tallyOf,
} from "./records.js";

/** What a store of memory_sync.py holds, under the original's own field names. Events come oldest first. */
export interface OriginalStore {
  backend: LocalLocation["backend"];
  /** Its SQLite stores have none; the first agent's arrival stands in. */
  created?: unknown;
  agents: readonly OriginalAgent[];
  keys: readonly OriginalKey[];
  events: readonly OriginalEvent[];
}

/** The original reads the clock once for an entry and again for its event. */
const SAME_WRITE_MS = 1000;

/**
 * The store as snapshot items, in a snapshot's order. Revisions depend only on the store, so every process
 * agrees on them before and after an upgrade: keys whose event is gone come first, then the events in order.
 */
export function originalItems(store: OriginalStore): SnapshotItem[] {
  const created = instantOf(store.created) ?? firstArrival(store.agents);
  const entries = withDistinctKeys(store.keys, store.backend, created).sort((a, b) => compareKeys(a.key, b.key));
  const changes = store.events.flatMap((event) => changeOf(event, created) ?? []);
  const lastChanges = new Map(changes.filter(({ op }) => op !== "read").map((change) => [change.key, change]));

  const logged: [Entry, Change][] = [];
  let floor = 0;
  for (const entry of entries) {
    const change = lastChanges.get(entry.key);
    if (change && wrote(change, entry)) logged.push([entry, change]);
    else entry.revision = ++floor;
  }
  let revision = floor;
  for (const change of changes) change.revision = ++revision;
  for (const [entry, change] of logged) {
    entry.revision = change.revision;
    Object.assign(change, { value: entry.value, time: entry.time, expiresAt: entry.expiresAt });
  }

  const tallies = store.agents.map((agent) => tallyOf(agent, created)).filter(({ agent }) => agent !== "");
  tallies.sort((a, b) => compareKeys(a.agent, b.agent));
  const readers = tallies.filter(({ writes }) => writes === 0);
  return [
    { kind: "header", revision, floor, created },
    ...tallies.map((tally) => ({ kind: "tally" as const, ...tally })),
    ...readers.map(({ agent }) => ({ kind: "counter" as const, name: knownCounter(agent), value: 1 })),
    ...entries.map((entry) => ({ kind: "entry" as const, quiet: false, ...entry })),
    ...changes.map((change) => ({ kind: "change" as const, ...change })),
  ];
}

export const wrote = (change: Change, entry: Entry) =>
  change.op === "write" && change.agent === entry.agent && Math.abs(change.time - entry.time) < SAME_WRITE_MS;

function firstArrival(agents: readonly OriginalAgent[]): number {
  const arrivals = agents.flatMap((agent) => instantOf(agent.first_seen) ?? []);
  return arrivals.length === 0 ? 0 : arrivals.reduce((a, b) => Math.min(a, b));
}

/** A key that had to be respelled must not take another's place. */
function withDistinctKeys(rows: readonly OriginalKey[], backend: LocalLocation["backend"], time: number): Entry[] {
  const taken = new Set(rows.map(({ key }) => key));
  return rows.map((row) => {
    const entry = entryOf(row, backend, time);
    if (entry.key === row.key) return entry;
    while (taken.has(entry.key)) entry.key += "~";
    taken.add(entry.key);
    return entry;
  });
}
