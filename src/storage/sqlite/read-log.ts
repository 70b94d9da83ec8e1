import type { Change, ChangePage, ChangeQuery } from "../backend.js";
import { fillPage } from "../fill-page.js";
import { FIRST_USER_KEY } from "../key-space.js";
import { trimmedCursor } from "../storage-errors.js";
import { ifSmall, type SmallValue } from "./pages.js";
import type { Session } from "./session.js";

type Text = string | null;
type ChangeRow = [number, Change["op"], string, SmallValue | null, string, number, number | null, Text, Text];

const SELECT = `SELECT revision, op, key, ${ifSmall("value")}, agent, time, expires_at, type, hash FROM log`;
const AFTER = `${SELECT} WHERE revision > ? AND key >= ? AND (?3 IS NULL OR key < ?3) ORDER BY revision LIMIT ?`;
const AT = `${SELECT} WHERE revision = ?`;

/** A stretch of the log that is quicker to read through than a range of keys is to follow. */
const SHORT_LOG = 20_000;
const FEW_CHANGES = 5000;
const IN_RANGE = `WHERE key >= ?1 AND key < ?2 LIMIT ${FEW_CHANGES + 1}`;
// Follows every chain of the range at once, as `revisionsOf` does for one key. Null when there is too much to follow.
const CHAINS = `WITH RECURSIVE chains (revision) AS (
    SELECT * FROM (SELECT log_row FROM entries ${IN_RANGE})
    UNION SELECT * FROM (SELECT revision FROM chain_ends ${IN_RANGE})
    UNION SELECT previous FROM chains JOIN log USING (revision) WHERE chains.revision > ?3 AND previous > ?3
    LIMIT ${FEW_CHANGES + 1}
  ) SELECT iif(count(*) <= ${FEW_CHANGES}, json_group_array(revision) FILTER (WHERE revision > ?3), NULL) FROM chains`;
const MANY_KEYS = `SELECT 1 FROM entries WHERE key >= ? AND key < ? LIMIT 1 OFFSET ${FEW_CHANGES}`;
const LISTED = `${SELECT} WHERE revision IN (SELECT value FROM json_each(?)) ORDER BY revision LIMIT ?`;

function changeOf({ db }: Session, row: ChangeRow): Change {
  const [revision, op, key, small, agent, time, expiresAt, type, hash] = row;
  const value = small === 0 ? (db.value("SELECT value FROM log WHERE revision = ?", revision) as string) : small;
  const change: Change = { revision, op, key, value, agent, time, expiresAt, type };
  if (hash !== null) change.hash = hash;
  return change;
}

/** One row more than was asked for, if there is one. */
function rowsAfter({ db, state }: Session, { after, limit, start = "", end }: ChangeQuery): ChangeRow[] {
  const mayHaveFew = state.revision - after > SHORT_LOG && start >= FIRST_USER_KEY && end !== undefined;
  const few = mayHaveFew && !db.value(MANY_KEYS, start, end) && db.value<string>(CHAINS, start, end, after);
  return few ? db.sql(LISTED).all(few, limit + 1) : db.sql(AFTER).all(after, start, end ?? null, limit + 1);
}

export function readChanges(session: Session, query: ChangeQuery, maxBytes?: number): ChangePage {
  const { after, limit } = query;
  const { floor, revision } = session.state;
  if (after < floor) throw trimmedCursor(after, floor);
  const rows = after >= revision ? [] : rowsAfter(session, query);
  const changes = fillPage(rows.slice(0, limit), (row) => changeOf(session, row), maxBytes);
  const more = changes.length < rows.length;
  return { changes, cursor: more ? (changes.at(-1)?.revision ?? after) : revision, more };
}

const PREVIOUS = "SELECT previous FROM log WHERE revision = ? AND key = ?";
const LAST_CHAIN_END = "SELECT max(revision) FROM chain_ends WHERE key = ? AND revision < ?";

/**
 * A key's revisions below `before`, newest first. Each log row points at the one it replaced, which spares
 * writes an index. A chain starts at the live entry or, after a delete or a load, at a row of `chain_ends`.
 */
function* revisionsOf(session: Session, key: string, before: number): Generator<number> {
  const { db, state } = session;
  const below = (revision: number) =>
    db.value<number>(PREVIOUS, revision, key) ?? db.value<number>(LAST_CHAIN_END, key, revision) ?? 0;
  const newest = session.slot(key)?.[1] ?? 0;
  const resumes = before > state.floor && db.value(PREVIOUS, before, key) !== undefined;
  let revision = resumes ? before : newest > 0 ? newest : below(state.revision + 1);
  for (; revision > state.floor; revision = below(revision)) {
    if (revision < before) yield revision;
  }
}

export function readHistory(session: Session, key: string, query: { before?: number; limit: number }) {
  const revisions: number[] = [];
  for (const revision of revisionsOf(session, key, query.before ?? session.state.revision + 1)) {
    if (revisions.push(revision) > query.limit) break;
  }
  const changeAt = (revision: number) => changeOf(session, session.db.sql(AT).get(revision) as ChangeRow);
  const changes = fillPage(revisions.slice(0, query.limit), changeAt);
  return { changes, more: changes.length < revisions.length };
}
