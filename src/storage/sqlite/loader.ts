import { dirname } from "node:path";
import type { Change, Entry, SnapshotItem } from "../backend.js";
import { isUserKey } from "../key-space.js";
import { targetNotEmpty } from "../storage-errors.js";
import { indexIfLarge } from "./filter-indexes.js";
import type { Session } from "./session.js";
import { sizeOf, Totals } from "./totals.js";
import { ADD_COUNTER, END_CHAIN } from "./writer.js";

const HOLDS_DATA = "SELECT EXISTS (SELECT 1 FROM entries) OR EXISTS (SELECT 1 FROM log)";
const ADD_ENTRY = "INSERT OR FAIL INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)";
const ADD_ROW = `INSERT OR FAIL INTO log (revision, op, key, agent, time, expires_at, type, hash, value)
  VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`;
const COMPLETE_ROW = "UPDATE log SET value = ?, time = ?, expires_at = ? WHERE revision = ?";

/** A loaded entry need not match a change, so its value gets a log row below every floor. Counting up appends. */
const FIRST_VALUE_ROW = -(2 ** 40);

export function refuseUnlessEmpty({ db, file }: Session): void {
  if (db.value(HOLDS_DATA)) throw targetNotEmpty(dirname(file));
}

/** Fills an empty store from a snapshot's items, inside the caller's transaction. */
export class Loader {
  private readonly totals = new Totals();
  private nextValueRow = FIRST_VALUE_ROW;

  constructor(private readonly session: Session) {
    refuseUnlessEmpty(session);
    session.db.exec("DELETE FROM tallies; DELETE FROM counters");
  }

  add(items: readonly SnapshotItem[]): void {
    for (const item of items) {
      if (item.kind === "entry") this.addEntry(item, item.quiet);
      else if (item.kind === "change") this.addChange(item);
      else if (item.kind === "counter") this.session.db.sql(ADD_COUNTER).get(item.name, item.value);
      else if (item.kind === "tally") this.totals.agents.set(item.agent, { ...item, keys: 0 });
      else Object.assign(this.session.state, { revision: item.revision, floor: item.floor, created: item.created });
    }
  }

  finish(id: string): void {
    const { session, totals } = this;
    const { changes, bytes, lastChange } = totals;
    totals.saveAgents(session.db);
    indexIfLarge(session.db);
    Object.assign(session.state, { folded: session.state.revision, changes, bytes, lastChange });
    session.saveState();
    session.db.sql("UPDATE store SET id = ?, created = ?").get(id, session.state.created);
    session.forget();
    session.refresh();
  }

  addEntry({ key, value, revision, agent, time, expiresAt, type }: Entry, quiet: boolean): void {
    const { db } = this.session;
    if (quiet) {
      db.sql(ADD_ENTRY).get(key, revision, 0, expiresAt, "", null, value);
      return;
    }
    const row = this.nextValueRow++;
    db.sql(ADD_ROW).get(row, "write", "", "", time, null, null, null, value);
    db.sql(ADD_ENTRY).get(key, revision, row, expiresAt, agent, type, null);
    if (isUserKey(key)) this.totals.of(agent).keys++;
  }

  /** Gives the change at an entry's revision the value that the original's events lack. */
  completeChange({ value, time, expiresAt, revision }: Entry): void {
    this.session.db.sql(COMPLETE_ROW).get(value, time, expiresAt, revision);
    this.totals.bytes += sizeOf("", value);
  }

  addChange({ revision, op, key, value, agent, time, expiresAt, type, hash }: Change): void {
    const { db } = this.session;
    db.sql(ADD_ROW).get(revision, op, key, agent, time, expiresAt, type, hash ?? null, value);
    if (isUserKey(key)) db.sql(END_CHAIN).get(key, revision);
    this.totals.changes++;
    this.totals.bytes += sizeOf(key, value);
    this.totals.lastChange = time;
  }
}
