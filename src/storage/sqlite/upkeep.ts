import { limits } from "../../limits.js";
import { isUserKey } from "../key-space.js";
import { indexIfLarge } from "./filter-indexes.js";
import type { Session } from "./session.js";
import { tailOf } from "./summary.js";
import { ROW_BYTES, Totals } from "./totals.js";
import type { Writer } from "./writer.js";

const FOLD_REVISIONS = 64;
const LARGE_GROUP_BYTES = 256 * 1024;
const TRIM_REVISIONS = 256;
const SIZE_CHECK_REVISIONS = 4096;
const SWEEP_ROWS = 2000;
// A lowered `history` is reached in steps, so that no commit holds the lock for long.
const MOST_TRIMMED = 20_000;

const SWEEP_QUIET = `DELETE FROM entries WHERE key IN
  (SELECT key FROM entries INDEXED BY entries_by_expiry WHERE (log_row = 0) = 1 AND expires_at <= ? LIMIT ?)`;
const EXPIRED = `SELECT key FROM entries INDEXED BY entries_by_expiry
  WHERE (log_row = 0) = 0 AND expires_at <= ? LIMIT ?`;

/** The chores that commits share, each done once in many commits. */
export function runUpkeep(writer: Writer, history: number): void {
  const { session, now, writes, bytes, lastCommitAfter } = writer;
  const { state } = session;
  const overLength = state.revision - state.floor - history > Math.min(TRIM_REVISIONS, history / 4);
  const due =
    overLength || bytes > LARGE_GROUP_BYTES || Math.max(writes, state.revision - state.folded) >= FOLD_REVISIONS;
  if (!due || writes === 0) return;

  fold(session);
  session.db.sql(SWEEP_QUIET).get(now, SWEEP_ROWS + writes);
  if (overLength)
    trim(session, Math.min(state.revision - history, state.floor + MOST_TRIMMED + writes, lastCommitAfter));
  if (state.bytes > limits.historyBytes.sqlite) trim(session, floorWithinBytes(session, lastCommitAfter));
  session.saveState();
}

function fold(session: Session): void {
  const { state } = session;
  const tail = tailOf(session);
  tail.saveAgents(session.db);
  if (state.revision % SIZE_CHECK_REVISIONS < state.revision - state.folded) indexIfLarge(session.db);
  state.changes += tail.changes;
  state.bytes += tail.bytes;
  state.lastChange = tail.lastChange ?? state.lastChange;
  state.folded = state.revision;
  session.tail = new Totals();
}

const BETWEEN = "FROM log WHERE revision > ? AND revision <= ?";
const MEASURE = `SELECT count(*), total(${ROW_BYTES}) ${BETWEEN}`;
const SIZES = `SELECT revision, ${ROW_BYTES} ${BETWEEN} ORDER BY revision LIMIT ${TRIM_REVISIONS}`;
const TRIM_CHAIN_ENDS = `DELETE FROM chain_ends WHERE (key, revision) IN
  (SELECT key, revision ${BETWEEN} AND (op <> 'write' OR previous IS NULL))`;
// A live entry's value stays where it is, below the floor, until the entry is replaced.
const TRIM_LOG = `DELETE ${BETWEEN} AND NOT EXISTS (SELECT 1 FROM entries WHERE key = log.key AND log_row = log.revision)`;

function trim({ db, state }: Session, floor: number): void {
  if (floor <= state.floor) return;
  const [changes, bytes] = db.sql(MEASURE).get(state.floor, floor) as [number, number];
  db.sql(TRIM_CHAIN_ENDS).get(state.floor, floor);
  db.sql(TRIM_LOG).get(state.floor, floor);
  state.changes -= changes;
  state.bytes -= bytes;
  state.floor = floor;
}

function floorWithinBytes({ db, state }: Session, highest: number): number {
  let excess = state.bytes - limits.historyBytes.sqlite;
  for (let floor = state.floor; ; ) {
    const rows = db.sql(SIZES).all<[number, number]>(floor, highest);
    if (rows.length === 0) return floor;
    for (const [revision, bytes] of rows) {
      floor = revision;
      excess -= bytes;
      if (excess <= 0) return floor;
    }
  }
}

/** Removes one batch of expired entries. */
export function sweepSome(writer: Writer): { userKeys: number; more: boolean } {
  const { session, now } = writer;
  const quiet = session.db.sql(SWEEP_QUIET).run(now, SWEEP_ROWS).changes;
  const expired = session.db.sql(EXPIRED).all<[key: string]>(now, SWEEP_ROWS);
  for (const [key] of expired) writer.remove("expire", key, "");
  writer.writes += expired.length;
  return {
    userKeys: expired.filter(([key]) => isUserKey(key)).length,
    more: Math.max(quiet, expired.length) === SWEEP_ROWS,
  };
}
