import type { Stats } from "node:fs";
import { pathToFileURL } from "node:url";
import { MemorySyncError, messageOf } from "../../errors.js";
import { unsafeFileSystem } from "../local/file-system.js";
import { HeldLock } from "../local/held-lock.js";
import { faultOf, lockedError } from "../local/local-errors.js";
import { Marker } from "../local/marker.js";
import { bootId, mappingOf } from "../local/processes.js";
import { type Database, openDatabase } from "../local/sqlite-binding.js";
import { realPathOf } from "../local/store-folder.js";
import { MARKER_FILES } from "../location.js";
import { Connection } from "./connection.js";
import { FORMAT } from "./format.js";
import { hasBareWal } from "./store-file.js";
import { mergeWal } from "./wal-guard.js";

const fs = process.getBuiltinModule("node:fs");
const { dirname, join } = process.getBuiltinModule("node:path");

type Files = Record<"database" | "wal" | "index", Stats | undefined>;

/** "written" is by a merge of the WAL, or by a copy over the database. "unlocked" is in this process. */
export type FileChange = "none" | "written" | "unlocked" | "replaced";

/** How long an open waits for one holder of the lock. A writer that keeps it longer is importing, migrating or stopped. */
const OPEN_WAIT_MS = 300;
/** Only for another that is closing too: whoever holds the lock for longer will merge the WAL later. */
const CLOSE_WAIT_MS = 20;

const stat = (path: string) => fs.statSync(path, { throwIfNoEntry: false });
const isSameContent = (a: Stats | undefined, b: Stats | undefined) =>
  a?.ino === b?.ino && a?.size === b?.size && a?.mtimeMs === b?.mtimeMs;
const identityOf = (stats: Stats | undefined) =>
  stats ? `${stats.ino.toString(36)}.${Math.floor(stats.birthtimeMs).toString(36)}` : "none";

/**
 * Keeps the database, its WAL and the WAL's index belonging together, which SQLite leaves to the kernel's locks.
 *
 * A process that has lost those locks (see `Marker`) looks to the others as if it had died. They then merge and
 * delete its WAL, always under the marker's lock and never in place, so it only has to notice new files and connect
 * again. On Linux it also notices the loss itself, and connects again at once. The marker's stamp names the database that the WAL continues, which exposes a copy made over it.
 */
export class FileGuard {
  readonly marker: Marker;
  private files: Files = { database: undefined, wal: undefined, index: undefined };
  private indexLock: HeldLock | undefined;
  private lookedAt = 0;
  private checkedStamp = "";
  private isLockBusy = false;
  private closingSince: number | undefined;
  /** It connected without the lock, so SQLite may have opened files that were replaced before `files` was taken. */
  private isInDoubt = false;

  constructor(private readonly file: string) {
    this.marker = new Marker(join(dirname(file), MARKER_FILES.sqlite));
  }

  get inode(): number {
    return this.files.database?.ino ?? 0;
  }

  isOn(path: string): boolean {
    const [named, { database }] = [stat(path), this.files];
    return named !== undefined && named.ino === database?.ino && named.dev === database.dev;
  }

  /** Runs `connect`. Where this process is connected already, SQLite shares what that `company` has open. */
  connect<T>(company: FileGuard | undefined, connect: () => T): T {
    const { marker } = this;
    const isFirstInProcess = company === undefined;
    this.reopenMarkerIfReplaced();
    const hasMarker = marker.refresh();
    // If SQLite sees no other process it rebuilds the index, which would undo a commit that was being made meanwhile.
    const mayRebuild = isFirstInProcess && hasMarker && !unsafeFileSystem(dirname(this.file));
    const tookLock = mayRebuild && !marker.isHeld && this.tryLock(() => this.isHeldForLong());
    try {
      this.refuseIfOverwritten();
      if (mayRebuild && stat(this.file)?.size && stat(`${this.file}-shm`)) this.retireAbandonedIndex();
      else if (isFirstInProcess && hasMarker) this.refuseStaleMapping(mappingOf(this.indexPath()));
      const connected = connect();
      this.files = this.statAll();
      this.isInDoubt = company ? company.isInDoubt || company.areReplaced(this.files) : !marker.isHeld;
      this.indexLock = HeldLock.on(this.files.index);
      this.distrustLastLook();
      this.checkedStamp = "";
      return connected;
    } finally {
      if (tookLock) marker.release();
    }
  }

