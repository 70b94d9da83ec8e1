import type { Stats } from "node:fs";
import { renameOver } from "../local/rename-over.js";
import { behindLinks } from "../local/store-folder.js";
import { syncFolder } from "../local/sync-folder.js";
import { SPARE_FILE, STORE_FILES } from "../location.js";
import { byteLengthOf } from "./document.js";

const fs = process.getBuiltinModule("node:fs");
const { dirname, join } = process.getBuiltinModule("node:path");

export const codeOf = (error: unknown) => (error as NodeJS.ErrnoException).code;

/** The file's bytes, and what the file system said about it when they were known to be so. */
export interface FileContents {
  chunks: readonly Buffer[];
  stats: Stats;
  at: number;
}

const REPLACED = ".memory-sync.replaced";

export type Syncing = "file and folder" | "file" | "none";

/** File times come from a clock that ticks this slowly, or every two seconds where they show no fraction. */
const TICK_MS = 20;
const tickOf = ({ ctimeMs }: Stats) => (ctimeMs % 1000 === 0 ? 2000 : TICK_MS);

const isSameFile = (a: Stats, b: Stats | undefined) =>
  a.mtimeMs === b?.mtimeMs && a.ctimeMs === b.ctimeMs && a.size === b.size && a.ino === b.ino;

/** `shared_data.json` as bytes: reading it, telling whether it changed, and replacing it in one step. */
export class DataFile {
  readonly path: string;

  constructor(readonly folder: string) {
    this.path = join(folder, STORE_FILES.file);
  }

  stat(): Stats | undefined {
    return fs.statSync(this.path, { throwIfNoEntry: false });
  }

  /** Undefined when there is no file. */
  read(): (FileContents & { bytes: Buffer }) | undefined {
    let descriptor: number;
    try {
      descriptor = fs.openSync(this.path, "r");
    } catch (error) {
      if (codeOf(error) === "ENOENT") return undefined;
      throw error;
    }
    try {
      // In this order, an edit during the read shows as a change afterwards.
      const at = Date.now();
      const stats = fs.fstatSync(descriptor);
      const bytes = fs.readFileSync(descriptor);
      return { bytes, chunks: [bytes], stats, at };
    } finally {
      fs.closeSync(descriptor);
    }
  }

  /**
   * Usually one `stat`. An edit in the same tick as the last one leaves the times as they were, so a file that
   * was seen that early is compared byte for byte. `replace` backdates its files to spare them this, and they
   * are compared once, after the tick, in case an edit put the time back.
   */
  isStill(seen: FileContents): boolean {
    const { stats, at } = seen;
    if (!isSameFile(stats, this.stat())) return false;
    const tick = tickOf(stats);
    if (Math.abs(at - stats.ctimeMs) >= tick) return true;
    if (Math.abs(at - stats.mtimeMs) >= tick && Math.abs(Date.now() - stats.ctimeMs) < tick) return true;
    const again = this.read();
    if (!again || !isSameFile(stats, again.stats) || !holds(again.bytes, seen.chunks)) return false;
    seen.at = again.at;
    return true;
  }

  /** Call it under the lock. Gives undefined, having changed nothing, if the file is no longer as in `previous`. */
  replace(chunks: Buffer[], previous: Stats | undefined, syncing: Syncing): FileContents | undefined {
    const target = behindLinks(this.path);
    // One name for every writer, so that those who are killed leave one file between them.
    const temporary = join(dirname(target), ".shared_data.tmp");
    const descriptor = createAfresh(temporary, previous ? previous.mode & 0o777 : 0o666);
    let seen: FileContents | undefined;
    try {
      if (previous) copyAccess(descriptor, previous);
      writeAll(descriptor, chunks);
      const time = backdated(previous) / 1000;
      fs.futimesSync(descriptor, time, time);
      if (syncing !== "none") fs.fsyncSync(descriptor);
      const written = fs.fstatSync(descriptor);
      // An editor takes no lock, and may have saved since the file was read.
      if (previous ? !isSameFile(previous, this.stat()) : this.stat()) return undefined;
      renameOver(temporary, target);
      // The rename moved ctime. The rest stays as written, in case an edit has already followed.
      seen = { chunks, at: Date.now(), stats: Object.assign(written, { ctimeMs: fs.fstatSync(descriptor).ctimeMs }) };
    } finally {
      fs.closeSync(descriptor);
      if (!seen) fs.rmSync(temporary, { force: true });
    }
    if (syncing === "file and folder") syncFolder(dirname(target));
    saveSpare(join(dirname(target), SPARE_FILE), chunks, seen.stats);
    return seen;
  }

