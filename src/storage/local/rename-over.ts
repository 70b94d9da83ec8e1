const fs = process.getBuiltinModule("node:fs");

const WAITS_MS = [1, 2, 5, 10, 20, 50, 100, 200, 400, 800];

/** On Windows a scanner or a reader that has the file open refuses the rename, but only for a moment. */
export function renameOver(from: string, to: string): void {
  for (const waitMs of process.platform === "win32" ? WAITS_MS : []) {
    try {
      fs.renameSync(from, to);
      return;
    } catch (error) {
      if (!["EPERM", "EACCES", "EBUSY"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, waitMs);
  }
  fs.renameSync(from, to);
}
