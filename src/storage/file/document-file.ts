import { dirname } from "node:path";
import { hasCode } from "../../errors.js";
import { sleep } from "../../time/sleep.js";
import type { BackendOptions } from "../backend.js";
import { HistoryGuard } from "../local/history-guard.js";
import { isUnwritable } from "../local/local-errors.js";
import { behindLinks } from "../local/store-folder.js";
import { MovedStoreError } from "../storage-errors.js";
import { DataFile, type FileContents, type Syncing } from "./data-file.js";
import { byteLengthOf, type Document, decodeUntouched, emptyDocument, encodeDocument } from "./document.js";
import { Draft } from "./draft.js";
import { missingFile } from "./file-errors.js";
import { FolderLock } from "./folder-lock.js";
import { continues, positionOf, renumber, type SeenDocument } from "./history.js";
import type { Edited } from "./outside-edits.js";

interface Loaded {
  document: Document;
  seen: FileContents;
  /** The file holds edits from outside that have no revisions yet. */
  needsSaving: boolean;
  /** It has lost changes that were seen here, and is still to be renumbered. */
  wasRewound: boolean;
  /** See `Edited`. */
  wasStale?: boolean | undefined;
}

export interface Update<Result> {
  result: Result;
  /** Left out when nothing changed. */
  next?: Document | undefined;
  checkSize?: SizeCheck | undefined;
}

/** Sees the file's size in bytes before and after, and may throw. */
type SizeCheck = (before: number, after: number) => void;

export interface UpdateOptions {
  waitMs?: number;
  /** For what may be lost in a power cut. The file is still synced, or the cut could leave it empty. */
  expendable?: boolean;
}

/** How long a reader waits for the lock to record an outside edit, and how soon it tries again. */
const RECORDING = { waitMs: 250, againMs: 2000 };

/** An editor that saves in place leaves the file missing or half written for about this long at most. */
const SAVING_MS = 50;

/** Keeps a document in step with `shared_data.json`: reloads it when it changed, and replaces it under the lock. */
export class DocumentFile {
  readonly file: DataFile;
  private readonly lock: FolderLock;
  private readonly history: HistoryGuard<SeenDocument>;
  private loaded: Loaded | undefined;
  private recordAfter = 0;
  private queue: Promise<unknown> = Promise.resolve();
  private writers = 0;

  constructor(
    folder: string,
    private readonly options: BackendOptions,
  ) {
    this.file = new DataFile(folder);
    this.lock = new FolderLock(this.file.path);
    this.history = new HistoryGuard(this.file.path, options.notify);
  }

  now(): number {
    return Date.now() + (this.options.clockOffset?.() ?? 0);
  }

  get bytes(): number {
    return this.loaded?.seen.stats.size ?? 0;
  }

  /** The document if nothing has changed, which is the common case and needs no waiting. */
  unchanged(): Document | undefined {
    const { loaded } = this;
    if (!loaded || (loaded.needsSaving && Date.now() >= this.recordAfter) || !this.file.isStill(loaded.seen)) return;
    return this.unlessMoved(loaded.document);
  }

  /** Takes no lock, except to record an edit from outside where it can. */
  async read(): Promise<Document> {
    let loaded = await this.load(false);
    const { needsSaving, wasRewound, document } = loaded;
    // An empty store is left for an import to fill.
    const mustSave = wasRewound && document.header.revision > 0;
    if (!document.header.moved_to && (mustSave || (needsSaving && !wasRewound && this.writers === 0))) {
      try {
        await this.update(() => ({ result: undefined }), mustSave ? {} : { waitMs: RECORDING.waitMs });
      } catch (error) {
        if (mustSave && !isUnwritable(error)) throw error;
        // Read-only, full or busy. An edit is still read, under revisions that no check will accept.
        if (mustSave && this.recordAfter < loaded.seen.at) this.history.cannotRenumber();
        this.recordAfter = Date.now() + RECORDING.againMs;
      }
      loaded = await this.load(false);
    }
    return loaded.document;
  }

  unlessMoved(document: Document): Document {
    const { moved_to, created } = document.header;
    if (moved_to) throw new MovedStoreError(dirname(behindLinks(this.file.path)), { created, ...moved_to });
    return document;
  }

  /** Runs `change` under the lock and saves what it gives. It runs again if an editor saved in the meantime. */
  update<Result>(change: (document: Document) => Update<Result>, options: UpdateOptions = {}): Promise<Result> {
    return this.locked(options.waitMs, async () => {
      for (;;) {
        const { document, seen } = await this.loadForWriting();
        const { result, next, checkSize } = change(document);
        if (!next || this.save(next, seen, this.syncing(options.expendable), checkSize)) return result;
      }
    });
  }

  /** As `update`, for a change that takes its time and cannot be run twice. False if an editor saved meanwhile. */
  updateOnce(change: (document: Document) => Promise<Update<void>>): Promise<boolean> {
    return this.locked(undefined, async () => {
      this.lock.marker.renewUntilReleased();
      const { document, seen } = await this.loadForWriting();
      const { next = document, checkSize } = await change(document);
      // A move is synced whatever the setting: its source is about to be given up.
      return this.save(next, seen, "file and folder", checkSize);
    });
  }

