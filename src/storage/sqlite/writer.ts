import type { Check, Commit, CommitResult, Write } from "../backend.js";
import { isUserKey } from "../key-space.js";
import type { Session, Slot } from "./session.js";
import { sizeOf } from "./totals.js";

// OR FAIL spares SQLite a journal for each statement. Any failure rolls the whole transaction back.
const LOG_WRITE = `INSERT OR FAIL INTO log (revision, op, key, agent, time, expires_at, type, previous, replaced, value)
  VALUES (?, 'write', ?, ?, ?, ?, ?, ?, ?, ?)`;
const LOG_REMOVAL = `INSERT OR FAIL INTO log (revision, op, key, agent, time, previous, replaced)
  VALUES (?, ?, ?, ?, ?, ?, ?)`;
const PUT = `INSERT OR FAIL INTO entries VALUES (?1, ?2, ?2, ?3, ?4, ?5, NULL)
  ON CONFLICT DO UPDATE SET revision = ?2, log_row = ?2, expires_at = ?3, agent = ?4, type = ?5`;
// SQLite rewrites the index of any column that is set, even to the value that it has.
const PUT_AGAIN = "UPDATE OR FAIL entries SET revision = ?2, log_row = ?2, expires_at = ?3 WHERE key = ?1";
const PUT_QUIET = `INSERT OR FAIL INTO entries VALUES (?1, ?2, 0, ?3, '', NULL, ?4)
  ON CONFLICT DO UPDATE SET revision = ?2, expires_at = ?3, quiet_value = ?4`;
const DELETE = "DELETE FROM entries WHERE key = ?";
const END_CHAIN = "INSERT OR FAIL INTO chain_ends VALUES (?, ?)";
export const ADD_COUNTER =
  "INSERT OR FAIL INTO counters VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value + excluded.value";

/** Makes the changes of one transaction, which all happen at one instant. */
export class Writer {
  /** The head before the last commit, after which the log must stay whole. */
  lastCommitAfter: number;
  writes = 0;
  bytes = 0;
  private counters: Map<string, number> | undefined;
  private headIsQuiet = false;

  constructor(
    readonly session: Session,
    readonly now: number,
  ) {
    this.lastCommitAfter = session.state.revision;
  }

  commit({ agent, checks, writes, counters }: Commit): CommitResult {
    for (const check of checks) {
      const revision = this.revisionOf(check);
      if (revision !== check.revision) return { ok: false, key: check.key, revision };
    }
    const { state } = this.session;
    if (writes.length > 0) {
      this.lastCommitAfter = state.revision;
      this.writes += writes.length;
      for (const write of writes) {
        if (write.value !== null) this.session.empty.notePut(write.key);
        if (write.quiet) continue;
        if (write.value === null) this.remove("delete", write.key, agent);
        else this.put(write, write.value, agent);
      }
      this.headIsQuiet = state.revision === this.lastCommitAfter;
      if (this.headIsQuiet) state.revision++;
      for (const write of writes) if (write.quiet) this.writeQuietly(write);
    }
    if (counters) this.count(counters);
    return { ok: true, revision: state.revision, time: this.now };
  }

  remove(op: "delete" | "expire", key: string, agent: string): void {
    const { session, now } = this;
    const { db } = session;
    const old = session.slot(key);
    const revision = this.nextLogged();
    const replaced = old === null ? null : old[3];
    db.sql(LOG_REMOVAL).get(revision, op, key, agent, now, this.supersede(old), replaced);
    if (old) db.sql(DELETE).get(key);
    if (isUserKey(key)) db.sql(END_CHAIN).get(key, revision);
    session.remember(key, null);
    session.tail?.addChange(op, key, agent, now, replaced, sizeOf(key, null));
  }

  /** Writes what the commits have in common. */
  finish(): void {
    if (this.writes > 0) this.session.upgrade();
    if (this.headIsQuiet) this.session.saveState();
    if (!this.counters) return;
    for (const [name, amount] of this.counters) if (amount !== 0) this.session.db.sql(ADD_COUNTER).get(name, amount);
  }

  private nextLogged(): number {
    const { state } = this.session;
    state.logged = ++state.revision;
    state.loggedAt = this.now;
    return state.revision;
  }

  private revisionOf({ key }: Check): number {
    const slot = this.session.slot(key, true);
    return slot === null || (slot[2] !== null && slot[2] <= this.now) ? 0 : slot[0];
  }

  private put(write: Write, value: string, agent: string): void {
    const { session, now } = this;
    const { key, type = null } = write;
    const old = session.slot(key);
    const revision = this.nextLogged();
    const expiresAt = this.expiryOf(write);
    const replaced = old === null ? null : old[3];
    session.db.sql(LOG_WRITE).get(revision, key, agent, now, expiresAt, type, this.supersede(old), replaced, value);
    if (replaced === agent && old?.[4] === type) session.db.sql(PUT_AGAIN).get(key, revision, expiresAt);
    else session.db.sql(PUT).get(key, revision, expiresAt, agent, type);
    session.remember(key, [revision, revision, expiresAt, agent, type]);
    const bytes = sizeOf(key, value);
    this.bytes += bytes;
    session.tail?.addChange("write", key, agent, now, replaced, bytes);
  }

  private writeQuietly(write: Write): void {
    const { db, state } = this.session;
    if (write.value === null) db.sql(DELETE).get(write.key);
    else db.sql(PUT_QUIET).get(write.key, state.revision, this.expiryOf(write), write.value);
    this.session.unremember(write.key);
  }

  /** The log row that a change follows. A row below the floor was kept only for its live value, and goes now. */
  private supersede(old: Slot | null): number | null {
    if (old === null) return null;
    if (old[1] > this.session.state.floor) return old[1];
    this.session.db.sql("DELETE FROM log WHERE revision = ?").get(old[1]);
    return null;
  }

  private expiryOf({ ttl, expiresAt }: Write): number | null {
    return ttl === undefined ? (expiresAt ?? null) : this.now + ttl;
  }

  private count(amounts: Readonly<Record<string, number>>): void {
    this.counters ??= new Map();
    for (const name in amounts) this.counters.set(name, (this.counters.get(name) ?? 0) + (amounts[name] as number));
  }
}
