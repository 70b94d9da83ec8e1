import { randomUUID } from "node:crypto";
import { existsSync, realpathSync, statSync } from "node:fs";
import { open, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { MemorySyncError } from "../../errors.js";
import type { Location } from "../../storage/backend.js";
import { localError } from "../../storage/local/local-errors.js";
import { renameOver } from "../../storage/local/rename-over.js";
import { syncFolder } from "../../storage/local/sync-folder.js";
import { STORE_FILES } from "../../storage/location.js";
import { FORMAT_NAME } from "./export-format.js";

const ofAStore = /^(shared_data\.json$|shared_memory\.sqlite($|-)|\.lock$|\.memory-sync\.|\.shared_data\.|\.search-)/i;

/** The file appears whole or not at all, and only its owner can read it, since it holds everyone's mail. */
export async function writeExportFile(path: string, text: AsyncIterable<string>, store: Location): Promise<void> {
  let temporary: string | undefined;
  try {
    const file = await checkedTarget(path, store);
    temporary = join(dirname(file), `.export-${randomUUID()}.tmp`);
    await writeFile(temporary, text, { flag: "wx", mode: 0o600, flush: true });
    renameOver(temporary, file);
    syncFolder(dirname(file));
  } catch (error) {
    if (temporary) await rm(temporary, { force: true });
    throw localError(error, path);
  }
}

/** An earlier export is replaced, as a nightly backup wants. Nothing else is. */
async function checkedTarget(path: string, store: Location): Promise<string> {
  if (!existsSync(dirname(path))) {
    throw new MemorySyncError("usage", `There is no folder ${dirname(path)}. Create it, or name another file.`);
  }
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && !stats.isFile()) {
    throw new MemorySyncError("usage", `${path} is not a plain file. Name one, or use - for standard output.`);
  }
  const file = stats ? realpathSync(path) : path;
  // Before any look inside: opening a store's database would drop this process's locks on it.
  const own = store.backend === "postgres" ? undefined : statSync(join(store.path, STORE_FILES[store.backend]));
  if (ofAStore.test(basename(file)) || (own && own.ino === stats?.ino && own.dev === stats.dev)) {
    throw new MemorySyncError(
      "conflict",
      `${path} names one of a store's own files. Name another, such as backup.jsonl.`,
    );
  }
  if (stats?.size && !(await startOf(file)).includes(FORMAT_NAME)) {
    throw new MemorySyncError(
      "conflict",
      `${path} is not an export, and was left as it is. Remove it, or name another.`,
    );
  }
  return file;
}

async function startOf(file: string): Promise<string> {
  const handle = await open(file);
  try {
    return (await handle.read(Buffer.alloc(64))).buffer.toString();
  } finally {
    await handle.close();
  }
}
