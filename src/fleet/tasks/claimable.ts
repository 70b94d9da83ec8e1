import type { Engine } from "../../memory/calls/engine.js";
import { keyPart } from "../../storage/key-space.js";
import { earliestFirst } from "../sort-keys.js";
import { type IndexRow, indexKeys, indexRow, type Lane } from "./task-index.js";

/** Lapsed tasks are indexed by lease end, so this many are ranked against the ready ones at a time. */
const LAPSED_AT_ONCE = 100;
const LEASE_DIGITS = 10;

const rankOf = (row: IndexRow) => (row.holder === undefined ? row.position : row.position.slice(LEASE_DIGITS));

/** The first `count` tasks that an agent could claim now, in order: ready work, reviews, and lapsed leases. */
export async function claimable({ store, roster }: Engine, agent: string, count: number): Promise<IndexRow[]> {
  async function open(lane: Lane, name: string, range = indexKeys.range(lane, keyPart(name)), wanted = count) {
    for (let limit = wanted; ; limit *= 4) {
      const { entries, more } = await store.scan({ ...range, limit });
      const rows = entries.map(indexRow).filter((row) => row.barred !== agent);
      if (rows.length >= wanted || !more || entries.length < limit) return rows;
    }
  }

  async function lapsed(lane: Lane, name: string) {
    const { start, end } = indexKeys.range(lane, keyPart(name));
    const { entries, now } = await store.scan({ start, end, limit: 1 });
    const firstUnexpired = start + earliestFirst(now + 1);
    if (!entries[0] || entries[0].key >= firstUnexpired) return [];
    return open(lane, name, { start, end: firstUnexpired }, Math.max(count, LAPSED_AT_ONCE));
  }

  const lanesFor = (name: string) => [
    open("ready", name),
    open("review", name),
    lapsed("in_progress", name),
    lapsed("reviewing", name),
  ];
  // Its own lanes need not wait for its roles to be read.
  const roles = roster.namesOf(agent).then((names) => Promise.all(names.slice(1).flatMap(lanesFor)));
  const [own, byRole] = await Promise.all([Promise.all(lanesFor(agent)), roles]);
  const lists = [...own, ...byRole].filter((rows) => rows.length > 0);
  const rows = lists.flat();
  if (lists.length > 1 || rows[0]?.holder !== undefined) rows.sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1));
  return rows.slice(0, count);
}
