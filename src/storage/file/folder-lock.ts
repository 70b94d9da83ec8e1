import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { sleep } from "../../time/sleep.js";
import { type LockFile, openLockFile } from "../local/lock-file.js";
import { FairLock, retryWhileBusy } from "../local/lock-wait.js";
import { MARK, Marker } from "../local/marker.js";
import { behindLinks } from "../local/store-folder.js";
import { MARKER_FILES } from "../location.js";
import { codeOf } from "./data-file.js";

const fs = process.getBuiltinModule("node:fs");
const { dirname, join } = process.getBuiltinModule("node:path");

/** The original holds its lock for milliseconds, so one this old was left when it was killed. */
const ABANDONED_MS = 30_000;

/**
 * The right to replace the data file: the marker's lock, then the kernel's, through a transaction on an empty SQLite
 * file, and then `.lock`, which keeps out memory_sync.py. Ours is a link to the marker, so it is never empty as the
 * original's is.
 */
export class FolderLock {
  marker: Marker;
  private readonly originalLock: string;
  private readonly fairLock: FairLock;
  private kernelLock: LockFile | undefined;

  constructor(private readonly dataFile: string) {
    this.originalLock = join(dirname(dataFile), ".lock");
    this.marker = new Marker("");
    this.fairLock = new FairLock(dirname(dataFile));
  }

  /** One call at a time. */
  async take(waitMs?: number): Promise<void> {
    const attempt = () => this.takeOwnLocks();
    await (waitMs === undefined
      ? this.fairLock.take(attempt)
      : retryWhileBusy(dirname(this.dataFile), attempt, waitMs));
    try {
      for (let waited = 0; !this.takeOriginalLock(); waited += 5) {
        if (waited >= (waitMs ?? limits.lockWaitMs)) throw this.heldByOriginal();
        this.marker.renewUntilReleased();
        await sleep(5);
      }
    } catch (error) {
      this.release({ keepOriginalOut: true });
      throw error;
    }
  }

  release({ keepOriginalOut }: { keepOriginalOut: boolean }): void {
    try {
      if (!keepOriginalOut) fs.unlinkSync(this.originalLock);
    } catch {
      // The write has landed, and the next writer takes over a lock that is left.
    }
    this.kernelLock?.database.exec("ROLLBACK");
    this.marker.release();
    this.fairLock.release();
  }

  close(): void {
    this.kernelLock?.database.close();
    this.kernelLock = undefined;
    this.marker.close();
  }

  private takeOwnLocks(): void {
    const folder = dirname(behindLinks(this.dataFile));
    const path = join(folder, MARKER_FILES.file);
    if (path !== this.marker.path) {
      this.close();
      this.marker = new Marker(path);
    }
    for (;;) {
      this.marker.take();
      try {
        this.kernelLock ??= openLockFile(join(folder, ".memory-sync.lock"));
        const { database, path, inode } = this.kernelLock;
        database.exec("BEGIN EXCLUSIVE");
        // A lock on a file that has since been deleted keeps nobody out.
        if (fs.statSync(path, { throwIfNoEntry: false })?.ino === inode && this.marker.isCurrent()) return;
      } catch (error) {
        this.marker.release();
        throw error;
      }
      this.close();
    }
  }

  private takeOriginalLock(): boolean {
    if (this.createOriginalLock()) return true;
    try {
      const { size, mtimeMs } = fs.statSync(this.originalLock);
      // Under our own locks, a marked one can only be a leftover of ours.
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
        fs.linkSync(this.marker.path, this.originalLock);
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
