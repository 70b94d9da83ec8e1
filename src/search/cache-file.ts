import { closeSync, lstatSync, mkdirSync, openSync, rmSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { homeFolder } from "../config/config-file.js";
import type { Location } from "../storage/backend.js";
import { unsafeFileSystem } from "../storage/local/file-system.js";
import { describeLocation } from "../storage/location.js";

/** Covers the tables, the words and the documents. It is in the file's name, so two versions never share a file. */
const FORMAT = 2;

/** SQLite's name for a database that only this connection sees, and that goes when it closes. */
export const TEMPORARY = "";

export const cacheIn = (folder: string): string =>
  join(folder, `.search-${FORMAT}-${process.getuid?.() ?? "user"}.sqlite`);

/** Where a store's index may live, best first. Each user has their own, which no other user can read. */
export function* cachePlaces(location: Location): Generator<string> {
  if (location.backend !== "postgres" && !unsafeFileSystem(location.path)) {
    yield cacheIn(location.path);
  }
  // An edit to a read-only file store gets no place in the log, so an index that was kept would miss it.
  if (location.backend !== "file") {
    const { createHash } = process.getBuiltinModule("node:crypto");
    const name = createHash("sha256").update(describeLocation(location)).digest("hex").slice(0, 24);
    const folder = userCache();
    if (folder) yield join(folder, `search-${FORMAT}-${name}.sqlite`);
  }
  yield TEMPORARY;
}

export function userCacheFolder(): string {
  const { XDG_CACHE_HOME, LOCALAPPDATA } = process.env;
  const named = [XDG_CACHE_HOME, LOCALAPPDATA].find((path) => path !== undefined && isAbsolute(path));
  const usual = process.platform === "darwin" ? "Library/Caches" : ".cache";
  return join(named ?? join(homeFolder(), usual), "memory-sync");
}

function userCache(): string | undefined {
  try {
    const folder = userCacheFolder();
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return unsafeFileSystem(folder) ? undefined : folder;
  } catch {
    return undefined;
  }
}

/** Makes the file if need be. False if it cannot be made, or if what is there is not this user's alone. */
export function claimCacheFile(path: string): boolean {
  if (path === TEMPORARY) return true;
  try {
    // Only ever a new file: closing a descriptor of one that is in use would drop this process's locks on it.
    closeSync(openSync(path, "wx", 0o600));
    // Nothing else would ever remove the index of the format before.
    removeCacheFile(join(dirname(path), basename(path).replace(`search-${FORMAT}-`, `search-${FORMAT - 1}-`)));
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") return false;
  }
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) return false;
  if (process.platform === "win32") return true;
  if (stats.uid !== process.getuid?.()) return false;
  // A copy or a chmod -R has opened it to others.
  return (stats.mode & 0o077) === 0 || (removeCacheFile(path) && claimCacheFile(path));
}

export function removeCacheFile(path: string): boolean {
  if (path === TEMPORARY) return false;
  try {
    for (const suffix of ["-wal", "-shm", ""]) rmSync(path + suffix, { force: true });
    return true;
  } catch {
    return false;
  }
}
