import { readdirSync } from "node:fs";
import { join } from "node:path";
import { storesIn } from "../config/find-store.js";
import { show } from "../schemas/issues.js";
import type { LocalLocation } from "../storage/backend.js";
import { openBackend } from "../storage/drivers.js";
import { unsafeFileSystem } from "../storage/local/file-system.js";
import { stuckWriterIn } from "../storage/local/marker.js";
import { lockFolderOf } from "../storage/local/store-folder.js";
import { describeLocation, MARKER_FILES, STORE_FILES } from "../storage/location.js";
import { MovedStoreError } from "../storage/storage-errors.js";
import type { Store } from "../storage/store.js";
import { shellWord, shellWords } from "../text/shell-words.js";
import { type CheckContext, editCommand, type Finding, freeFolder, MOST_LISTED, restoreCommand } from "./finding.js";

/** What the backend finds when it reads the whole store. */
export async function checkIntegrity({ call, command }: CheckContext): Promise<Finding[]> {
  const { store } = call.engine;
  const { location } = store;
  const mount = location.backend === "postgres" ? undefined : unsafeFileSystem(location.path);
  return (await store.read((backend) => backend.inspect())).map((message): Finding => {
    const found = (check: Finding["check"], fix: string) => ({ severity: "problem" as const, check, message, fix });
    if (mount && message.includes(` is on ${mount}`)) return found("setup", command("migrate", "--to", "LOCAL_FOLDER"));
    const setting = /^The server runs with (\w+) off/.exec(message)?.[1];
    if (setting) {
      return found("setup", `psql ADMIN_URL -c 'ALTER SYSTEM SET ${setting} = on' -c 'SELECT pg_reload_conf()'`);
    }
    // A copy counts everything afresh.
    return found("integrity", /by hand/.test(message) ? command("migrate", "--to", "NEW_PLACE") : restoreCommand);
  });
}

export async function checkFolder({ call }: CheckContext): Promise<Finding[]> {
  const { store } = call.engine;
  const { location } = store;
  if (location.backend === "postgres") return [];
  const { path } = location;
  const backend = storesIn(path).find((other) => other !== location.backend);
  if (!backend || !store.exists || (await isBackup({ backend, path }, store))) return [];
  const folder = freeFolder(`${path}_${backend}`);
  const files = `${shellWord(`${path}/${STORE_FILES[backend]}`)}${backend === "sqlite" ? "*" : ""}`;
  const message = `${path} holds both a file store and a SQLite store, so agents may be writing to different ones. This is the ${location.backend} one. Stop whatever uses the other, and move it out.`;
  const fix = `mkdir ${shellWord(folder)} && mv ${files} ${shellWord(folder)}`;
  return [{ severity: "problem", check: "setup", message, fix }];
}

export async function checkWriter({ call }: CheckContext): Promise<Finding[]> {
  const { location } = call.engine.store;
  if (location.backend === "postgres") return [];
  const writer = stuckWriterIn(join(lockFolderOf(location), MARKER_FILES[location.backend]));
  if (!writer) return [];
  const doing = writer.state === "stopped" ? "is stopped while it holds" : "keeps holding";
  const message = `Process ${writer.pid} ${doing} the write lock, so no other can write. Let it go on, or end it.`;
  return [{ severity: "problem", check: "store", message, fix: `kill -CONT ${writer.pid}` }];
}

/** As Dropbox, Syncthing and Nextcloud name them, and as iCloud, Google Drive and OneDrive do. */
const conflictedCopy = /^(shared_data|shared_memory)(.*[Cc]onflict.*|( \d+| ?\(\d+\)|-[A-Z][\w-]*)\.(json|sqlite))$/;

export async function checkCopies({ call }: CheckContext): Promise<Finding[]> {
  const { location } = call.engine.store;
  if (location.backend === "postgres") return [];
  const copies = readdirSync(location.path).filter((name) => conflictedCopy.test(name));
  return copies.slice(0, MOST_LISTED).map((name) => {
    const folder = freeFolder(`${location.path}_conflict`);
    const message = `${location.path} holds ${show(name)}, which a sync tool made when two machines changed the store. Writes that only it has are missing here. Move it out to read them, and stop syncing this folder: use a server to share a store.`;
    const moved = join(folder, STORE_FILES[name.startsWith("shared_data") ? "file" : "sqlite"]);
    const fix = `mkdir -m 700 ${shellWord(folder)} && ${shellWords(["mv", join(location.path, name), moved])}`;
    return { severity: "problem", check: "setup", message, fix };
  });
}

/** What a migration left behind is no second store. */
async function isBackup(location: LocalLocation, { options }: Store): Promise<boolean> {
  try {
    const backend = await openBackend(location, options, false);
    await backend?.head().finally(() => backend.close());
    return false;
  } catch (error) {
    return error instanceof MovedStoreError;
  }
}

/** For a store that is missing, or that is reached only through the pointer that a migration left. */
export function checkPlace({ call, command }: CheckContext, named: string): Finding[] {
  const { store, found } = call.engine;
  const { location } = store;
  const place = describeLocation(location);
  if (!store.exists) {
    const other = location.backend === "postgres" ? undefined : storesIn(location.path)[0];
    const message = `There is no ${location.backend} store at ${place}${other ? `, but there is a ${other} store` : ""}.`;
    const fix = other ? shellWords(["memory-sync", "doctor", "--path", place, "--backend", other]) : command("init");
    return [{ severity: "problem", check: "store", message, fix }];
  }
  if (place === named) return [];
  const message = `The store at ${named} was migrated to ${place}. Name the new place, and the old one can go.`;
  const fix = found.configFile ? editCommand(found.configFile) : `export MEMORY_SYNC_PATH=${shellWord(place)}`;
  return [{ severity: "advice", check: "store", message, fix }];
}
