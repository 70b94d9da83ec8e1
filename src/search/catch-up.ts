import { hasCode } from "../errors.js";
import type { Change, Entry, Head } from "../storage/backend.js";
import { compareKeys, keyAfter } from "../storage/key-space.js";
import type { Store } from "../storage/store.js";
import type { Corpus } from "./document.js";
import type { IndexTables } from "./index-tables.js";

/** One step takes some tens of milliseconds at most, unless a single value is huge. */
const STEP = { rows: 500, characters: 512 * 1024 };

/** How far an index has got. */
export interface Position {
  /** The store's id. */
  id: string;
  /** The log is read on from here. */
  after: number;
  /** The first change after that, already indexed. If the log now holds another there, a backup was restored. */
  witness: string | null;
  /** No change up to this revision is missing. */
  through: number;
  /** How many rows to ask for next: fewer where values are large. */
  rows: number;
  /** While the index is being compared with the whole store: the next key, and the revision at the start. */
  scan?: { range: number; start: string; revision: number };
}

/** What one step found to do. The caller applies it under the cache's lock. */
export interface Step {
  position: Position;
  /** What to index, or with undefined to drop. */
  entries?: ReadonlyMap<string, Entry | undefined>;
  rows: number;
  /** It holds a value that takes far longer to index than a step should. */
  isHuge?: boolean;
}

const holdsHuge = (rows: { value: string | null }[]) => (rows.at(-1)?.value?.length ?? 0) > STEP.characters;

const witnessOf = ({ revision, time, key, op }: Change) => JSON.stringify([revision, time, op, key]);

export const isOf = (position: Position | undefined, head: Head): position is Position =>
  position?.id === head.id && Math.max(position.through, position.scan?.revision ?? 0) <= head.revision;

/** The next piece of work, or undefined if there is none. `head` was read after `position`. */
export async function nextStep(
  store: Store,
  corpus: Corpus,
  tables: IndexTables<Position>,
  position: Position | undefined,
  head: Head,
): Promise<Step | undefined> {
  if (!isOf(position, head)) return startScan(store, corpus, head);
  if (position.scan) return continueScan(store, corpus, tables, position, position.scan);
  const page = await readLog(store, position.after, position.rows);
  if (!page) return startScan(store, corpus, head);
  const [first] = page.changes;
  if (position.witness !== null && (!first || witnessOf(first) !== position.witness)) {
    return startScan(store, corpus, head);
  }
  let news = page.changes.slice(position.witness === null ? 0 : 1);
  // A huge witness can fill a page on its own.
  const rest = news.length === 0 && page.more ? await readLog(store, page.cursor, position.rows) : page;
  if (!rest) return startScan(store, corpus, head);
  if (rest !== page) news = rest.changes;
  const changes = withinStep(news);
  const last = changes.at(-1);
  const through = last && changes.length < news.length ? last.revision : rest.cursor;
  if (!last) return through > position.through ? { position: { ...position, through }, rows: 0 } : undefined;

  const entries = new Map<string, Entry | undefined>();
  for (const change of changes) {
    if (change.op !== "read") entries.set(change.key, change.value === null ? undefined : (change as Entry));
  }
  const rows = rowsAfter(position, changes.length, news.length);
  const next = { id: head.id, after: last.revision - 1, witness: witnessOf(last), through, rows };
  return { position: next, entries, rows: changes.length, isHuge: holdsHuge(changes) };
}

/** Undefined once the log no longer reaches back that far. */
function readLog(store: Store, after: number, limit: number) {
  return store
    .read((backend) => backend.changes({ after, limit }))
    .catch((error) => {
      if (!hasCode(error, "not_found")) throw error;
    });
}

const rowsAfter = ({ rows }: Position, used: number, read: number) =>
  used < read ? used + 2 : Math.min(2 * rows, STEP.rows);

function withinStep<Row extends { value: string | null }>(rows: Row[]): Row[] {
  let characters = 0;
  const last = rows.findIndex(({ value }) => {
    characters += value?.length ?? 0;
    return characters > STEP.characters;
  });
  return last < 0 ? rows : rows.slice(0, last + 1);
}

/** Nothing is dropped first: what is already indexed as it is stored costs only a look. */
async function startScan(store: Store, corpus: Corpus, head: Head): Promise<Step> {
  const { id, revision, floor } = head;
  const recent = await readLog(store, Math.max(floor, revision - 20), 20);
  const last = recent?.changes.findLast((change) => change.revision <= revision);
  const log = last ? { after: last.revision - 1, witness: witnessOf(last) } : { after: revision, witness: null };
  const scan = { range: 0, start: corpus.ranges[0]?.start ?? "", revision };
  return { position: { id, ...log, through: -1, rows: STEP.rows, scan }, rows: 0 };
}

async function continueScan(
  store: Store,
  { ranges }: Corpus,
  tables: IndexTables<Position>,
  { scan: _, ...position }: Position,
  scan: NonNullable<Position["scan"]>,
): Promise<Step> {
  const rangeEnd = ranges[scan.range]?.end;
  const page = await store.scan({ start: scan.start, end: rangeEnd, limit: position.rows });
  const stored = withinStep(page.entries);
  const lastStored = page.more || stored.length < page.entries.length ? stored.at(-1)?.key : undefined;
  // The step covers the keys that both lists reach.
  const indexed = tables.keysIn(scan.start, lastStored === undefined ? rangeEnd : keyAfter(lastStored), 2 * STEP.rows);
  const last = indexed.length === 2 * STEP.rows ? indexed.at(-1) : lastStored;

  const entries = new Map<string, Entry | undefined>(indexed.map((key) => [key, undefined]));
  for (const entry of stored)
    if (last === undefined || compareKeys(entry.key, last) <= 0) entries.set(entry.key, entry);
  position.rows = rowsAfter(position, stored.length, page.entries.length);
  const start = last === undefined ? ranges[scan.range + 1]?.start : keyAfter(last);
  const range = scan.range + (last === undefined ? 1 : 0);
  const next =
    start === undefined ? { ...position, through: scan.revision } : { ...position, scan: { ...scan, range, start } };
  return { position: next, entries, rows: stored.length, isHuge: holdsHuge(stored) };
}