  /** What has happened to the files since the last look. Looking costs as much as a read, so once a millisecond does. */
  look(atOnce = false): FileChange {
    const mustReconnect = this.isInDoubt && this.marker.isHeld;
    const now = Date.now();
    const isRecent = now === this.lookedAt && (!this.marker.isHeld || this.marker.stamp === this.checkedStamp);
    if (isRecent && !mustReconnect && (!atOnce || isSameContent(stat(this.file), this.files.database))) return "none";
    const files = this.statAll(this.files.wal);
    if (this.areReplaced(files)) return "replaced";
    const wasWritten = !isSameContent(files.database, this.files.database);
    if (wasWritten || this.marker.isHeld) {
      this.reopenMarkerIfReplaced();
      if (wasWritten || this.marker.stamp !== this.checkedStamp || !this.checkedStamp) this.refuseIfOverwritten();
    }
    this.files = files;
    this.lookedAt = now;
    if (mustReconnect) return "unlocked";
    return wasWritten ? "written" : this.indexLock?.isLost() ? "unlocked" : "none";
  }

  /** After the connection has been closed. */
  forgetConnection(): void {
    this.indexLock?.close();
    this.indexLock = undefined;
  }

  /** Makes the next look a full one. */
  distrustLastLook(): void {
    this.lookedAt = 0;
  }

  areReplaced({ database, wal, index }: Files = this.statAll()): boolean {
    const { files } = this;
    // Another program resets the index in place, and this process may have more of it mapped than is left.
    if ((index?.size ?? 0) < (files.index?.size ?? 0)) return true;
    return database?.ino !== files.database?.ino || wal?.ino !== files.wal?.ino || index?.ino !== files.index?.ino;
  }

  /** Each hard link would get a WAL and locks of its own, and their writers would overwrite each other's pages. */
  refuseIfHardLinked(): void {
    if ((this.files.database?.nlink ?? 1) <= 1) return;
    const message = `${this.file} has a hard link elsewhere, as cp -l makes, so a write could damage both stores. Nothing was changed. Remove the other link, or stop whatever uses the store and replace its folder with a real copy.`;
    throw new MemorySyncError("unavailable", message);
  }

  /** Under the lock, after a look, and before anything is added to the WAL. */
  stamp(): void {
    if (this.checkedStamp && this.marker.stamp === this.checkedStamp) return;
    this.marker.stamp = this.checkedStamp = stampOf(this.files);
  }

  /** Runs what may write to the database itself. Call it under the lock. */
  changingDatabase(change: () => void): void {
    const wasStamped = this.marker.stamp !== "";
    this.marker.stamp = this.checkedStamp = "";
    try {
      change();
    } finally {
      const files = this.statAll();
      this.files.database = files.database;
      if (wasStamped) this.marker.stamp = this.checkedStamp = stampOf(files);
    }
  }

  /**
   * Runs `close` for this process's last connection. SQLite merges and deletes the WAL then, if it sees no other
   * process. With `mayWait` this throws `lockedError` for a while before it settles for leaving the WAL as it is.
   */
  disconnect(close: () => void, mayWait: boolean): void {
    const { marker } = this;
    const wasHeld = marker.isHeld;
    try {
      // Nobody who goes by the marker has written, or else SQLite sees for itself that the file has gone.
      const needsNoCare = (!marker.refresh() && !this.areReplaced()) || stat(this.file)?.ino !== this.inode;
      if (needsNoCare) close();
      else if (this.mayMerge(mayWait)) this.changingDatabase(close);
      else this.withoutMerging(close);
      this.closingSince = undefined;
    } finally {
      if (!wasHeld) marker.release();
    }
  }

  /** Takes the lock, if it is to be had. */
  private mayMerge(mayWait: boolean): boolean {
    if (this.areReplaced() || this.isInDoubt) return false;
    this.closingSince ??= Date.now();
    const hasWaited = () => !mayWait || Date.now() - (this.closingSince ?? 0) >= CLOSE_WAIT_MS;
    return (this.marker.isHeld || this.tryLock(hasWaited)) && !this.areReplaced() && !this.isOverwritten();
  }

  private isHeldForLong(): boolean {
    return this.marker.holders().some(({ heldMs }) => heldMs >= OPEN_WAIT_MS);
  }

  /** A connection that only reads never merges, so it is made the last to close. */
  private withoutMerging(close: () => void): void {
    let last: Database | undefined;
    try {
      last = openDatabase(this.file, { readOnly: true });
      last.exec("PRAGMA locking_mode = EXCLUSIVE; PRAGMA schema_version");
    } catch {
      // In that mode it fails before it touches the WAL or the index, and keeps the shared lock that it took.
    }
    close();
    last?.close();
  }

