import { setTimeout as sleep } from "node:timers/promises";
import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { FairLock, retryWhileBusy } from "../local/lock-wait.js";
import { type Database, openDatabase } from "../local/sqlite-binding.js";
import { codeOf } from "./data-file.js";

const fs = process.getBuiltinModule("node:fs");
const { join } = process.getBuiltinModule("node:path");

const MARK = "memory-sync ";
const markerText = (revision: number) => `${MARK}${String(revision).padStart(16, "0")}\n`;
const MARKER_BYTES = markerText(0).length;

/** The original holds its lock for milliseconds, so one this old was left when it was killed. */
const ABANDONED_MS = 30_000;

interface Handles {
  database: Database;
  inode: number;
  marker: number;
}

/**
 * The right to replace the data file, which is two locks. The kernel's, through a transaction on an empty SQLite
 * file, dies with its process and keeps out this program. `.lock` keeps out memory_sync.py: ours is a link to a
 * marker file, so it is never empty as the original's is. The marker also holds the last revision that was saved.
 */
export class FolderLock {
  private readonly kernelLock: string;
  private readonly originalLock: string;
  private readonly markerFile: string;
  private readonly fairLock: FairLock;
  private handles: Handles | undefined;

  constructor(private readonly folder: string) {
    this.kernelLock = join(folder, ".memory-sync.lock");
    this.originalLock = join(folder, ".lock");
    this.markerFile = join(folder, ".memory-sync.marker");
    this.fairLock = new FairLock(folder);
  }

  /** One call at a time. */
  async take(waitMs?: number): Promise<void> {
    const attempt = () => this.takeKernelLock();
    await (waitMs === undefined ? this.fairLock.take(attempt) : retryWhileBusy(this.folder, attempt, waitMs));
    try {
      for (let waited = 0; !this.takeOriginalLock(); waited += 5) {
        if (waited >= (waitMs ?? limits.lockWaitMs)) throw this.heldByOriginal();
        await sleep(5);
      }
    } catch (error) {
      this.handles?.database.exec("ROLLBACK");
      throw error;
    }
  }

  release({ keepOriginalOut }: { keepOriginalOut: boolean }): void {
    try {
      if (!keepOriginalOut) fs.unlinkSync(this.originalLock);
    } catch {
      // The write has landed, and the next writer takes over a lock that is left.
    }
    this.handles?.database.exec("ROLLBACK");
    this.fairLock.release();
  }

  /** The last revision saved here, or 0. It is read under the lock. */
  get highWater(): number {
    const bytes = Buffer.allocUnsafe(MARKER_BYTES);
    const length = fs.readSync((this.handles as Handles).marker, bytes, 0, MARKER_BYTES, 0);
    return Number(bytes.toString("latin1", MARK.length, length)) || 0;
  }

  set highWater(revision: number) {
    try {
      fs.writeSync((this.handles as Handles).marker, markerText(revision), 0);
    } catch {
      // The write has landed and must be acknowledged. A mark that lags does no harm.
    }
  }

  close(): void {
    const { handles } = this;
    this.handles = undefined;
    handles?.database.close();
    if (handles) fs.closeSync(handles.marker);
  }

  private takeKernelLock(): void {
    for (;;) {
      this.handles ??= this.open();
      this.handles.database.exec("BEGIN EXCLUSIVE");
      // A lock on a file that has since been deleted keeps nobody out.
      if (fs.statSync(this.kernelLock, { throwIfNoEntry: false })?.ino === this.handles.inode) return;
      this.close();
    }
  }

  private open(): Handles {
    // Only SQLite opens this file: closing any other descriptor for it would drop the process's lock.
    const database = openDatabase(this.kernelLock);
    let marker: number | undefined;
    try {
      // On a file that it cannot write, SQLite would begin the transaction and lock nothing.
      fs.accessSync(this.kernelLock, fs.constants.W_OK);
      const inode = fs.statSync(this.kernelLock).ino;
      database.exec("PRAGMA journal_mode = MEMORY");
      marker = fs.openSync(this.markerFile, fs.constants.O_RDWR | fs.constants.O_CREAT | fs.constants.O_NOFOLLOW);
      if (fs.fstatSync(marker).size === 0) {
        fs.writeSync(marker, MARK, 0);
        this.shareWithFolder();
      }
      return { database, inode, marker };
    } catch (error) {
      database.close();
      if (marker !== undefined) fs.closeSync(marker);
      throw error;
    }
  }

  /** Whoever may write in the folder must be able to lock it, even if root came first. */
  private shareWithFolder(): void {
    const { mode, uid, gid } = fs.statSync(this.folder);
    for (const file of [this.kernelLock, this.markerFile]) {
      try {
        if (!fs.lstatSync(file).isFile()) continue;
        fs.chmodSync(file, mode & 0o666);
        fs.lchownSync(file, process.getuid?.() === 0 ? uid : -1, gid);
      } catch {
        // Another user made the file, or the file system has no owners.
      }
    }
  }

  private takeOriginalLock(): boolean {
    if (this.createOriginalLock()) return true;
    try {
      const { size, mtimeMs } = fs.statSync(this.originalLock);
      // Under the kernel lock, a marked one can only be a leftover of ours.
      if (size > 0 && fs.readFileSync(this.originalLock, "latin1").startsWith(MARK)) return true;
      if (Math.abs(Date.now() - mtimeMs) < ABANDONED_MS) return false;
      fs.unlinkSync(this.originalLock);
    } catch (error) {
      if (codeOf(error) !== "ENOENT") throw error;
    }
    return this.createOriginalLock();
  }

  private createOriginalLock(): boolean {
    try {
      try {
        fs.linkSync(this.markerFile, this.originalLock);
      } catch (error) {
        if (codeOf(error) === "EEXIST") throw error;
        // Some file systems have no hard links.
        fs.writeFileSync(this.originalLock, MARK, { flag: "wx" });
      }
      return true;
    } catch (error) {
      if (codeOf(error) === "EEXIST") return false;
      throw error;
    }
  }

  private heldByOriginal(): MemorySyncError {
    const message = `memory_sync.py keeps ${this.originalLock} locked. Nothing was changed. Let it finish or stop it, then try again.`;
    return new MemorySyncError("unavailable", message);
  }
}
