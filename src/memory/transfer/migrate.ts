import { realpathSync } from "node:fs";
import { resolvePath } from "../../config/config-file.js";
import { locationOf, storesIn } from "../../config/find-store.js";
import { asMemorySyncError, hasCode, MemorySyncError } from "../../errors.js";
import type { Backend, BackendName, Location, Snapshot } from "../../storage/backend.js";
import { openBackend } from "../../storage/drivers.js";
import { pointerTo, UnfinishedMigrationError } from "../../storage/follow-pointer.js";
import { describeLocation } from "../../storage/location.js";
import { MovedStoreError, targetNotEmpty } from "../../storage/storage-errors.js";
import type { Store } from "../../storage/store.js";
import { refuseUnexpanded } from "../../text/unexpanded-variable.js";
import type { Call } from "../calls/call.js";
import { summaryOfExisting } from "./existing-store.js";
import { type Loaded, type Migration, placeOf } from "./results.js";
import { Target } from "./target.js";
import { verifiedLoad } from "./verified-load.js";

/** Copies the store under its write lock, verifies the copy, and leaves the source as a backup that points to it. */
export async function migrate(call: Call, to: string, backend: BackendName | undefined): Promise<Migration> {
  const { store } = call.engine;
  const location = targetLocation(to, backend);
  await summaryOfExisting(call.engine).catch(async (error) => {
    if (!(await undoKilledMigration(store, error, location))) throw error;
  });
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
  refuseUnexpanded(to, "The new store's location");
  if (looksLikeUrl(to)) return locationOf({ url: to, ...(backend && { backend }) });
  return locationOf({ path: resolvePath(process.cwd(), to), backend: backend ?? "sqlite" });
}

/** A database's pointer has no password, so only a migration to the same place can look there. */
async function undoKilledMigration(store: Store, error: unknown, to: Location): Promise<boolean> {
  if (!(error instanceof MovedStoreError)) return false;
  const isSameDatabase = to.backend === "postgres" && describeLocation(to) === describeLocation(error.target);
  if (!isSameDatabase && !(error instanceof UnfinishedMigrationError)) return false;
  const open = (where: Location) => openBackend(where, store.options, false);
  const target = await open(isSameDatabase ? to : error.target);
  let source: Backend | undefined;
  try {
    source = await open(store.location);
    return source !== undefined && target !== undefined && (await unsealIfEmpty(source, target));
  } finally {
    await Promise.all([source?.close(), target?.close()]);
  }
}

/** A load asks for its first page once it has the lock of an empty store, so no copy can be on its way there. */
async function unsealIfEmpty(source: Backend, target: Backend): Promise<boolean> {
  const unsealed = new Error("Nothing is to be loaded.");
  const next = () => source.unseal().then(() => Promise.reject(unsealed));
  const outcome = await target.load({ [Symbol.asyncIterator]: () => ({ next }) }).catch((error) => error);
  if (outcome === unsealed || hasCode(outcome, "conflict")) return outcome === unsealed;
  throw outcome;
}

/** The source is sealed after the copy is verified and before it is committed, so there are never two stores. */
async function move(call: Call, source: Backend, from: Location, target: Target): Promise<Migration> {
  const to = target.location;
  let verified: Backend | undefined;
  let loading: Promise<Loaded> | undefined;
  try {
    const { id, keys, changes, created } = await source.summary();
    await target.refuseUnlessEmpty(id);
    refuseOtherStore(from, to);
    const copy = async (snapshot: Snapshot) => {
      const backend = await target.open(from);
      await new Promise<void>((letSeal, fail) => {
        const beforeCommit = () => {
          verified = backend;
          letSeal();
          return sealing;
        };
        loading = verifiedLoad(call, snapshot, { backend, name: to.backend }, keys + changes, beforeCommit);
        loading.catch(fail);
      });
    };
    const sealing: Promise<void> = source.seal(pointerTo(to, from, created), copy);
    await sealing;
    const loaded = (await loading) as Loaded;
    await target.close();
    return { from: placeOf(from), to: placeOf(to), ...loaded };
  } catch (error) {
    await loading?.catch(() => {});
    // A seal or a load can land and still report a failure.
    const isUndone = !verified || (await unsealIfEmpty(source, verified).catch(() => undefined));
    await (isUndone ? target.discard() : target.close());
    if (isUndone) throw error;
    throw withNote(error, `The store may be at ${describeLocation(to)} now. If it is not, run the migration again.`);
  }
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
