import { dirname } from "node:path";
import { MemorySyncError } from "../../errors.js";
import type { BackendOptions } from "../backend.js";
import { HistoryGuard } from "../local/history-guard.js";
import { faultOf, isUnwritable } from "../local/local-errors.js";
import { makeStoreFolder } from "../local/store-folder.js";
import type { Connection } from "./connection.js";
import { type FileChange, FileGuard } from "./file-guard.js";
import { layoutOf } from "./format.js";
import type { SeenState } from "./history.js";
import { copyOfOriginalStore, upgradeOriginalStore } from "./original-store.js";
import { Session } from "./session.js";
import { tune } from "./settings.js";
import { hasStore, type OpenFile, openForReading, openForWriting } from "./store-file.js";
import { mergeWal, WalGuard } from "./wal-guard.js";

/** How often a busy writer saves its high-water mark and measures the WAL, which costs as much as a commit. */
const TIDY_MS = 10;

/** Those that are connected, of every copy of this module: SQLite shares a WAL's index among all of them. */
const connectedHandles = ((): Set<StoreHandle> => {
  const shared = globalThis as unknown as Record<symbol, Set<StoreHandle>>;
  const name = Symbol.for("memory-sync.sqlite-handles");
  if (!shared[name]) {
    shared[name] = new Set();
    // The binding would close them without the lock, and merge a WAL that may be out of date.
    process.on("exit", () => {
      for (const handle of shared[name] ?? []) handle.disconnect();
    });
  }
  return shared[name];
})();

/**
 * One connection to the store at a path, opened again whenever its files are replaced, or it is upgraded or becomes
 * writable. Every method may throw SQLite's "locked", and can then be tried again.
 */
export class StoreHandle {
  readonly guard: FileGuard;
  private readonly history: HistoryGuard<SeenState>;
  private readonly walGuard = new WalGuard();
  private opened: OpenFile | undefined;
  /** On a store of the original, this is a session on a copy of it. */
  private session: Session | undefined;
  private copiedVersion: number | undefined;
  private tidiedAt = 0;
  private cannotRenumber = false;
  private closed = false;

  constructor(
    readonly file: string,
    private readonly options: BackendOptions,
  ) {
    this.guard = new FileGuard(file);
    this.history = new HistoryGuard(file, options.notify);
  }

  /** As it stands, with no look at the files. */
  get connection(): Connection | undefined {
    return this.opened?.db;
  }

  get isFrozen(): boolean {
    return this.opened?.access === "frozen";
  }

  now(): number {
    return Date.now() + (this.options.clockOffset?.() ?? 0);
  }

  /** False when there is no store and `create` is false. */
  open(create: boolean): boolean {
    this.connect(() => openForReading(this.file));
    if (!create || this.opened?.layout === "current") return this.opened !== undefined;
    if (!this.opened) makeStoreFolder(dirname(this.file));
    const { marker } = this.guard;
    marker.take();
    try {
      if (!hasStore(this.file)) marker.highWater = 0;
      this.reconnectForWriting();
    } finally {
      marker.release();
    }
    return true;
  }

  /** `work` may run more than once. */
  read<T>(work: (session: Session) => T): T {
    for (let attempt = 1; ; attempt++) {
      const session = this.readable();
      let result: T;
      try {
        result = work(session);
      } catch (error) {
        this.guard.distrustLastLook();
        if (this.wasDisturbed(attempt)) continue;
        throw error;
      }
      if (!this.wasDisturbed(attempt) && !this.renumberIfDue(session)) return result;
    }
  }

  write<T>(work: (session: Session) => T): T {
    const session = this.lock();
    try {
      const result = work(session);
      if (Math.abs(Date.now() - this.tidiedAt) >= TIDY_MS) this.tidy(session);
      return result;
    } catch (error) {
      // SQLite settles at open whether a connection can write, and permissions may be put right later.
      if (faultOf(error) === "read-only") this.disconnect();
      throw error;
    } finally {
      this.guard.marker.release();
    }
  }

  /** Takes the marker's lock, which the caller releases, and gives a session that can write. */
  lock(): Session {
    const { guard } = this;
    if (!this.opened) this.connected();
    guard.marker.take();
    try {
      const { layout, access } = this.connected(this.options.durability === "disk");
      guard.refuseIfHardLinked();
      if (layout !== "current" || access !== "write") this.reconnectForWriting();
      const session = this.session as Session;
      // An earlier version merges the WAL without a word, until the store is upgraded and refuses it.
      if (session.hasOlderFormat()) guard.marker.stamp = "";
      else guard.stamp();
      return session;
    } catch (error) {
      guard.marker.release();
      throw error;
    }
  }

  /** Under the lock. */
  emptyWal(waitMs: number): void {
    this.guard.changingDatabase(() => mergeWal((this.session as Session).db, waitMs));
  }

  /** What has happened to the files under a transaction that is open. */
  lookDuringTransaction(): FileChange {
    if (this.opened?.access === "frozen") return this.opened.isCurrent() ? "none" : "replaced";
    const change = this.opened ? this.guard.look(true) : "replaced";
    return change === "unlocked" ? "none" : change;
  }

  /** The connection to the file itself, which for a store of the original is not that of its session. */
  fileConnection(): Connection {
    return this.connected().db;
  }

