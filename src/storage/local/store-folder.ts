import type { LocalLocation } from "../backend.js";
import { STORE_FILES } from "../location.js";
import { syncFolder } from "./sync-folder.js";

const fs = process.getBuiltinModule("node:fs");
const { basename, dirname, join, resolve } = process.getBuiltinModule("node:path");

/** Every file that a store may keep in its folder, as git names them. */
export const IGNORED = [
  "/shared_data.json",
  "/shared_memory.sqlite*",
  "/.memory-sync.*",
  "/.shared_data.tmp",
  "/.search-*",
  "/.lock",
];

/**
 * Readies the folder of a new store. Mail is private, so a folder made here is its owner's alone, and git is told to
 * leave the store out, since a checkout or reset would take it back in time. Returns the first folder that was made.
 */
export function makeStoreFolder(path: string): string | undefined {
  const first = fs.mkdirSync(path, { recursive: true, mode: 0o700 });
  const file = join(path, ".gitignore");
  const rules = fs.existsSync(file) ? fs.readFileSync(file, "latin1") : "";
  // A folder that was there may hold other things, or be a project's own.
  const missing = first ? ["*"] : IGNORED;
  if (!/^(\*|\/\.memory-sync\.\*)\r?$/m.test(rules)) {
    fs.appendFileSync(file, `${/[^\n]$/.test(rules) ? "\n" : ""}${missing.join("\n")}\n`);
  }
  // A new folder is on disk only once its parent is.
  for (let made = path; first && made.length >= first.length; made = dirname(made)) syncFolder(dirname(made));
  return first;
}

/** Where a file really is, or will be. Its locks belong beside it, however it is reached. */
export function behindLinks(file: string): string {
  let target = file;
  for (let hops = 0; hops < 40 && fs.lstatSync(target, { throwIfNoEntry: false })?.isSymbolicLink(); hops++) {
    target = resolve(fs.realpathSync(dirname(target)), fs.readlinkSync(target));
  }
  return target;
}

export const lockFolderOf = ({ path, backend }: LocalLocation): string =>
  dirname(behindLinks(join(path, STORE_FILES[backend])));

/** The end of the path need not exist yet. */
export function realPathOf(path: string): string {
  if (fs.existsSync(path)) return fs.realpathSync(path);
  return path === dirname(path) ? path : join(realPathOf(dirname(path)), basename(path));
}

/** For a lock file: whoever may write in the folder must be able to lock it, even if root came first. */
export function shareWithFolder(file: string): void {
  const { mode, uid, gid } = fs.statSync(dirname(file));
  try {
    if (!fs.lstatSync(file).isFile()) return;
    fs.chmodSync(file, mode & 0o666);
    fs.lchownSync(file, process.getuid?.() === 0 ? uid : -1, gid);
  } catch {
    // Another user made the file, or the file system has no owners.
  }
}
