import type { Change, ChangePage, ChangeQuery } from "../backend.js";
import { fillPage } from "../fill-page.js";
import { trimmedCursor } from "../storage-errors.js";
import { ifSmall, type SmallValue } from "./pages.js";
import type { Session } from "./session.js";

type Text = string | null;
type ChangeRow = [number, Change["op"], string, SmallValue | null, string, number, number | null, Text, Text];

const SELECT = `SELECT revision, op, key, ${ifSmall("value")}, agent, time, expires_at, type, hash FROM log`;
const AFTER = `${SELECT} WHERE revision > ? AND key >= ? AND (?3 IS NULL OR key < ?3) ORDER BY revision LIMIT ?`;
const AT = `${SELECT} WHERE revision = ?`;

function changeOf({ db }: Session, row: ChangeRow): Change {
  const [revision, op, key, small, agent, time, expiresAt, type, hash] = row;
  const value = small === 0 ? (db.value("SELECT value FROM log WHERE revision = ?", revision) as string) : small;
  const change: Change = { revision, op, key, value, agent, time, expiresAt, type };
  if (hash !== null) change.hash = hash;
  return change;
}

export function readChanges(session: Session, query: ChangeQuery, maxBytes?: number): ChangePage {
  const { after, limit, start = "", end = null } = query;
  const { floor, revision } = session.state;
  if (after < floor) throw trimmedCursor(after, floor);
  const rows = after >= revision ? [] : session.db.sql(AFTER).all<ChangeRow>(after, start, end, limit + 1);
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