  /** True when the next write would upgrade the store. */
  hasOlderFormat(): boolean {
    return this.readable().hasOlderFormat() || this.opened?.layout === "original";
  }

  close(mayWait = false): void {
    this.disconnect(mayWait);
    this.closed = true;
    this.guard.marker.close();
  }

  disconnect(mayWait = false): void {
    const { opened, session, guard } = this;
    if (!opened) return;
    const close = () => {
      if (guard.marker.isHeld && this.history.revision > guard.marker.highWater && !session?.lostThrough) {
        guard.marker.highWater = this.history.revision;
      }
      opened.db.close();
    };
    if (opened.access === "write" && this.company().length === 0) guard.disconnect(close, mayWait);
    else opened.db.close();
    session?.db.close();
    guard.forgetConnection();
    connectedHandles.delete(this);
    this.opened = this.session = this.copiedVersion = undefined;
  }

  /** A merge during a read is harmless unless the reader had lost its lock, which cannot be told. */
  private wasDisturbed(attempt: number): boolean {
    const change = this.follow(false);
    return change === "replaced" || (change !== "none" && attempt < 3);
  }

  /** An empty store is left for an import to fill. */
  private renumberIfDue(session: Session): boolean {
    if (!session.lostThrough || session.state.revision === 0 || this.cannotRenumber) return false;
    try {
      this.write((writable) => writable.write(() => {}));
    } catch (error) {
      if (!isUnwritable(error)) throw error;
      this.cannotRenumber = true;
      this.history.cannotRenumber();
    }
    return true;
  }

  private tidy({ db }: Session): void {
    this.tidiedAt = Date.now();
    if (this.history.revision > 0) this.guard.marker.highWater = this.history.revision;
    const due = this.walGuard.dueMerge(db);
    if (due) this.guard.changingDatabase(() => mergeWal(db, due.waitMs));
  }

  readable(): Session {
    const opened = this.connected();
    if (opened.layout === "current") return this.session as Session;
    const { db } = opened;
    const isUpgraded = db.transaction("BEGIN", () => {
      const version = db.dataVersion();
      if (version === this.copiedVersion) return false;
      if (layoutOf(db, this.file) !== "original") return true;
      const copy = copyOfOriginalStore(db, this.file);
      this.session?.db.close();
      this.session = copy;
      this.copiedVersion = version;
      return false;
    });
    if (!isUpgraded) return this.session as Session;
    this.disconnect();
    return this.readable();
  }

  /** Drops whatever a change to the files has outdated. */
  private follow(atOnce: boolean) {
    const { opened } = this;
    const change = !opened || opened.access === "frozen" ? this.lookDuringTransaction() : this.guard.look(atOnce);
    if (change === "replaced") this.disconnect();
    else if (change === "unlocked") {
      // SQLite takes its locks again only when the process has no connection left. An open transaction goes on without.
      const all = [this, ...this.company()];
      if (all.some(({ connection }) => connection?.isInTransaction)) {
        if (this.guard.marker.isHeld) this.forgetPages();
        return "none";
      }
      for (const handle of all) handle.disconnect();
    } else if (change === "written") this.forgetPages();
    return change;
  }

  private forgetPages(): void {
    this.opened?.db.exec("PRAGMA shrink_memory");
    this.session?.forget();
  }

  private connected(atOnce = false): OpenFile {
    this.follow(atOnce);
    return this.opened ?? this.reconnect();
  }

  private reconnect(): OpenFile {
    if (this.closed)
      throw new MemorySyncError("unavailable", `The store at ${dirname(this.file)} is closed. Open it again.`);
    if (this.open(false)) return this.opened as OpenFile;
    const message = `${this.file} was removed while in use. Put it back, or run "memory-sync --init" to start an empty store.`;
    throw new MemorySyncError("unavailable", message);
  }

  private reconnectForWriting(): void {
    let backup: string | undefined;
    this.connect(() => {
      this.guard.marker.stamp = "";
      const opened = openForWriting(this.file, this.now());
      try {
        if (opened.layout === "original") backup = upgradeOriginalStore(opened.db, this.file);
      } catch (error) {
        opened.db.close();
        throw error;
      }
      return { ...opened, layout: "current" };
    });
    if (backup)
      this.options.notify(`Upgraded ${this.file}; memory_sync.py can no longer use it. Its backup is ${backup}.`);
  }

  private connect(open: () => OpenFile | undefined): void {
    this.disconnect();
    for (const other of connectedHandles) if (other.guard.areReplaced()) other.disconnect();
    const opened = this.guard.connect(this.company()[0]?.guard, open);
    this.opened = opened;
    if (!opened) return;
    if (opened.access !== "frozen") connectedHandles.add(this);
    try {
      tune(opened.db, this.options.durability);
    } catch (error) {
      this.disconnect();
      throw error;
    }
    const watch = { history: this.history, guard: this.guard };
    if (opened.layout === "current") this.session = new Session(opened.db, this.file, watch);
  }

  /** The other handles of this process that are connected to the file that is at this path. */
  private company(): StoreHandle[] {
    return [...connectedHandles].filter((other) => other !== this && other.guard.isOn(this.file));
  }
}
