import { dirname } from "node:path";
import type { HistoryGuard } from "../local/history-guard.js";
import { damagedStore } from "../local/local-errors.js";
import { MovedStoreError } from "../storage-errors.js";
import type { Connection } from "./connection.js";
import { EmptyRanges } from "./empty-ranges.js";
import type { FileGuard } from "./file-guard.js";
import { FORMAT, readFormat, upgradeFormat } from "./format.js";
import { continues, renumber, type SeenState } from "./history.js";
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
  renumbered: number;
  /** The revision and time of the log's last row. */
  logged: number;
  loggedAt: number;
}

/** What a write must know about the entry it checks or replaces. `logRow` is 0 for a quiet one. */
export type Slot = [revision: number, logRow: number, expiresAt: number | null, agent: string, type: string | null];

type StoreRow = [string, number, number, number, number, number, number, number | null, string | null, number?];

const STATE = `SELECT coalesce(last.revision, 0), last.time, store.* FROM store
  LEFT JOIN log last ON last.revision = (SELECT max(revision) FROM log)`;
const SAVE = "UPDATE store SET revision = ?, floor = ?, folded = ?, changes = ?, bytes = ?, last_change = ?";
const SLOT = "SELECT revision, log_row, expires_at, agent, type FROM entries WHERE key = ?";
const REMEMBERED_SLOTS = 10_000;

/** A connection to a store in the current format, with what stays true until another connection commits. */
export class Session {
  state!: State;
  /** As `HistoryGuard.lostThrough`, for the state that was last read. The next write renumbers the store. */
  lostThrough = 0;
  /** The totals of the log after `state.folded`, if they are known. */
  tail: Totals | undefined;
  empty = new EmptyRanges();
  private slots = new Map<string, Slot | null>();
  private format: number | undefined;
  private version: number | undefined;

  constructor(
    readonly db: Connection,
    readonly file: string,
    /** Left out for a private copy. */
    private readonly watch?: { history: HistoryGuard<SeenState>; guard: FileGuard },
  ) {}

  read<T>(work: (session: Session) => T): T {
    return this.db.transaction("BEGIN", () => work(this.refresh()));
  }

  /** `ifEmptied` may answer for a store that was made anew, which is then left for an import to fill. */
  write<T>(work: (session: Session) => T, ifEmptied?: () => T | undefined): T {
    let hasRenumbered = false;
    try {
      const result = this.db.transaction("BEGIN IMMEDIATE", () => {
        hasRenumbered = this.refresh().lostThrough > 0;
        if (hasRenumbered) {
          const answer = this.state.revision === 0 && ifEmptied?.();
          if (answer) return answer;
          this.upgrade();
          renumber(this.db, this.state, this.lostThrough);
          this.readState();
          this.lostThrough = 0;
        }
        return work(this);
      });
      if (this.lostThrough === 0) this.notePosition(hasRenumbered);
      return result;
    } catch (error) {
      this.forget();
      throw error;
    }
  }

  /** The first step of every transaction. Throws if the store has moved or taken a newer format. */
  refresh(): this {
    const version = this.db.dataVersion();
    if (version === this.version) return this;
    this.format = readFormat(this.db, this.file);
    const state = this.readState();
    if (this.watch) {
      const { history, guard } = this.watch;
      const stillHolds = (seen: SeenState) => continues(this.db, state, guard.inode, seen);
      this.lostThrough = history.lostThrough(state, guard.marker.highWater, stillHolds);
      if (this.lostThrough === 0) this.notePosition(false);
    }
    this.version = version;
    return this;
  }

  /** Whether what was read outside a transaction, at this revision, is part of a history that has been checked. */
  hasChecked(revision: number): boolean {
    return this.version !== undefined && this.lostThrough === 0 && revision <= this.state.revision;
  }

  hasOlderFormat(): boolean {
    if (this.format !== FORMAT) this.format = readFormat(this.db, this.file);
    return this.format < FORMAT;
  }

  /** Makes the next transaction read everything afresh. */
  forget(): void {
    this.version = this.format = undefined;
  }

  /** Part of every transaction that changes what the store holds. */
  upgrade(): void {
    if (this.hasOlderFormat()) upgradeFormat(this.db);
    this.format = FORMAT;
  }

  saveState(): void {
    const { revision, floor, folded, changes, bytes, lastChange } = this.state;
    this.db.sql(SAVE).get(revision, floor, folded, changes, bytes, lastChange);
  }

  /** Null when the key has no entry, not even an expired one. */
  slot(key: string, remember = false): Slot | null {
    let slot = this.slots.get(key);
    if (slot !== undefined) return slot;
    slot = this.db.sql(SLOT).get<Slot>(key) ?? null;
    if (remember) this.remember(key, slot);
    return slot;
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

  private readState(): State {
    const row = this.db.sql(STATE).get<[number, number, ...StoreRow]>();
    if (!row) throw damagedStore(this.file, "its table `store` is empty");
    const [logged, loggedAt, id, created, saved, floor, folded, changes, bytes, lastChange, movedTo, mark] = row;
    if (movedTo !== null) throw new MovedStoreError(dirname(this.file), { created, ...JSON.parse(movedTo) });
    // Most commits leave `store` alone, so the head is the later of its revision and the log's last.
    const revision = Math.max(saved, logged);
    const renumbered = mark ?? 0;
    this.state = { id, created, revision, floor, folded, changes, bytes, lastChange, renumbered, logged, loggedAt };
    this.tail = folded === revision ? new Totals() : undefined;
    this.slots = new Map();
    this.empty = new EmptyRanges();
    return this.state;
  }

  private notePosition(hasRenumbered: boolean): void {
    const { id, revision, renumbered, logged, loggedAt } = this.state;
    this.watch?.history.saw(
      { id, revision, renumbered, logged, loggedAt, inode: this.watch.guard.inode },
      hasRenumbered,
    );
  }
}
