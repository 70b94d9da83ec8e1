import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { MemorySyncError } from "../errors.js";
import type { Backend, BackendOptions, LocalLocation, Location, Pointer } from "./backend.js";
import { openBackend } from "./drivers.js";
import { realPathOf } from "./local/store-folder.js";
import { STORE_FILES } from "./location.js";
import { MovedStoreError } from "./storage-errors.js";

/** The store is sealed, and the place that it points to has an empty store: the copy was never committed. */
export class UnfinishedMigrationError extends MovedStoreError {
  constructor(from: string, target: LocalLocation) {
    super(from, target);
    this.message = `The store at ${from} was being migrated to ${target.path}, which does not hold its copy. Run the migration again. Nothing was lost.`;
  }
}

/** Between two folders it also records the way, so that it holds when the project is copied or renamed. */
export function pointerTo(target: Location, source: Location, created: number): Pointer {
  if (source.backend === "postgres") return { ...target, created };
  if (target.backend === "postgres") return target;
  const from = realPathOf(source.path);
  return { ...target, from, relative: relative(from, realPathOf(target.path)) };
}

/** Opens the store that a sealed one has become. */
export async function followPointer(
  source: Location,
  moved: MovedStoreError,
  options: BackendOptions,
): Promise<{ location: LocalLocation; backend: Backend }> {
  const { from, target } = moved;
  // The pointer to a database holds no password.
  if (target.backend === "postgres") throw moved;
  const paths = source.backend === "postgres" ? [target.path] : placesToLook(from, source.backend, target);
  let found = "no store";
  for (const path of paths) {
    const location = { backend: target.backend, path };
    const backend = await openBackend(location, options, false);
    if (!backend) continue;
    let holds: Contents | undefined;
    try {
      holds = await contentsOf(backend, target.created);
    } finally {
      if (holds !== "the copy") await backend.close();
    }
    if (holds === "the copy") return { location, backend };
    if (holds === "nothing" && path === paths.at(-1)) throw new UnfinishedMigrationError(from, location);
    found = "another store";
  }
  const message =
    paths.length === 0
      ? `${from} is a copy of a store that was migrated to ${target.path}. That one belongs to the original, so it was not opened. Copy it too, and name the store with --path.`
      : `The store at ${from} was migrated to ${paths.at(-1)}, where there is ${found} now. Name its new place with --path. If it has none, as after a killed migration, ${from} still holds the data: init an empty ${target.backend} store in place of whatever is there, and run the migration again.`;
  throw new MemorySyncError("unavailable", message);
}

function placesToLook(here: string, backend: LocalLocation["backend"], target: Pointer & LocalLocation): string[] {
  const { path, from, relative } = target;
  // Format 1 has only the path, and a new folder is most often put beside the old one.
  if (from === undefined || relative === undefined) return [...new Set([join(dirname(here), basename(path)), path])];
  const own = resolve(realPathOf(here), relative);
  const wasRenamed = !existsSync(join(from, STORE_FILES[backend]));
  if (wasRenamed) return [...new Set([own, path])];
  const [a, b] = [statSync(here), statSync(from)];
  if (a.ino === b.ino && a.dev === b.dev) return [path];
  return own === resolve(from, relative) ? [] : [own];
}

type Contents = "the copy" | "another store" | "nothing";

async function contentsOf(backend: Backend, created: number | undefined, hasWaited = false): Promise<Contents> {
  const summary = await backend.summary().catch((error) => {
    if (!(error instanceof MovedStoreError)) throw error;
  });
  if (!summary || created === undefined || Math.abs(summary.created - created) <= 1) return "the copy";
  if (summary.revision > 0) return "another store";
  if (hasWaited) return "nothing";
  // A migration seals its source just before it commits the copy, whose lock it holds until then.
  await backend.commit([]);
  return contentsOf(backend, created, true);
}
