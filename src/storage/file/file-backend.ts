import { basename, dirname } from "node:path";
import { hasCode, MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import type {
  Backend,
  BackendOptions,
  ChangeQuery,
  Commit,
  CommitResult,
  Location,
  Range,
  ReadCount,
  Snapshot,
} from "../backend.js";
import { fillPage } from "../fill-page.js";
import { isUserKey } from "../key-space.js";
import { unsafeFileSystem } from "../local/file-system.js";
import { localError } from "../local/local-errors.js";
import { behindLinks } from "../local/store-folder.js";
import { watchFolder } from "../local/watch-folder.js";
import { withoutSecrets } from "../location.js";
import { targetNotEmpty } from "../storage-errors.js";
import { applyCommit, sweepExpired, trimLog } from "./commits.js";
import { type Document, FORMAT, withFurtherKeysOf } from "./document.js";
import type { DocumentFile, Update, UpdateOptions } from "./document-file.js";
import { Draft } from "./draft.js";
import { storeTooLarge } from "./file-errors.js";
import { changesAfter, headOf, historyOf, isLive, liveEntry, scan, summaryOf } from "./queries.js";
import { documentFrom, snapshotOf } from "./snapshots.js";

/** Read counts are not worth holding up a command that only reads. */
const COUNTING: UpdateOptions = { waitMs: 2000, expendable: true };

/** Deletes must work in a full store, and they may come with bookkeeping that expires. */
const addsData = ({ writes }: Commit) => writes.some(({ value, quiet, ttl }) => value !== null && !(quiet && ttl));

export class FileBackend implements Backend {
  private isClosed = false;
  private readonly subscriptions = new Set<() => void>();

  constructor(
    private readonly store: DocumentFile,
    private readonly options: BackendOptions,
  ) {}

  get(keys: readonly string[]) {
    return this.reading((document, now) => ({ entries: keys.map((key) => liveEntry(document, key, now)), now }));
  }

  getPage(keys: readonly string[]) {
    return this.reading((document, now) => ({ entries: fillPage(keys, (key) => liveEntry(document, key, now)), now }));
  }

  scan(range: Range) {
    return this.reading((document, now) => scan(document, range, now));
  }

  changes(query: ChangeQuery) {
    return this.reading((document) => changesAfter(document, query));
  }

  history(key: string, query: { before?: number; limit: number }) {
    return this.reading((document) => historyOf(document, key, query));
  }

  head() {
    return this.reading(headOf);
  }

  summary() {
    return this.reading((document, now) => summaryOf(document, now, this.store.bytes));
  }

  snapshot(): Snapshot {
    return snapshotOf(() => this.reading((document) => document));
  }

  commit(group: readonly Commit[]): Promise<CommitResult[]> {
    return this.writing((draft) => {
      const { header } = draft;
      if (!isLive({ expiresAt: header.next_sweep }, draft.now)) sweepExpired(draft, "quiet");
      let beforeLast: number | undefined;
      let grows = false;
      const result = group.map((commit) => {
        const before = header.revision;
        const outcome = applyCommit(draft, commit);
        if (header.revision > before) beforeLast = before;
        grows ||= outcome.ok && addsData(commit);
        return outcome;
      });
      if (beforeLast === undefined) return { result };
      return { result, next: this.finishCommit(draft, beforeLast), checkSize: grows ? this.checkSize : undefined };
    });
  }

  async countReads(reads: readonly ReadCount[]) {
    if (await this.hasOlderFormat()) return;
    await this.writing((draft) => {
      for (const { agent, reads: count, lastActive } of reads) draft.tally(agent, lastActive).reads += count;
      return { result: undefined, next: reads.length > 0 ? draft.finish() : undefined };
    }, COUNTING);
  }

  async sweep(options?: { unasked: boolean }) {
    if (options?.unasked && (await this.hasOlderFormat())) return 0;
    return this.writing((draft) => {
      const swept = sweepExpired(draft, "all");
      const next = swept.length > 0 ? this.finishCommit(draft, draft.base.header.revision) : undefined;
      return { result: swept.filter(isUserKey).length, next };
    });
  }

  /** The file never holds unused space. This lays it out afresh, and with that clears what a killed writer left. */
  compact() {
    return this.writing((draft) => ({ result: undefined, next: draft.finish() }));
  }

  load(snapshot: Snapshot, verify?: (loaded: Snapshot) => Promise<void>) {
    return this.writingOnce(async (document) => {
      if (document.listings.size > 0 || document.log.size > 0) throw targetNotEmpty(this.store.file.folder);
      const loaded = await documentFrom(snapshot, this.store.now(), this.store.file.path);
      const next = withFurtherKeysOf(document, loaded);
      await verify?.(snapshotOf(() => next));
      return { result: undefined, next, checkSize: this.checkSize };
    });
  }

  seal(target: Location, copy: (snapshot: Snapshot) => Promise<void>) {
    const moved_to = target.backend === "postgres" ? { ...target, url: withoutSecrets(target.url) } : target;
    return this.writingOnce(async (document) => {
      await copy(snapshotOf(() => document));
      return { result: undefined, next: { ...document, header: { ...document.header, format: FORMAT, moved_to } } };
    });
  }

  unseal() {
    return this.store.unseal().catch((error) => Promise.reject(localError(error, this.store.file.path)));
  }

  subscribe(listener: () => void) {
    const file = behindLinks(this.store.file.path);
    const stop = watchFolder(dirname(file), basename(file), listener);
    this.subscriptions.add(stop);
    return () => {
      this.subscriptions.delete(stop);
      stop();
    };
  }

  /** Every read checks the whole file, against its checksum or else field by field. */
  async inspect() {
    const { folder } = this.store.file;
    const shared = unsafeFileSystem(folder);
    const problems = shared ? [`${folder} is on ${shared}, where locks may not hold between machines.`] : [];
    try {
      await this.head();
    } catch (error) {
      if (!hasCode(error, "corrupt")) throw error;
      problems.push(error.message);
    }
    return problems;
  }

  async close() {
    this.isClosed = true;
    for (const stop of this.subscriptions) stop();
    await this.store.close();
  }

  private readonly checkSize = (before: number, after: number) => {
    if (after > limits.fileStoreBytes && after > before) throw storeTooLarge(this.store.file.path);
  };

  private hasOlderFormat(): Promise<boolean> {
    return this.reading(({ header }) => header.format < FORMAT);
  }

  private finishCommit(draft: Draft, keepAfter: number): Document {
    draft.header.format = FORMAT;
    return trimLog(draft.finish(), this.options.history ?? limits.history.file, keepAfter);
  }

  private async reading<Result>(query: (document: Document, now: number) => Result): Promise<Result> {
    const { store } = this;
    try {
      this.refuseIfClosed();
      return query(store.unchanged() ?? store.unlessMoved(await store.read()), store.now());
    } catch (error) {
      throw localError(error, store.file.path);
    }
  }

  private async writing<Result>(change: (draft: Draft) => Update<Result>, options?: UpdateOptions): Promise<Result> {
    const { store } = this;
    try {
      this.refuseIfClosed();
      return await store.update((document) => change(new Draft(document, store.now())), options);
    } catch (error) {
      throw localError(error, store.file.path);
    }
  }

  private async writingOnce(change: (document: Document) => Promise<Update<void>>): Promise<void> {
    const { path } = this.store.file;
    // What the caller's own functions throw goes back to the caller as it is.
    let callersError: unknown;
    try {
      this.refuseIfClosed();
      const saved = await this.store.updateOnce((document) =>
        change(document).catch((error) => {
          callersError = error;
          throw error;
        }),
      );
      if (!saved) throw new MemorySyncError("conflict", `${path} was edited meanwhile, and was left so. Try again.`);
    } catch (error) {
      throw error === callersError ? error : localError(error, path);
    }
  }

  private refuseIfClosed(): void {
    if (this.isClosed) throw new MemorySyncError("unavailable", `${this.store.file.path} was closed. Open it again.`);
  }
}
