import { basename, dirname } from "node:path";
import { limits } from "../../limits.js";
import type * as Contract from "../backend.js";
import { fillPage } from "../fill-page.js";
import { isUserKey } from "../key-space.js";
import { faultOf, localError } from "../local/local-errors.js";
import { FairLock, retryWhileBusy } from "../local/lock-wait.js";
import { watchFolder } from "../local/watch-folder.js";
import { withoutSecrets } from "../location.js";
import { refusalsOfEmptyStore } from "../replaced-store.js";
import { markMoved, newStoreId, unmarkMoved } from "./format.js";
import { inspectFile, inspectTables } from "./inspect.js";
import { Loader, refuseUnlessEmpty } from "./loader.js";
import { getEntries, getEntry, scanEntries } from "./read-entries.js";
import { readChanges, readHistory } from "./read-log.js";
import type { Session } from "./session.js";
import { setDurability } from "./settings.js";
import { snapshotOf } from "./snapshot.js";
import { changedDuringCopy, snapshotCheck } from "./snapshot-check.js";
import { sizeOfFile } from "./store-file.js";
import { StoreHandle } from "./store-handle.js";
import { headOf, summarize } from "./summary.js";
import { Totals } from "./totals.js";
import { runUpkeep, sweepSome } from "./upkeep.js";
import { Writer } from "./writer.js";

/** Read counts are not worth making a reader wait behind a long write. */
const COUNT_READS_WAIT_MS = 1000;

interface Batch {
  gets: (readonly string[])[];
  scans: Contract.Range[];
  answers: Promise<{ reads: Contract.Read[]; pages: Contract.Page[] }>;
}

export class SqliteBackend implements Contract.Backend {
  private readonly file: string;
  private readonly fairLock: FairLock;
  /** Snapshots, loads and seals keep a transaction open across awaits, so each has a connection of its own. */
  private readonly others = new Set<StoreHandle>();
  private batch: Batch | undefined;

  constructor(
    private readonly handle: StoreHandle,
    private readonly options: Contract.BackendOptions,
  ) {
    this.file = handle.file;
    this.fairLock = new FairLock(this.file);
  }

  get(keys: readonly string[]): Promise<Contract.Read> {
    // Reserved keys are batched: many calls read the same ones, and their commits reuse the lookups.
    const isPlainRead = keys.length === 1 && isUserKey(keys[0] as string);
    return Promise.resolve((isPlainRead && this.getOne(keys[0] as string)) || this.getBatched(keys));
  }

  getPage(keys: readonly string[]): Promise<Contract.Read> {
    return this.read((session) => {
      const now = this.handle.now();
      return { entries: fillPage(keys, (key) => getEntry(session, key, now)), now };
    });
  }

  scan(range: Contract.Range): Promise<Contract.Page> {
    const batch = this.joinBatch();
    const at = batch.scans.push(range) - 1;
    return batch.answers.then(({ pages }) => pages[at] as Contract.Page);
  }

  commit(group: readonly Contract.Commit[]): Promise<Contract.CommitResult[]> {
    return this.change(
      (writer) => group.map((commit) => writer.commit(commit)),
      () => refusalsOfEmptyStore(group),
    );
  }

  estimateTime(): number {
    return this.handle.now();
  }

  changes(query: Contract.ChangeQuery): Promise<Contract.ChangePage> {
    return this.read((session) => readChanges(session, query));
  }

  history(key: string, query: { before?: number; limit: number }) {
    return this.read((session) => readHistory(session, key, query));
  }

  subscribe(listener: () => void): () => void {
    return watchFolder(dirname(this.file), basename(this.file), listener);
  }

  head(): Promise<Contract.Head> {
    return this.read((session) => headOf(session, this.handle.now()));
  }

  summary(): Promise<Contract.Summary> {
    const bytes = () => (sizeOfFile(this.file) ?? 0) + (sizeOfFile(`${this.file}-wal`) ?? 0);
    return this.read((session) => summarize(session, this.handle.now(), bytes()));
  }

