import { join } from "node:path";
import { MemorySyncError, unlessUnavailable } from "../errors.js";
import { absentBackend, type Reader } from "./absent-backend.js";
import type * as Contract from "./backend.js";
import { openBackend } from "./drivers.js";
import { GroupCommit } from "./group-commit.js";
import { Guesses } from "./guesses.js";
import { isUserKey, keyAfter } from "./key-space.js";
import { lockFolderOf } from "./local/store-folder.js";
import type { Turn } from "./local/turn.js";
import { describeLocation } from "./location.js";
import { MovedStoreError } from "./storage-errors.js";
import { WakeUps } from "./wake-ups.js";

type Backend = Contract.Backend;

const ignore = () => {};

/**
 * What every backend needs around it, written once: opening on first use, reading a missing store as an
 * empty one, group commit, waking waiters, and following a store that was migrated.
 */
export class Store {
  readonly wakeUps = new WakeUps((listener) => this.backend?.subscribe(listener));
  /** On a local store, once one of this process's commits has met a conflict. */
  turn: Turn | undefined;
  /** Where a read costs more than keeping them. */
  guesses: Guesses | undefined;
  private backend: Backend | undefined;
  private opening: Promise<unknown> | undefined;
  private closed = false;
  /** The closing of each store that was left for the one that it points to. */
  private readonly left: (Promise<void> | undefined)[] = [];
  private readonly commits = new GroupCommit((group) => this.applyGroup(group));
  private where: Contract.Location;
  /** The latest revisions that this process took with no other's between them. */
  private readonly own = { after: 0, through: 0 };

  /** `locate` is asked again until a store is found, since another process may create it with either backend. */
  constructor(
    private readonly locate: () => Contract.Location,
    readonly options: Contract.BackendOptions,
  ) {
    this.where = locate();
  }

  get location(): Contract.Location {
    return this.where;
  }

  /** As of the last call. */
  get exists(): boolean {
    return this.backend !== undefined;
  }

  get(keys: readonly string[]): Promise<Contract.Read> {
    const reading = this.read((backend) => backend.get(keys));
    const { guesses } = this;
    // This runs before the caller goes on, and a failure is the caller's to handle.
    if (guesses && !isUserKey(keys[0] ?? "")) reading.then((read) => guesses.noteRead(keys, read), ignore);
    return reading;
  }

  getPage(keys: readonly string[]): Promise<Contract.Read> {
    return this.read((backend) => backend.getPage(keys));
  }

  scan(range: Contract.Range): Promise<Contract.Page> {
    return this.read((backend) => backend.scan(range));
  }

  head(): Promise<Contract.Head> {
    return this.read((backend) => backend.head());
  }

  commit(commit: Contract.Commit): Promise<Contract.CommitResult> {
    return this.commits.add(commit);
  }

  /** Whether this process took that revision just now. A conflict with its own calls says nothing of rivals. */
  hasTaken(revision: number): boolean {
    return revision > this.own.after && revision <= this.own.through;
  }

  /** Told of each conflict with another process. */
  async noteRival(): Promise<void> {
    const { where } = this;
    if (where.backend === "postgres") return;
    const { Turn } = await import("./local/turn.js");
    this.turn ??= new Turn(join(lockFolderOf(where), ".memory-sync.turn"));
    this.turn.noteRival();
  }

  get canPick(): boolean {
    return this.backend?.pick !== undefined;
  }

  /** Undefined where the backend gives no such hint, or cannot now. */
  async pick(request: Contract.PickRequest): Promise<Contract.Picked | undefined> {
    const { backend, guesses } = this;
    const picked = await backend?.pick?.(request).catch(unlessUnavailable);
    if (picked) guesses?.noteRead(picked.keys, picked);
    return picked;
  }

  /** Every entry of a range, a page at a time. Each page is its own snapshot. */
  async *pages(range: Omit<Contract.Range, "limit" | "reverse">, limit = 1000): AsyncGenerator<Contract.Entry[]> {
    for (let { start } = range; ; ) {
      const { entries, more } = await this.scan({ ...range, start, limit });
      const last = entries.at(-1);
      if (!last) return;
      yield entries;
      if (!more) return;
      start = keyAfter(last.key);
    }
  }

