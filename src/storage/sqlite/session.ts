import { dirname } from "node:path";
import { damagedStore } from "../local/local-errors.js";
import { MovedStoreError } from "../storage-errors.js";
import type { Connection } from "./connection.js";
import { FORMAT, readFormat, upgradeFormat } from "./format.js";
import { Totals } from "./totals.js";

/** The `store` row. `changes`, `bytes` and `lastChange` describe the log up to the revision `folded`. */
export interface State {
  id: string;
  created: number;
  revision: number;
  floor: number;
  folded: number;
  changes: number;
  bytes: number;
  lastChange: number | null;
}

/** What a write must know about the entry it checks or replaces. `logRow` is 0 for a quiet one. */
export type Slot = [revision: number, logRow: number, expiresAt: number | null, agent: string];

type StoreRow = [string, number, number, number, number, number, number, number | null, string | null];

// Most commits leave `store` alone, so the head is the later of its revision and the log's last.
const STATE = `SELECT id, created, max(revision, coalesce((SELECT max(revision) FROM log), 0)), floor, folded,
  changes, bytes, last_change, moved_to FROM store`;
const SAVE = "UPDATE store SET revision = ?, floor = ?, folded = ?, changes = ?, bytes = ?, last_change = ?";
const SLOT = "SELECT revision, log_row, expires_at, agent FROM entries WHERE key = ?";
const REMEMBERED_SLOTS = 10_000;

/** A connection to a store in the current format, with what stays true until another connection commits. */
export class Session {
  state!: State;
  hasOlderFormat = false;
  /** The totals of the log after `state.folded`, if they are known. */
  tail: Totals | undefined;
  private slots = new Map<string, Slot | null>();
  private version: number | undefined;

  constructor(
    readonly db: Connection,
    readonly file: string,
  ) {}

  read<T>(work: (session: Session) => T): T {
    return this.db.transaction("BEGIN", () => work(this.refresh()));
  }

  write<T>(work: (session: Session) => T): T {
    try {
      return this.db.transaction("BEGIN IMMEDIATE", () => work(this.refresh()));
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  /** The first step of every transaction. Throws if the store has moved or taken a newer format. */
  refresh(): this {
    const version = this.db.dataVersion();
    if (version === this.version) return this;
    this.hasOlderFormat = readFormat(this.db, this.file) < FORMAT;
    const row = this.db.sql(STATE).get<StoreRow>();
    if (!row) throw damagedStore(this.file, "its table `store` is empty");
    const [id, created, revision, floor, folded, changes, bytes, lastChange, movedTo] = row;
    if (movedTo !== null) throw new MovedStoreError(dirname(this.file), JSON.parse(movedTo));
    this.state = { id, created, revision, floor, folded, changes, bytes, lastChange };
    this.tail = folded === revision ? new Totals() : undefined;
    this.slots = new Map();
    this.version = version;
    return this;
  }

  /** Makes the next transaction read everything afresh. */
  forget(): void {
    this.version = undefined;
  }

  /** Part of every transaction that changes what the store holds. */
  upgrade(): void {
    if (this.hasOlderFormat) upgradeFormat(this.db);
    this.hasOlderFormat = false;
  }

  saveState(): void {
    const { revision, floor, folded, changes, bytes, lastChange } = this.state;
    this.db.sql(SAVE).get(revision, floor, folded, changes, bytes, lastChange);
  }

  /** Null when the key has no entry, not even an expired one. */
  slot(key: string): Slot | null {
    const slot = this.slots.get(key);
    return slot !== undefined ? slot : (this.db.sql(SLOT).get<Slot>(key) ?? null);
  }

  knowsAbsent(key: string): boolean {
    return this.slots.get(key) === null;
  }

  remember(key: string, slot: Slot | null): void {
    if (this.slots.size >= REMEMBERED_SLOTS) this.slots = new Map();
    this.slots.set(key, slot);
  }

  /** For quiet keys, which are seldom checked and would crowd out the others. */
  unremember(key: string): void {
    this.slots.delete(key);
  }
}
