// Reads of the index across all addressees.
import { compareKeys, keyAfter, keyPart, RESERVED } from "../../../storage/key-space.js";
import type { Store } from "../../../storage/store.js";
import { earliestFirst, priorityDigits } from "../../sort-keys.js";
import { addresseesIn, type IndexRow, indexKeys, indexRow, type Lane, lanesOf } from "./task-index.js";

/** What follows the addressee in a key, which orders rows across addressees. */
export const placeOf = (row: IndexRow): string => row.position + RESERVED + keyPart(row.id);

/** The first rows of a lane after a place, merged across its addressees. */
export async function laneRows(
  store: Store,
  lane: Lane,
  { limit, after = "", assignees }: { limit: number; after?: string; assignees?: string[] | undefined },
): Promise<IndexRow[]> {
  // A review is indexed under its reviewer, so there the assignee is no part of the key.
  const isKeyed = assignees !== undefined && !lanesOf("in_review").includes(lane);
  const lists = (isKeyed ? assignees.map((name) => keyPart(name)) : await addresseesIn(store, lane)).map(
    async (addressee) => {
      const { start, end } = indexKeys.range(lane, addressee);
      const rows: IndexRow[] = [];
      for await (const page of store.pages({ start: after ? keyAfter(start + after) : start, end }, limit)) {
        for (const entry of page) rows.push(indexRow(entry));
        if (rows.length >= limit) break;
      }
      return rows;
    },
  );
  const rows = (await Promise.all(lists)).flat();
  if (lists.length > 1) rows.sort((a, b) => compareKeys(a.position, b.position) || compareKeys(placeOf(a), placeOf(b)));
  return rows.slice(0, limit);
}

/** Rows of these lanes whose position starts with one of `prefixes` and then has a time before `before`. */
async function rowsBefore(store: Store, lanes: Lane[], prefixes: string[], before: number, limit: number) {
  const scans = lanes.map(async (lane) => {
    const starts = (await addresseesIn(store, lane)).flatMap((addressee) =>
      prefixes.map((prefix) => indexKeys.range(lane, addressee).start + prefix),
    );
    return Promise.all(starts.map((start) => store.scan({ start, end: start + earliestFirst(before), limit })));
  });
  return (await Promise.all(scans)).flat().flatMap(({ entries }) => entries.map(indexRow));
}

export const lapsedRows = (store: Store, now: number, limit: number): Promise<IndexRow[]> =>
  rowsBefore(store, ["in_progress", "reviewing"], [""], now + 1, limit);

/** Within a priority these lanes are in order of deadline, so their overdue tasks are at the front. */
export const overdueRows = (store: Store, now: number, limit: number): Promise<IndexRow[]> =>
  rowsBefore(store, ["ready", "review", "review_later", "waiting"], Object.values(priorityDigits), now, limit);