  /** Any call that creates nothing. `use` runs again if the store turns out to have moved. */
  read<T>(use: (backend: Reader) => Promise<T>): Promise<T> {
    return this.run(use, false);
  }

  /** Any call that needs the store to exist; creates it if need be. */
  write<T>(use: (backend: Backend) => Promise<T>): Promise<T> {
    return this.run(use as (backend: Reader) => Promise<T>, true);
  }

  /** Creates the store, or upgrades one of memory_sync.py. */
  async init(): Promise<void> {
    await this.head();
    if (this.backend) await (await openBackend(this.where, this.options, true))?.close();
    else await this.write((backend) => backend.head());
  }

  /** The caller lets its calls finish first. */
  async close(): Promise<void> {
    this.closed = true;
    this.wakeUps.close();
    this.turn?.close();
    await this.opening;
    const { backend } = this;
    this.backend = undefined;
    await Promise.all([backend?.close(), ...this.left]);
  }

  private async applyGroup(group: Contract.Commit[]): Promise<Contract.CommitResult[]> {
    const { guesses } = this;
    const results = await this.write((backend) => backend.commit(group));
    for (let at = 0; at < group.length; at++) {
      const commit = group[at] as Contract.Commit;
      const result = results[at];
      if (!result?.ok || commit.writes.length === 0) continue;
      guesses?.noteCommit(commit, result);
      this.noteTaken(commit, result.revision);
    }
    this.wakeUps.wake();
    return results;
  }

  private noteTaken({ writes }: Contract.Commit, revision: number): void {
    let logged = 0;
    for (const { quiet } of writes) if (!quiet) logged++;
    const before = revision - (logged || 1);
    if (before !== this.own.through) this.own.after = before;
    this.own.through = revision;
  }

  private async run<T>(use: (backend: Reader) => Promise<T>, create: boolean): Promise<T> {
    for (;;) {
      const moves = this.left.length;
      try {
        return await use(this.backend ?? (await this.open(create)));
      } catch (error) {
        // A call that was overtaken by the move fails on a closed backend; it belongs on the new one.
        if (this.left.length > moves) continue;
        // A ring of pointers leads nowhere.
        if (!(error instanceof MovedStoreError) || moves >= 32) throw error;
        await this.follow(error, moves);
      }
    }
  }

  private async open(create: boolean): Promise<Reader> {
    while (this.opening) await this.opening;
    if (this.closed) throw new MemorySyncError("usage", "This memory has been closed. Open it again.");
    if (this.backend) return this.backend;
    this.where = this.locate();
    const opening = async () => {
      this.use(await openBackend(this.where, this.options, create));
    };
    await this.whileOpening(opening());
    return this.backend ?? absentBackend(this.options.clockOffset);
  }

  private async follow(moved: MovedStoreError, moves: number): Promise<void> {
    while (this.opening) await this.opening;
    if (this.closed || this.left.length > moves) return;
    const arriving = async () => {
      const { followPointer } = await import("./follow-pointer.js");
      const { location, backend } = await followPointer(this.where, moved, this.options);
      const place = describeLocation(this.where);
      this.left.push(this.backend?.close().catch(ignore));
      this.where = location;
      this.use(backend);
      this.wakeUps.reset();
      const message = `The store at ${place} was migrated to ${location.path} (${location.backend}); using that one.`;
      this.options.notify(message);
    };
    await this.whileOpening(arriving());
  }

  private use(backend: Backend | undefined): void {
    this.backend = backend;
    this.guesses = backend?.estimateTime && new Guesses(backend.estimateTime.bind(backend));
  }

  private whileOpening<T>(opening: Promise<T>): Promise<T> {
    const done = opening.finally(() => {
      this.opening = undefined;
    });
    this.opening = done.catch(ignore);
    return done;
  }
}
