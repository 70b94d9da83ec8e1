import { dirname } from "node:path";
import type { Change, Entry, SnapshotItem } from "../backend.js";
import { isUserKey } from "../key-space.js";
import { targetNotEmpty } from "../storage-errors.js";
import { BulkInsert } from "./bulk-insert.js";
import { indexIfLarge, isUserKeyIn } from "./filter-indexes.js";
import type { Session } from "./session.js";
import { sizeOf, Totals } from "./totals.js";
import { ADD_COUNTER } from "./writer.js";

const HOLDS_DATA = "SELECT EXISTS (SELECT 1 FROM entries) OR EXISTS (SELECT 1 FROM log)";
// At once and in order: one by one, each would land on another page.
const END_CHAINS = `INSERT OR FAIL INTO chain_ends
  SELECT key, revision FROM log WHERE revision > 0 AND ${isUserKeyIn("key")} ORDER BY key, revision`;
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
  private readonly inserts: Record<"values" | "entries" | "quiet" | "changes", BulkInsert>;
  private areChainsEnded = false;

  constructor(private readonly session: Session) {
    const { db } = session;
    refuseUnlessEmpty(session);
    db.exec("DELETE FROM tallies; DELETE FROM counters");
    this.inserts = {
      values: new BulkInsert(db, "log (revision, op, key, agent, time, value)", "(?, 'write', '', '', ?, ?)"),
      entries: new BulkInsert(db, "entries", "(?, ?, ?, ?, ?, ?, NULL)"),
      quiet: new BulkInsert(db, "entries", "(?, ?, 0, ?, '', NULL, ?)"),
      changes: new BulkInsert(
        db,
        "log (revision, op, key, agent, time, expires_at, type, hash, value)",
        "(?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ),
    };
  }

  add(items: readonly SnapshotItem[]): void {
    for (const item of items) {
      if (item.kind === "entry") this.addEntry(item, item.quiet);
      else if (item.kind === "change") this.addChange(item);
      else if (item.kind === "counter") this.session.db.sql(ADD_COUNTER).get(item.name, item.value);
      else if (item.kind === "tally") this.totals.agents.set(item.agent, { ...item, keys: 0 });
      else Object.assign(this.session.state, { revision: item.revision, floor: item.floor, created: item.created });
    }
    for (const insert of Object.values(this.inserts)) insert.flush();
  }

  /** Makes the changes findable by key. None may be added afterwards. */
  endChains(): void {
    if (!this.areChainsEnded) this.session.db.exec(END_CHAINS);
    this.areChainsEnded = true;
  }

  finish(id: string): void {
    const { session, totals } = this;
    const { changes, bytes, lastChange } = totals;
    this.endChains();
    totals.saveAgents(session.db);
    indexIfLarge(session.db);
    Object.assign(session.state, { folded: session.state.revision, changes, bytes, lastChange });
    session.saveState();
    session.db.sql("UPDATE store SET id = ?, created = ?").get(id, session.state.created);
    session.forget();
    session.refresh();
  }

  private addEntry({ key, value, revision, agent, time, expiresAt, type }: Entry, quiet: boolean): void {
    if (quiet) {
      this.inserts.quiet.add(key, revision, expiresAt, value);
      return;
    }
    const row = this.nextValueRow++;
    this.inserts.values.add(row, time, value);
    this.inserts.entries.add(key, revision, row, expiresAt, agent, type);
    if (isUserKey(key)) this.totals.of(agent).keys++;
  }

  /** Gives the change at an entry's revision the value that the original's events lack. */
  completeChange({ value, time, expiresAt, revision }: Entry): void {
    this.session.db.sql(COMPLETE_ROW).get(value, time, expiresAt, revision);
    this.totals.bytes += sizeOf("", value);
  }

  private addChange({ revision, op, key, value, agent, time, expiresAt, type, hash }: Change): void {
    this.inserts.changes.add(revision, op, key, agent, time, expiresAt, type, hash ?? null, value);
    this.totals.changes++;
    this.totals.bytes += sizeOf(key, value);
    this.totals.lastChange = time;
  }
}
