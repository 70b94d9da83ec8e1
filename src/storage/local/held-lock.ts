import type { Stats } from "node:fs";

const fs = process.getBuiltinModule("node:fs");
const report = Buffer.alloc(256);

/** A lock that SQLite holds on a file for this process. Only Linux tells whether it is still there. */
export class HeldLock {
  private constructor(private readonly info: number) {}

  /** Undefined if this process has no lock on the file, or the system does not say. */
  static on(file: Stats | undefined): HeldLock | undefined {
    if (!file || process.platform !== "linux" || !fs.existsSync("/proc/self/fd")) return undefined;
    for (const descriptor of fs.readdirSync("/proc/self/fd").reverse()) {
      try {
        const { ino, dev } = fs.fstatSync(Number(descriptor));
        if (ino !== file.ino || dev !== file.dev) continue;
        const lock = new HeldLock(fs.openSync(`/proc/self/fdinfo/${descriptor}`, "r"));
        if (!lock.isLost()) return lock;
        lock.close();
      } catch {
        // It has been closed since the listing.
      }
    }
    return undefined;
  }

  isLost(): boolean {
    try {
      return !report.toString("latin1", 0, fs.readSync(this.info, report, 0, report.length, 0)).includes("lock:");
    } catch {
      return true;
    }
  }

  close(): void {
    fs.closeSync(this.info);
  }
}