  unseal(): Promise<void> {
    return this.locked(undefined, async () => {
      for (let isSaved = false; !isSaved; ) {
        const { document, seen } = await this.load(true);
        const { moved_to: _, ...header } = document.header;
        isSaved = this.save({ ...document, header }, seen, "file and folder");
      }
    });
  }

  create(): Promise<void> {
    return this.locked(undefined, async () => {
      if (this.file.stat()) return;
      const now = this.now();
      this.save(new Draft(emptyDocument(now), now).finish(), undefined, this.syncing());
    });
  }

  async close(): Promise<void> {
    await this.queue;
    this.lock.close();
    this.loaded = undefined;
  }

  private syncing(expendable = false): Syncing {
    return this.options.durability === "process" ? "none" : expendable ? "file" : "file and folder";
  }

  private locked<Result>(waitMs: number | undefined, work: () => Promise<Result>): Promise<Result> {
    this.writers++;
    const done = this.queue.then(async () => {
      try {
        await this.lock.take(waitMs);
        try {
          return await work();
        } finally {
          this.lock.release({ keepOriginalOut: this.loaded?.document.header.moved_to !== undefined });
        }
      } finally {
        this.writers--;
      }
    });
    this.queue = done.catch(() => {});
    return done;
  }

  /** The document with every outside edit recorded on disk. */
  private async loadForWriting(): Promise<Loaded> {
    for (;;) {
      const loaded = await this.load(true);
      this.unlessMoved(loaded.document);
      if (!loaded.needsSaving) return loaded;
      if (loaded.wasRewound) this.file.keepSpare();
      if (!this.save(loaded.document, loaded.seen, this.syncing(), undefined, loaded.wasRewound)) continue;
      if (loaded.wasStale) {
        this.options.notify(
          `${this.file.path} was saved from an older copy. Its edits were made to the store as it had become, so open it again before you edit on.`,
        );
      }
      return this.loaded as Loaded;
    }
  }

  private save(
    document: Document,
    previous: FileContents | undefined,
    syncing: Syncing,
    check?: SizeCheck,
    wasRewound = false,
  ) {
    const chunks = encodeDocument(document);
    check?.(previous?.stats.size ?? 0, byteLengthOf(chunks));
    const seen = this.file.replace(chunks, previous?.stats, syncing);
    if (!seen) return false;
    this.loaded = { document, seen, needsSaving: false, wasRewound: false };
    this.lock.marker.highWater = document.header.revision;
    this.history.saw(positionOf(document), wasRewound);
    return true;
  }

  private async load(willSave: boolean): Promise<Loaded> {
    const highWater = willSave ? this.lock.marker.highWater : 0;
    const isRecorded = ({ needsSaving, document }: Loaded) => !needsSaving && document.header.revision >= highWater;
    const { loaded } = this;
    if (loaded && (!willSave || isRecorded(loaded)) && this.file.isStill(loaded.seen)) return loaded;

    for (let attempt = 1; ; attempt++) {
      const seen = this.file.read();
      try {
        if (!seen) throw missingFile(this.file.path);
        const fresh = await this.decode(seen, highWater, willSave);
        // Revisions that are about to be saved are shown to nobody until they are.
        if (!(willSave && fresh.needsSaving) || fresh.document.header.moved_to) this.loaded = fresh;
        return fresh;
      } catch (error) {
        const mayBeSaving = seen
          ? hasCode(error, "corrupt") && Date.now() - seen.stats.ctimeMs < SAVING_MS * 4
          : attempt < 3;
        if (!mayBeSaving || attempt > 10) throw error;
        await sleep(SAVING_MS);
      }
    }
  }

  private async decode(seen: FileContents & { bytes: Buffer }, highWater: number, willSave: boolean): Promise<Loaded> {
    const untouched = decodeUntouched(seen.bytes);
    const before = this.loaded;
    const { document, needsSaving, savedRevision, wasStale }: Edited = untouched
      ? { document: untouched, needsSaving: false, savedRevision: untouched.header.revision }
      : (await import("./outside-edits.js")).readEdited(this.file.path, seen.bytes, this.file.spare(), {
          now: this.now(),
          willSave,
        });
    // Another call got further during the import, and must not make these bytes look like an older copy.
    if (this.loaded !== before) return this.load(willSave);
    const position = { ...positionOf(document), revision: savedRevision };
    const lostThrough = this.history.lostThrough(position, highWater, (old) => continues(document, old.document));
    if (lostThrough === 0 && !needsSaving) this.history.saw(position);
    if (lostThrough === 0) return { document, seen, needsSaving, wasRewound: false, wasStale };
    return {
      document: willSave ? renumber(document, lostThrough) : document,
      seen,
      needsSaving: true,
      wasRewound: true,
    };
  }
}