  countReads(reads: readonly Contract.ReadCount[]): Promise<void> {
    const totals = new Totals();
    for (const { agent, reads: count, lastActive } of reads) {
      totals.addAgent(agent, { keys: 0, writes: 0, reads: count, firstSeen: lastActive, lastActive });
    }
    const save = (session: Session) => {
      setDurability(session.db, "process");
      try {
        session.write(() => totals.saveAgents(session.db));
      } finally {
        setDurability(session.db, this.options.durability);
      }
    };
    return this.whenUnlocked(() => {
      if (!this.handle.hasOlderFormat()) this.handle.write(save);
    }, COUNT_READS_WAIT_MS);
  }

  snapshot(): Contract.Snapshot {
    return { [Symbol.asyncIterator]: () => this.streamSnapshot() };
  }

  async load(snapshot: Contract.Snapshot, verify?: (loaded: Contract.Snapshot) => Promise<void>): Promise<void> {
    // First as a reader, so that a refusal does not upgrade a store of the original.
    await this.read(refuseUnlessEmpty);
    await this.holdingLock(async (session) => {
      const loader = await this.whenUnlocked(() => new Loader(session));
      for await (const items of snapshot) await this.whenUnlocked(() => loader.add(items));
      await this.whenUnlocked(() => loader.finish(newStoreId(session.db)));
      await verify?.(snapshotOf(session));
    });
  }

  seal(target: Contract.Location, copy: (snapshot: Contract.Snapshot) => Promise<void>): Promise<void> {
    const recorded = target.backend === "postgres" ? { ...target, url: withoutSecrets(target.url) } : target;
    return this.holdingLock(async (session) => {
      await copy(snapshotOf(session));
      await this.whenUnlocked(() => markMoved(session.db, JSON.stringify(recorded)));
    });
  }

  unseal(): Promise<void> {
    return this.whenUnlocked(() =>
      this.handle.write(({ db }) => db.transaction("BEGIN IMMEDIATE", () => unmarkMoved(db))),
    );
  }

  async sweep(options?: { unasked: boolean }): Promise<number> {
    if (options?.unasked && (await this.whenUnlocked(() => this.handle.hasOlderFormat()))) return 0;
    for (let swept = 0; ; ) {
      const { userKeys, more } = await this.change(sweepSome);
      swept += userKeys;
      if (!more) return swept;
    }
  }

  compact(): Promise<void> {
    return this.whenUnlocked(() =>
      this.handle.write((session) => {
        session.write(({ db }) => db.exec("DELETE FROM counters WHERE value = 0"));
        session.db.exec("VACUUM file");
        this.handle.emptyWal(250);
      }),
    );
  }

  inspect(): Promise<string[]> {
    return this.whenUnlocked(() => {
      const problems = inspectFile(this.handle.fileConnection(), this.file);
      try {
        return [...problems, ...this.handle.read((session) => session.read(inspectTables))];
      } catch (error) {
        if (problems.length > 0 && faultOf(error) === "damaged") return problems;
        throw error;
      }
    });
  }

  close(): Promise<void> {
    return this.whenUnlocked(() => {
      for (const other of this.others) other.close();
      this.handle.close(true);
    });
  }

  /** Undefined on any failure, for a transaction to find out why: the store may be locked, or have moved. */
  private getOne(key: string): Contract.Read | undefined {
    try {
      const now = this.handle.now();
      return this.handle.read((session) => {
        const entry = getEntry(session, key, now);
        return session.hasChecked(entry?.revision ?? 0) ? { entries: [entry], now } : undefined;
      });
    } catch {
      return undefined;
    }
  }

  /** Taking and dropping the read lock costs more than a lookup, so calls that arrive together share one. */
  private getBatched(keys: readonly string[]): Promise<Contract.Read> {
    const batch = this.joinBatch();
    const at = batch.gets.push(keys) - 1;
    return batch.answers.then(({ reads }) => reads[at] as Contract.Read);
  }