  /** SQLite would reset the index in place, under a process that has lost its locks and still has it mapped. */
  private retireAbandonedIndex(): void {
    if (Number.parseInt(this.marker.stamp, 10) > FORMAT) return;
    const mapping = this.mappingAsReader();
    this.refuseStaleMapping(mapping);
    if (mapping === "current") return;
    if (!this.marker.isHeld) {
      // The writer that has the marker's lock is one that has lost the others.
      if (mapping === "none" && this.isLockBusy) throw lockedError(this.marker.holders()[0]?.pid);
      return;
    }
    let alone: Connection | undefined;
    try {
      alone = new Connection(this.file, { exclusive: true });
    } catch {
      // It is in use, or has a fault that the real connection will report.
      if (mapping === undefined) return;
    }
    this.changingDatabase(() => {
      try {
        // First, so that whoever then meets the emptied WAL finds out why.
        fs.rmSync(`${this.file}-shm`, { force: true });
        if (alone) mergeWal(alone, 0);
      } finally {
        alone?.close();
      }
    });
  }

  /** A connection that may not write to the index maps it only if some process has a lock on it. */
  private mappingAsReader(): ReturnType<typeof mappingOf> {
    if (process.platform !== "linux") return undefined;
    let reader: Connection | undefined;
    try {
      if (!hasBareWal(this.file)) {
        reader = new Connection(`${pathToFileURL(this.file).href}?readonly_shm=1`, { readOnly: true });
        return mappingOf(this.indexPath());
      }
    } catch (error) {
      // Such a connection gives up in those words on a WAL whose header is torn, and would at every try.
      if (faultOf(error) === "busy" && !messageOf(error).includes("locking protocol")) throw error;
    } finally {
      reader?.close();
    }
    return mappingOf(this.indexPath()) === "deleted" ? "deleted" : undefined;
  }

  /** Another thread still has the old index, which SQLite would share with this one. */
  private refuseStaleMapping(mapping: ReturnType<typeof mappingOf>): void {
    if (mapping === "deleted") throw lockedError(process.pid);
  }

  private indexPath(): string {
    return `${realPathOf(this.file)}-shm`;
  }

  /** Throws `lockedError`, to be called again, until it `givesUp`. */
  private tryLock(givesUp: () => boolean): boolean {
    try {
      this.marker.take();
    } catch (error) {
      this.isLockBusy = faultOf(error) === "busy";
      if (this.isLockBusy && !givesUp()) throw error;
    }
    return this.marker.isHeld;
  }

  private reopenMarkerIfReplaced(): void {
    const { marker } = this;
    if (marker.isCurrent()) return;
    const wasHeld = marker.isHeld;
    marker.close();
    this.checkedStamp = "";
    if (wasHeld) throw lockedError();
  }

  private isOverwritten(): boolean {
    const { marker } = this;
    const stamp = marker.refresh() ? marker.stamp : "";
    const files = this.statAll();
    const actual = stampOf(files);
    this.checkedStamp = stamp === actual ? stamp : "";
    if (withoutIndex(stamp) === withoutIndex(actual) || !files.wal?.size || !files.database?.size) return false;
    // A merge that began meanwhile has changed the stamp.
    return describes(stamp, actual, files.wal) && marker.refresh() && marker.stamp === stamp;
  }

  private refuseIfOverwritten(): void {
    if (!this.isOverwritten()) return;
    const { file } = this;
    const message = `${file} was overwritten while the store was in use, and the recent commits in ${file}-wal do not belong to it. Nothing was changed. Stop whatever uses the store. To keep the copy, delete the -wal and -shm files; if the file was only touched, delete ${this.marker.path}.`;
    throw new MemorySyncError("corrupt", message);
  }

  /**
   * Asking for the WAL's times makes Linux record its next change exactly, which doubles the cost of the commit's
   * sync. So a `known` one is only looked for: whoever replaces it replaces the index too.
   */
  private statAll(known?: Stats): Files {
    const path = `${this.file}-wal`;
    const wal = known && fs.existsSync(path) ? known : stat(path);
    return { database: stat(this.file), wal, index: stat(`${this.file}-shm`) };
  }
}

/** The index is named only so that a writer sees at a glance that it was replaced. */
function stampOf({ database, wal, index }: Files): string {
  const ofIndex = index?.ino.toString(36).slice(-4) ?? "none";
  return [FORMAT, bootId(), identityOf(wal), identityOf(database), database?.size, database?.mtimeMs, ofIndex].join(
    " ",
  );
}

const withoutIndex = (stamp: string) => stamp.slice(0, stamp.lastIndexOf(" "));

/** A stamp from before a restart may not have reached the disk, and one that names neither file came in a copy. */
function describes(stamp: string, actual: string, wal: Stats): boolean {
  const [format, boot, walId, databaseId] = stamp.split(" ");
  const now = actual.split(" ");
  if (format !== now[0]) return false;
  // It is of a closed store, whose copy was put beside another's WAL.
  if (walId === "none") return wal.birthtimeMs > Date.now() - process.getBuiltinModule("node:os").uptime() * 1000;
  return boot === now[1] && (walId === now[2] || databaseId === now[3]);
}
