import { chmodSync, existsSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { MemorySyncError } from "../../errors.js";
import type { Backend, BackendOptions, LocalLocation, Location } from "../../storage/backend.js";
import { openBackend } from "../../storage/drivers.js";
import { localError } from "../../storage/local/local-errors.js";
import { makeStoreFolder } from "../../storage/local/store-folder.js";
import { describeLocation, MARKER_FILES, SPARE_FILE, STORE_FILES } from "../../storage/location.js";
import { MovedStoreError, targetNotEmpty } from "../../storage/storage-errors.js";

/** Every file that a backend may make in its folder. */
const FILES = {
  file: [STORE_FILES.file, ".memory-sync.lock", MARKER_FILES.file, SPARE_FILE],
  sqlite: [
    ...["", "-wal", "-shm", "-journal", "-creating"].map((end) => STORE_FILES.sqlite + end),
    MARKER_FILES.sqlite,
  ],
};

/** A store that is about to be filled, and that is taken away again if it was made for a copy that failed. */
export class Target {
  private backend: Backend | undefined;
  private isNew = false;
  private hadIgnoreFile = false;
  private firstNewFolder: string | undefined;
  private readonly options: BackendOptions;

  constructor(
    readonly location: Location,
    options: BackendOptions,
  ) {
    // Always synced to disk, since the source may be retired next.
    this.options = { ...options, durability: "disk" };
  }

  /** Creates nothing. `sourceId` tells the source apart however its place was spelled. */
  async refuseUnlessEmpty(sourceId?: string): Promise<void> {
    const place = describeLocation(this.location);
    try {
      this.backend ??= await openBackend(this.location, this.options, false);
      const head = await this.backend?.head();
      if (head && head.id === sourceId) {
        throw new MemorySyncError("conflict", `The store is already at ${place}, on ${this.location.backend}.`);
      }
      if (head && head.revision > 0) throw targetNotEmpty(place);
    } catch (error) {
      if (!(error instanceof MovedStoreError)) throw error;
      const message = `${place} holds the backup of a store that was migrated, which was left as it is. Name an empty store.`;
      throw new MemorySyncError("conflict", message);
    }
  }

  /** A new local store is open to no more users than `like` is. */
  async open(like?: Location): Promise<Backend> {
    await this.refuseUnlessEmpty();
    if (this.backend) return this.backend;
    const { location } = this;
    const model = like?.backend === "postgres" ? undefined : like;
    if (location.backend !== "postgres") this.makeFolder(location, model);
    this.isNew = true;
    this.backend = (await openBackend(location, this.options, true)) as Backend;
    if (location.backend !== "postgres" && model) copyAccess(model, location);
    return this.backend;
  }

  /** Removes a store that `open` made, unless someone has used it. */
  async discard(): Promise<void> {
    const { location, backend, firstNewFolder } = this;
    const head = await backend?.head().catch(() => undefined);
    await this.close();
    if (location.backend === "postgres" || !this.isNew || (backend && head?.revision !== 0)) return;
    try {
      for (const name of FILES[location.backend]) rmSync(join(location.path, name), { force: true });
      if (!this.hadIgnoreFile) rmSync(join(location.path, ".gitignore"), { force: true });
      for (let at = location.path; firstNewFolder && at.length >= firstNewFolder.length; at = dirname(at))
        rmdirSync(at);
    } catch {
      // The failure that led here is the one to report.
    }
  }

  async close(): Promise<void> {
    const { backend } = this;
    this.backend = undefined;
    await backend?.close();
  }

  private makeFolder({ path }: LocalLocation, model: LocalLocation | undefined): void {
    try {
      this.hadIgnoreFile = existsSync(join(path, ".gitignore"));
      this.firstNewFolder = makeStoreFolder(path);
      if (this.firstNewFolder && model) chmodSync(path, statSync(model.path).mode | 0o700);
    } catch (error) {
      throw localError(error, path);
    }
  }
}

function copyAccess(from: LocalLocation, to: LocalLocation): void {
  const { mode } = statSync(join(from.path, STORE_FILES[from.backend]));
  const dataFiles = FILES[to.backend].filter((name) => name.startsWith(STORE_FILES[to.backend]));
  for (const file of dataFiles.map((name) => join(to.path, name)).filter(existsSync)) chmodSync(file, mode | 0o600);
}
