import { limits } from "../../limits.js";
import type { Snapshot, SnapshotItem } from "../backend.js";
import { fillPage } from "../fill-page.js";
import { localError } from "../local/local-errors.js";
import { completeEntry, type EntryRow, selectEntries } from "./read-entries.js";
import { readChanges } from "./read-log.js";
import type { Session } from "./session.js";
import { agentTotals, countersOf, listedAgents } from "./summary.js";

const PAGE_ROWS = limits.snapshotRows;
const PAGE_BYTES = 4 * 1024 * 1024;
const ENTRIES_AFTER = `${selectEntries()} WHERE e.key > ? ORDER BY e.key LIMIT ${PAGE_ROWS}`;

/** Everything that a session's open transaction sees. It can be read more than once. */
export function snapshotOf(session: Session): Snapshot {
  return {
    async *[Symbol.asyncIterator]() {
      try {
        for (const page of pagesOf(session)) {
          if (page.length > 0) yield page;
          await new Promise(setImmediate);
        }
      } catch (error) {
        throw localError(error, session.file);
      }
    },
  };
}

function* pagesOf(session: Session): Generator<SnapshotItem[]> {
  const { revision, floor, created } = session.state;
  yield [
    { kind: "header", revision, floor, created },
    ...listedAgents(agentTotals(session)).map(({ keys: _, ...tally }) => ({ kind: "tally" as const, ...tally })),
    ...countersOf(session).map(([name, value]) => ({ kind: "counter" as const, name, value })),
  ];

  // Items name each field, which is much quicker than spreading.
  const itemOf = (row: EntryRow) => {
    const { key, value, revision, agent, time, expiresAt, type } = completeEntry(session, row);
    // Only a quiet entry has no log row to take a time from.
    return { kind: "entry" as const, quiet: row[2] === null, key, value, revision, agent, time, expiresAt, type };
  };
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: EntryRow[] = session.db.sql(ENTRIES_AFTER).all(after);
    const page = fillPage(rows, itemOf, PAGE_BYTES);
    after = page.at(-1)?.key;
    yield page;
  }

  for (let after = floor; after < revision; ) {
    const { changes, cursor } = readChanges(session, { after, limit: PAGE_ROWS }, PAGE_BYTES);
    after = cursor;
    yield changes.map((change) => Object.assign(change, { kind: "change" as const }));
  }
}
