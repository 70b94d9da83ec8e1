import { dirname } from "node:path";
import { MemorySyncError } from "../../errors.js";
import type { BackendOptions } from "../backend.js";
import { faultOf } from "../local/local-errors.js";
import type { Connection } from "./connection.js";
import { layoutOf } from "./format.js";
import { copyOfOriginalStore, upgradeOriginalStore } from "./original-store.js";
import { Session } from "./session.js";
import { tune } from "./settings.js";
import { type OpenFile, openForReading, openForWriting } from "./store-file.js";

/**
 * One connection to the store at a path, opened again whenever the file is replaced, upgraded or becomes
 * writable. Every method may throw SQLite's "locked", and can then be tried again.
 */
export class StoreHandle {
  private opened: OpenFile | undefined;
  /** On a store of the original, this is a session on a copy of it. */
  private session: Session | undefined;
  private copiedVersion: number | undefined;
  private checkedAt = 0;
  private closed = false;

  constructor(
    readonly file: string,
    private readonly options: BackendOptions,
  ) {}

  now(): number {
    return Date.now() + (this.options.clockOffset?.() ?? 0);
  }

  /** False when there is no store and `create` is false. */
  open(create: boolean): boolean {
    this.adopt(openForReading(this.file));
    if (create && this.opened?.layout !== "current") this.reopenForWriting();
    return this.opened !== undefined;
  }

  /** `work` may run more than once. */
  read<T>(work: (session: Session) => T): T {
    for (;;) {
      const session = this.readable();
      try {
        const result = work(session);
        if (!this.isStale()) return result;
      } catch (error) {
        if (!this.isStale()) throw error;
      }
      this.adopt(undefined);
    }
  }

  write<T>(work: (session: Session) => T): T {
    try {
      return work(this.writable());
    } catch (error) {
      // SQLite settles at open whether a connection can write, and permissions may be put right later.
      if (faultOf(error) === "read-only") this.adopt(undefined);
      throw error;
    }
  }

  /** True when a connection that takes no locks may have read from a file that was being written. */
  isStale(): boolean {
    return this.opened?.access === "frozen" && !this.opened.isCurrent();
  }

  /** The connection to the file itself, which for a store of the original is not that of its session. */
  fileConnection(): Connection {
    return this.connected().db;
  }

  /** True when the next write would upgrade the store. */
  hasOlderFormat(): boolean {
    return this.read((session) => session.read(() => session.hasOlderFormat)) || this.opened?.layout === "original";
  }

  close(): void {
    this.closed = true;
    this.adopt(undefined);
  }

  private readable(): Session {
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
    this.adopt(undefined);
    return this.readable();
  }

  private writable(): Session {
    if (this.options.durability === "disk") this.checkedAt = 0;
    const { layout, access } = this.connected();
    if (layout !== "current" || access !== "write") this.reopenForWriting();
    return this.session as Session;
  }

  /** SQLite would carry on in a file that was deleted. Looking costs half a read, so once a millisecond does. */
  private connected(): OpenFile {
    const now = Date.now();
    if (this.opened && (now === this.checkedAt || this.opened.isCurrent())) {
      this.checkedAt = now;
      return this.opened;
    }
    if (this.closed)
      throw new MemorySyncError("unavailable", `The store at ${dirname(this.file)} is closed. Open it again.`);
    this.adopt(undefined);
    if (this.open(false)) return this.opened as OpenFile;
    const message = `${this.file} was removed while in use. Put it back, or run "memory-sync --init" to start an empty store.`;
    throw new MemorySyncError("unavailable", message);
  }

  private reopenForWriting(): void {
    this.adopt(undefined);
    const opened = openForWriting(this.file, this.now());
    let backup: string | undefined;
    try {
      if (opened.layout === "original") backup = upgradeOriginalStore(opened.db, this.file);
    } catch (error) {
      opened.db.close();
      throw error;
    }
    this.adopt({ ...opened, layout: "current" });
    if (backup)
      this.options.notify(`Upgraded ${this.file}; memory_sync.py can no longer use it. Its backup is ${backup}.`);
  }

  private adopt(opened: OpenFile | undefined): void {
    this.session?.db.close();
    this.opened?.db.close();
    this.opened = this.session = this.copiedVersion = undefined;
    try {
      if (opened) tune(opened.db, this.options.durability);
    } catch (error) {
      opened?.db.close();
      throw error;
    }
    this.opened = opened;
    if (opened?.layout === "current") this.session = new Session(opened.db, this.file);
  }
}