  private joinBatch(): Batch {
    if (this.batch) return this.batch;
    const [gets, scans]: [Batch["gets"], Batch["scans"]] = [[], []];
    const answers = Promise.resolve().then(() => {
      this.batch = undefined;
      const [keys] = gets;
      const alone = scans.length === 0 && gets.length === 1 && keys?.length === 1 && this.getOne(keys[0] as string);
      if (alone) return { reads: [alone], pages: [] };
      return this.read((session) => {
        const now = this.handle.now();
        return { reads: getEntries(session, gets, now), pages: scans.map((range) => scanEntries(session, range, now)) };
      });
    });
    this.batch = { gets, scans, answers };
    return this.batch;
  }

  private whenUnlocked<T>(attempt: () => T, waitMs?: number): Promise<T> {
    return retryWhileBusy(this.file, attempt, waitMs).catch(this.fail);
  }

  private readonly fail = (error: unknown): Promise<never> => Promise.reject(localError(error, this.file));

  private read<T>(work: (session: Session) => T): Promise<T> {
    const attempt = () => this.handle.read((session) => session.read(work));
    try {
      return Promise.resolve(attempt());
    } catch (error) {
      return faultOf(error) === "busy" ? this.whenUnlocked(attempt) : this.fail(error);
    }
  }

  private change<T>(work: (writer: Writer) => T, ifEmptied?: () => T | undefined): Promise<T> {
    const transact = (session: Session) =>
      session.write(() => {
        const writer = new Writer(session, this.handle.now());
        const result = work(writer);
        writer.finish();
        runUpkeep(writer, this.options.history ?? limits.history.sqlite);
        return result;
      }, ifEmptied);
    try {
      const result = this.fairLock.take(() => this.handle.write(transact));
      return result instanceof Promise ? result.catch(this.fail) : Promise.resolve(result);
    } catch (error) {
      return this.fail(error);
    }
  }

  /** Begins a transaction on a new connection. Closing that undoes whatever was not committed. */
  private async beginOnNewConnection(mode: "read" | "write") {
    await this.head();
    // A move is synced whatever the setting: its source is about to be given up.
    const handle = new StoreHandle(this.file, { ...this.options, durability: "disk" });
    this.others.add(handle);
    const end = () => {
      this.others.delete(handle);
      handle.close();
    };
    const begin = (session: Session) => {
      session.db.rollBack();
      session.db.exec(mode === "read" ? "BEGIN" : "BEGIN IMMEDIATE");
      return session.refresh();
    };
    const beginLocked = () => {
      try {
        return begin(handle.lock());
      } catch (error) {
        handle.guard.marker.release();
        throw error;
      }
    };
    try {
      const session = await this.whenUnlocked(mode === "read" ? () => begin(handle.readable()) : beginLocked);
      return { handle, end, session };
    } catch (error) {
      end();
      throw error;
    }
  }

  private async *streamSnapshot(): AsyncGenerator<Contract.SnapshotItem[]> {
    const { handle, session, end } = await this.beginOnNewConnection("read");
    try {
      const refuseIfDisturbed = await this.whenUnlocked(() => snapshotCheck(handle, session, this.handle));
      try {
        for await (const page of snapshotOf(session)) {
          refuseIfDisturbed();
          yield page;
        }
      } catch (error) {
        refuseIfDisturbed();
        throw error;
      }
    } finally {
      end();
    }
  }

  /** Errors from `work` pass as they are, since the caller's own callbacks run in it. */
  private async holdingLock(work: (session: Session) => Promise<void>): Promise<void> {
    const { handle, session, end } = await this.beginOnNewConnection("write");
    try {
      handle.guard.marker.renewUntilReleased();
      await this.whenUnlocked(() => session.upgrade());
      await work(session);
      if (handle.lookDuringTransaction() !== "none") throw changedDuringCopy(this.file);
      await this.whenUnlocked(() => session.db.exec("COMMIT"));
      handle.guard.marker.highWater = session.state.revision;
      handle.emptyWal(25);
    } finally {
      end();
    }
  }
}
