// Finds what an agent can claim. The index only narrows the search; `obstacleTo` has the last word.
import type { Engine } from "../../../memory/calls/engine.js";
import { keyPart } from "../../../storage/key-space.js";
import { readStop } from "../../controls/stops.js";
import { earliestFirst, timeOfEarliestFirst } from "../../sort-keys.js";
import { mapTasks } from "../entries/task-entries.js";
import { type IndexRow, indexKeys, indexRow, type Lane } from "../entries/task-index.js";
import { whyNotTheirs, whyUnavailable } from "../rules/availability.js";

const LEASE_DIGITS = 10;
/** Lapsed tasks are in order of lease end, so this many are ranked against the ready ones at a time. */
const LAPSED_AT_ONCE = 100;

export const rankOf = (row: IndexRow): string =>
  row.holder === undefined ? row.position : row.position.slice(LEASE_DIGITS);

export interface Candidates {
  /** In the order of claiming. */
  rows: IndexRow[];
  /** Lapsed tasks that nobody can take over, such as those with no attempts left. */
  spent: string[];
  /** Milliseconds until the next of these agents' leases runs out. */
  nextLapseIn: number;
}

/** Their rows are in the order of claiming. */
export const openLanes: Lane[] = ["ready", "review"];

/**
 * The first `count` tasks that an agent could claim if it is not paused: those in `lanes`, which are ready work and
 * reviews, and lapsed leases.
 */
export async function candidatesFor(
  engine: Engine,
  agent: string,
  count: number,
  lanes = openLanes,
): Promise<Candidates> {
  const { store, roster } = engine;
  const found: Candidates = { rows: [], spent: [], nextLapseIn: Infinity };

  async function open(lane: Lane, name: string): Promise<IndexRow[]> {
    for (let limit = count; ; limit *= 4) {
      const { entries, more } = await store.scan({ ...indexKeys.range(lane, keyPart(name)), limit });
      const rows = entries.map(indexRow).filter(({ barred }) => !barred.includes(agent));
      if (rows.length >= count || !more || entries.length < limit) return rows;
    }
  }

  async function lapsed(lane: Lane, name: string): Promise<IndexRow[]> {
    const { start, end } = indexKeys.range(lane, keyPart(name));
    const { entries, now } = await store.scan({ start, end, limit: 1 });
    const firstEnd = entries[0] ? timeOfEarliestFirst(entries[0].key.slice(start.length)) : Infinity;
    if (firstEnd > now) {
      found.nextLapseIn = Math.min(found.nextLapseIn, firstEnd - now);
      return [];
    }
    const rows: IndexRow[] = [];
    for await (const page of store.pages({ start, end: start + earliestFirst(now + 1) }, LAPSED_AT_ONCE)) {
      const all = page.map(indexRow);
      const isOpen = await mapTasks(
        store,
        all.map(({ id }) => id),
        (task, now, id) => {
          const unavailable = task && whyUnavailable(task, now);
          if (unavailable && unavailable.reason !== "held") found.spent.push(id);
          return task !== undefined && !unavailable && !whyNotTheirs(task, { agent, names: [name], now });
        },
      );
      rows.push(...all.filter((_, at) => isOpen[at]));
      if (rows.length >= count) break;
    }
    return rows;
  }

  const lanesFor = (name: string) => [
    ...lanes.map((lane) => open(lane, name)),
    lapsed("in_progress", name),
    lapsed("reviewing", name),
  ];
  // The scans need not wait for its roles to be read, unless those turn out to have changed.
  const names = roster.likelyNamesOf(agent);
  const [confirmed, ...lists] = await Promise.all([roster.namesOf(agent), ...names.flatMap(lanesFor)]);
  if (confirmed.join("\0") !== names.join("\0")) return candidatesFor(engine, agent, count, lanes);
  found.rows = lists
    .flat()
    .sort((a, b) => (rankOf(a) < rankOf(b) ? -1 : 1))
    .slice(0, count);
  return found;
}

/** What claims would take now, in order. The caller has run `releaseDue`. */
export async function claimable(engine: Engine, agent: string, count: number): Promise<IndexRow[]> {
  const { rows } = await candidatesFor(engine, agent, count);
  return rows.length > 0 && (await readStop(engine, agent)) ? [] : rows;
}
