import type { Entry, Page, Range, Read } from "../backend.js";
import { fillPage } from "../fill-page.js";
import { FIRST_USER_KEY } from "../key-space.js";
import { damagedStore } from "../local/local-errors.js";
import type { SqlValue } from "../local/sqlite-binding.js";
import { indexConditions } from "./filter-indexes.js";
import { ifSmall, type SmallValue } from "./pages.js";
import type { Session } from "./session.js";

type Fields = [revision: number, agent: string, time: number | null, expiresAt: number | null, type: string | null];
type GetRow = [...Fields, value: string | null, logRow: number];
export type EntryRow = [...Fields, value: SmallValue | null, key: string];

const FIELDS = "e.revision, e.agent, l.time, e.expires_at, e.type";
const TABLES = "entries e LEFT JOIN log l ON l.revision = e.log_row";
const VALUE = "coalesce(l.value, e.quiet_value)";
const GET = `SELECT ${FIELDS}, ${VALUE}, e.log_row FROM ${TABLES} WHERE e.key = ?`;

/** The start of a query for `EntryRow`s. With `cut`, its first parameter is the length of a preview. */
export function selectEntries(cut = false, tables = TABLES): string {
  const logged = cut ? ifSmall("l.value", "substr(l.value, 1, ?1)") : ifSmall("l.value");
  const quiet = cut ? ifSmall("e.quiet_value", "substr(e.quiet_value, 1, ?1)") : ifSmall("e.quiet_value");
  return `SELECT ${FIELDS}, coalesce(${logged}, ${quiet}), e.key FROM ${tables}`;
}

function entryOf(session: Session, key: string, row: [...Fields, ...unknown[]], value: string | null): Entry {
  if (value === null) throw damagedStore(session.file, `the value of ${JSON.stringify(key)} is missing`);
  return { key, value, revision: row[0], agent: row[1], time: row[2] ?? 0, expiresAt: row[3], type: row[4] };
}

/** One statement, so it needs no transaction around it. */
export function getEntry(session: Session, key: string, now: number): Entry | undefined {
  return liveEntry(session, key, session.db.sql(GET).get<GetRow>(key), now);
}

function liveEntry(session: Session, key: string, row: GetRow | undefined, now: number): Entry | undefined {
  return row === undefined || (row[3] !== null && row[3] <= now) ? undefined : entryOf(session, key, row, row[5]);
}

/** Several calls' keys, inside one transaction. */
export function getEntries(session: Session, asked: (readonly string[])[], now: number): Read[] {
  const found = new Map<string, Entry | undefined>();
  const lookUp = (key: string) => {
    if (found.has(key)) return found.get(key);
    const row = session.knowsAbsent(key) ? undefined : session.db.sql(GET).get<GetRow>(key);
    // What is read together is usually about to be checked and written, which then needs no lookup.
    session.remember(key, row ? [row[0], row[6], row[3], row[1], row[4]] : null);
    const entry = liveEntry(session, key, row, now);
    found.set(key, entry);
    return entry;
  };
  return asked.map((keys) => ({ entries: keys.map(lookUp), now }));
}

const WHOLE_VALUE = `SELECT ${VALUE} FROM ${TABLES} WHERE e.key = ?`;
const CUT_VALUE = `SELECT substr(${VALUE}, 1, ?) FROM ${TABLES} WHERE e.key = ?`;

export function completeEntry(session: Session, row: EntryRow, preview?: number): Entry {
  const key = row[6];
  if (row[5] !== 0) return entryOf(session, key, row, row[5]);
  const { db } = session;
  const value = preview === undefined ? db.value<string>(WHOLE_VALUE, key) : db.value<string>(CUT_VALUE, preview, key);
  return entryOf(session, key, row, value ?? null);
}

function scanQuery({ db }: Session, range: Range): string {
  const { preview, start, end, agent, type, reverse } = range;
  // The index by type also holds the agent, but SQLite would look each entry up before testing that.
  const [tables, found] =
    agent !== undefined && type !== undefined ? [`entries i CROSS JOIN ${TABLES}`, "i"] : [TABLES, "e"];
  return [
    selectEntries(preview !== undefined, tables),
    `WHERE ${found}.key >= ? AND (e.expires_at IS NULL OR e.expires_at > ?)`,
    found === "e" ? "" : "AND e.key = +i.key",
    end === undefined ? "" : `AND ${found}.key < ?`,
    agent === undefined ? "" : `AND ${found}.agent = ?`,
    type === undefined ? "" : `AND ${found}.type = ?`,
    ...(start < FIRST_USER_KEY ? [] : indexConditions(db, found, range)).map((condition) => `AND ${condition}`),
    `ORDER BY ${found}.key ${reverse ? "DESC" : "ASC"} LIMIT ?`,
  ].join(" ");
}

/** The queries with no filter, by their shape. A claim makes several, and wording one costs as much as running it. */
const plainQueries: string[] = [];

function cachedScanQuery(session: Session, range: Range): string {
  const { preview, end, agent, type, reverse } = range;
  if (agent !== undefined || type !== undefined) return scanQuery(session, range);
  const shape = (preview === undefined ? 0 : 1) + (end === undefined ? 0 : 2) + (reverse ? 4 : 0);
  plainQueries[shape] ??= scanQuery(session, range);
  return plainQueries[shape];
}

export function scanEntries(session: Session, range: Range, now: number): Page {
  if (session.empty.has(range)) return { entries: [], more: false, now };
  const { preview, start, end, agent, type, limit } = range;
  const values = [preview, start, now, end, agent, type, limit].filter((value) => value !== undefined) as SqlValue[];
  const rows = session.db.sql(cachedScanQuery(session, range)).all<EntryRow>(...values);
  if (rows.length === 0) session.empty.add(range);
  const entries = fillPage(rows, (row) => completeEntry(session, row, preview));
  return { entries, more: entries.length < rows.length || rows.length === limit, now };
}