  /** What was last saved here, whatever an editor has put in its place. Its checksum tells whether it is whole. */
  spare(): Buffer | undefined {
    try {
      return fs.readFileSync(this.beside(SPARE_FILE));
    } catch {
      return undefined;
    }
  }

  /** Before an older copy becomes the store, which may not have been meant. */
  keepSpare(): void {
    if (fs.existsSync(this.beside(SPARE_FILE))) renameOver(this.beside(SPARE_FILE), this.beside(REPLACED));
  }

  private beside(name: string): string {
    return join(dirname(behindLinks(this.path)), name);
  }
}

/** In place and with no sync, which costs little. A commit stands whether or not this works. */
function saveSpare(path: string, chunks: Buffer[], like: Stats): void {
  try {
    const old = fs.lstatSync(path, { throwIfNoEntry: false });
    // A link may lead to the spare of a copied store.
    const isOurs =
      old?.isFile() && old.nlink === 1 && old.uid === like.uid && old.gid === like.gid && old.mode === like.mode;
    const descriptor = isOurs ? fs.openSync(path, "r+") : createAfresh(path, like.mode & 0o777);
    try {
      if (!isOurs) copyAccess(descriptor, like);
      writeAll(descriptor, chunks);
      if (old && old.size > like.size) fs.ftruncateSync(descriptor, like.size);
    } finally {
      fs.closeSync(descriptor);
    }
  } catch {
    // Half of one is of no use, and a full disk needs the room.
    try {
      fs.unlinkSync(path);
    } catch {
      // It was never made.
    }
  }
}

function holds(bytes: Buffer, chunks: readonly Buffer[]): boolean {
  let at = 0;
  for (const chunk of chunks) {
    if (!chunk.equals(bytes.subarray(at, at + chunk.length))) return false;
    at += chunk.length;
  }
  return at === bytes.length;
}

/** A tick ago, so that any edit moves it, and after the last file's, whose inode and size may come round again. */
function backdated(previous: Stats | undefined): number {
  const time = Date.now() - TICK_MS - 5;
  const lead = previous ? previous.mtimeMs - time : -1;
  return lead > -0.01 && lead < 4 ? time + lead + 0.01 : time;
}

function createAfresh(path: string, mode: number): number {
  try {
    return fs.openSync(path, "wx", mode);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
    fs.unlinkSync(path);
    return fs.openSync(path, "wx", mode);
  }
}

function copyAccess(descriptor: number, { mode, uid, gid }: Stats): void {
  const fresh = fs.fstatSync(descriptor);
  if (fresh.uid !== uid || fresh.gid !== gid) {
    try {
      fs.fchownSync(descriptor, fresh.uid === 0 ? uid : fresh.uid, gid);
    } catch {
      // Only root gives a file away, and only a member gives it to a group.
    }
  }
  if (fresh.mode !== mode) fs.fchmodSync(descriptor, mode);
}

function writeAll(descriptor: number, chunks: Buffer[]): void {
  const written = fs.writevSync(descriptor, chunks);
  // A write that fills the disk comes back short with no error. Writing the rest brings the error out.
  if (written < byteLengthOf(chunks)) fs.writeFileSync(descriptor, Buffer.concat(chunks).subarray(written));
}
