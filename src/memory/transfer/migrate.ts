import { realpathSync } from "node:fs";
import { resolvePath } from "../../config/config-file.js";
import { locationOf, storesIn } from "../../config/find-store.js";
import { asMemorySyncError, MemorySyncError } from "../../errors.js";
import type { Backend, BackendName, Location } from "../../storage/backend.js";
import { describeLocation } from "../../storage/location.js";
import { targetNotEmpty } from "../../storage/storage-errors.js";
import type { Call } from "../calls/call.js";
import { summaryOfExisting } from "./existing-store.js";
import { type Loaded, type Migration, placeOf } from "./results.js";
import { Target } from "./target.js";
import { verifiedLoad } from "./verified-load.js";

/** Copies the store under its write lock, verifies the copy, and leaves the source as a backup that points to it. */
export async function migrate(call: Call, to: string, backend: BackendName | undefined): Promise<Migration> {
  const { store } = call.engine;
  const location = targetLocation(to, backend);
  await summaryOfExisting(call.engine);
  // This runs again, from the new place, if another migration gets there first.
  return store.write((source) => move(call, source, store.location, new Target(location, store.options)));
}

/** A mistyped URL must not become the name of a folder, password and all. */
export const looksLikeUrl = (to: string): boolean => /^\w[\w+.-]+:\/|^postgres(ql)?:|^[^/\\]*:[^/\\]*@/i.test(to);

function targetLocation(to: string, backend: BackendName | undefined): Location {
  if (/^https?:\/\//i.test(to)) {
    const message = "A store cannot be migrated to a server. Export it, and import the file on the server's machine.";
    throw new MemorySyncError("usage", message);
  }
  if (looksLikeUrl(to)) return locationOf({ url: to, ...(backend && { backend }) });
  return locationOf({ path: resolvePath(process.cwd(), to), backend: backend ?? "sqlite" });
}

async function move(call: Call, source: Backend, from: Location, target: Target): Promise<Migration> {
  const to = target.location;
  let loaded: Loaded | undefined;
  try {
    const { id, keys, changes } = await source.summary();
    await target.refuseUnlessEmpty(id);
    refuseOtherStore(from, to);
    await source.seal(to, async (snapshot) => {
      const backend = await target.open(from);
      loaded = await verifiedLoad(call, snapshot, { backend, name: to.backend }, keys + changes);
    });
  } catch (error) {
    // A seal can land and still report a failure, and then the copy is the store.
    if (loaded && !(await source.head().catch(() => undefined))) {
      await target.close();
      throw withNote(error, `A verified copy is at ${describeLocation(to)}. Run doctor to see which store is in use.`);
    }
    const isGone = await target.discard(loaded?.revision);
    if (isGone || !loaded) throw error;
    throw withNote(error, `A copy remains at ${describeLocation(to)}: remove it before trying again.`);
  }
  await target.close();
  return { from: placeOf(from), to: placeOf(to), ...(loaded as Loaded) };
}

function withNote(error: unknown, note: string): MemorySyncError {
  const { code, message } = asMemorySyncError(error);
  return new MemorySyncError(code, `${message} ${note}`, {}, { cause: error });
}

/** With two stores in one folder, a command that names no backend could open the wrong one. */
function refuseOtherStore(from: Location, to: Location): void {
  if (to.backend === "postgres" || storesIn(to.path).every((backend) => backend === to.backend)) return;
  if (from.backend === "postgres" || realpathSync(from.path) !== realpathSync(to.path)) throw targetNotEmpty(to.path);
}
