import type { Head, KeyValueLog, Upkeep } from "./backend.js";

/** The part of the contract that creates nothing. */
export type Reader = Omit<KeyValueLog & Upkeep, "commit" | "subscribe" | "load" | "seal" | "unseal" | "close">;

/** Stands in for a store that does not exist yet, so that reading one never creates it. */
export function absentBackend(clockOffset: () => number = () => 0): Reader {
  const head = (): Head => ({ id: "", revision: 0, floor: 0, now: Date.now() + clockOffset() });
  const get: Reader["get"] = async (keys) => ({ entries: keys.map(() => undefined), now: head().now });
  return {
    get,
    getPage: get,
    scan: async () => ({ entries: [], more: false, now: head().now }),
    changes: async () => ({ changes: [], cursor: 0, more: false }),
    history: async () => ({ changes: [], more: false }),
    head: async () => head(),
    summary: async () => {
      const empty = { lastChange: null, keys: 0, changes: 0, bytes: 0, agents: [], counters: {} };
      return { ...head(), created: head().now, ...empty };
    },
    countReads: async () => {},
    async *snapshot() {
      yield [{ kind: "header", revision: 0, floor: 0, created: head().now }];
    },
    sweep: async () => 0,
    compact: async () => {},
    inspect: async () => [],
  };
}
