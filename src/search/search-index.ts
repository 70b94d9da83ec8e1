import { setImmediate } from "node:timers/promises";
import { MemorySyncError } from "../errors.js";
import type { CallOptions } from "../memory/calls/call.js";
import type { Entry, Head } from "../storage/backend.js";
import { faultOf, localError } from "../storage/local/local-errors.js";
import { retryWhileBusy } from "../storage/local/lock-wait.js";
import type { Store } from "../storage/store.js";
import { cachePlaces, claimCacheFile, removeCacheFile, TEMPORARY } from "./cache-file.js";
import { isOf, nextStep, type Position, type Step } from "./catch-up.js";
import type { Corpus, Document } from "./document.js";
import { IndexTables } from "./index-tables.js";
import { LookAhead } from "./look-ahead.js";

export type Tables = IndexTables<Position>;

/** What a caller that cannot wait puts up with. */
const BRIEFLY = { rows: 5000, steps: 16, lockWaitMs: 250 };
const SQLITE_CORRUPT = 11;

/** A full-text index of one store. It is only a cache: any number of processes fill it, and it can be deleted. */
export class SearchIndex<Found extends Document> {
  private tables: Tables | undefined;
  private places: { of: string; left: Iterator<string>; path: string; wasRemoved: boolean } | undefined;
  private ahead: LookAhead | undefined;
  private turns: Promise<unknown> = Promise.resolve();

  constructor(
    readonly store: Store,
    readonly corpus: Corpus<Found>,
  ) {}

  /**
   * Brings the index up to `head`. A caller that cannot wait gives `ifFarBehind`: with a long way to catch up, only
   * those entries are indexed.
   */
  ready(head: Head, options: CallOptions, ifFarBehind?: () => Promise<Entry[]>): Promise<Tables> {
    return ifFarBehind ? this.catchUpBriefly(head, ifFarBehind) : this.catchUp(head, options);
  }

  /** The index as it is and the entries that it lacks, if those are few and each one `mayWait`. */
  nearlyReady(head: Head, mayWait: (key: string) => boolean) {
    return this.inTurn(async (tables) => {
      const { version, position } = await retryWhileBusy(tables.path, () => tables.state());
      if (!position) return undefined;
      if (this.ahead?.tables !== tables || this.ahead.version !== version) {
        this.ahead = new LookAhead(tables, version, position);
      }
      const changes = await this.ahead.upTo(head, this.store, this.corpus);
      if (!changes || ![...changes.keys()].every(mayWait)) return undefined;
      const isLive = (entry: Entry | undefined): entry is Entry => !!entry && (entry.expiresAt ?? Infinity) > head.now;
      return { tables, unindexed: [...changes.values()].filter(isLive) };
    });
  }

  close(): void {
    this.tables?.close();
    this.tables = undefined;
  }

  private async catchUp(wanted: Head, { signal, onProgress }: CallOptions): Promise<Tables> {
    for (let done = 0; ; ) {
      const { rows, ready } = await this.inTurn((tables) => this.step(tables, wanted));
      if (ready) return ready;
      if (signal?.aborted) throw new MemorySyncError("unavailable", "The search was stopped while it was indexing.");
      done += rows;
      if (done > BRIEFLY.rows) onProgress?.({ step: "index", done });
      await setImmediate();
    }
  }

  private async catchUpBriefly(wanted: Head, instead: () => Promise<Entry[]>): Promise<Tables> {
    const isNear = (await this.inTurn((tables) => this.backlog(tables, wanted))) <= BRIEFLY.rows;
    for (let steps = 0; isNear && steps < BRIEFLY.steps; steps++) {
      const { ready, isHuge } = await this.inTurn((tables) => this.step(tables, wanted, BRIEFLY.lockWaitMs));
      if (ready) return ready;
      if (isHuge) break;
      await setImmediate();
    }
    return this.inTurn(async (tables) => {
      const { version, position } = await retryWhileBusy(tables.path, () => tables.state());
      const entries = new Map((await instead()).map((entry) => [entry.key, entry]));
      if ([...entries.values()].every((entry) => tables.holds(entry))) return tables;
      const add = () => tables.advance(version, position, () => tables.update(entries));
      await retryWhileBusy(tables.path, add, BRIEFLY.lockWaitMs);
      return tables;
    });
  }

  /** Roughly how many rows are left to read. */
  private async backlog(tables: Tables, head: Head): Promise<number> {
    const { position } = await retryWhileBusy(tables.path, () => tables.state());
    if (isOf(position, head) && !position.scan && position.after >= head.floor) return head.revision - position.through;
    const { keys, counters } = await this.store.read((backend) => backend.summary());
    return Object.values(counters).reduce((sum, count) => sum + count, keys);
  }

  private async step(
    tables: Tables,
    wanted: Head,
    waitMs?: number,
  ): Promise<Pick<Step, "rows" | "isHuge"> & { ready?: Tables }> {
    const { version, position } = await retryWhileBusy(tables.path, () => tables.state());
    const head = await this.store.head();
    const step = await nextStep(this.store, this.corpus, tables, position, head);
    if (!step) return { rows: 0, ready: tables };
    const apply = () => tables.advance(version, step.position, () => step.entries && tables.update(step.entries));
    const wasApplied = await retryWhileBusy(tables.path, apply, waitMs);
    // Writers that never pause must not keep a search waiting, so it needs only what was there when it began.
    const isDone = wasApplied && step.position.through >= Math.min(wanted.revision, head.revision);
    return { rows: step.rows, isHuge: step.isHuge === true, ...(isDone && { ready: tables }) };
  }

  /** One piece of work at a time. A cache that fails is removed and made again; failing that, it is made elsewhere. */
  inTurn<T>(work: (tables: Tables) => Promise<T>): Promise<T> {
    const done = this.turns.then(async () => {
      for (;;) {
        const place = this.currentPlace();
        try {
          this.tables ??= await retryWhileBusy(place.path, () => this.open(place.path));
          return await work(this.tables);
        } catch (error) {
          if (error instanceof MemorySyncError) throw error;
          this.close();
          if (place.path === TEMPORARY) throw localError(error, "the search index");
          // Damage to the first page is worded as "unable to open", and only its code tells.
          const isDamage =
            (faultOf(error) ?? "damaged") === "damaged" || (error as { errcode?: number }).errcode === SQLITE_CORRUPT;
          place.wasRemoved = isDamage && !place.wasRemoved && removeCacheFile(place.path);
          if (!place.wasRemoved) place.path = place.left.next().value;
        }
      }
    });
    this.turns = done.catch(() => {});
    return done;
  }

  private open(path: string): Tables {
    if (!claimCacheFile(path))
      throw Object.assign(new Error(`${path} is not this user's to write`), { code: "EACCES" });
    return new IndexTables(path, this.corpus);
  }

  /** The store may have been migrated since the last call. */
  private currentPlace() {
    const of = JSON.stringify(this.store.location);
    if (this.places?.of !== of) {
      this.close();
      const left = cachePlaces(this.store.location);
      this.places = { of, left, path: left.next().value, wasRemoved: false };
    }
    return this.places;
  }
}
