import type { Commit, CommitResult, Entry, Read, Write } from "./backend.js";
import { isUserKey } from "./key-space.js";

/** At least this many of the latest keys are kept, and at most twice as many. */
const KEYS_KEPT = 500;
export const LONGEST_GUESS = 4000;
/** Everything is forgotten this often, so that no guess outlives a failover by much. */
const LIFETIME_MS = 60_000;
/** A key that was guessed wrong is one that others write, so it is read for this long. */
const SHUNNED_MS = 5000;

/**
 * The reserved entries that this process last saw. A transaction that starts from them saves a read, which on a server
 * is a round trip, and its checks catch a wrong guess.
 */
export class Guesses {
  /** Null for a key that was absent, and undefined for one that is not to be guessed. */
  private recent = new Map<string, Entry | null | undefined>();
  private older = this.recent;
  private readonly shunnedUntil = new Map<string, number>();
  /** On the store's clock, like `shunnedUntil`. Undefined until the store has answered. */
  private clearedAt: number | undefined;

  constructor(private readonly estimateTime: () => number | undefined) {}

  /** The store's time, or undefined if nothing can be guessed now. */
  now(): number | undefined {
    const now = this.estimateTime();
    if (now === undefined || this.clearedAt === undefined) return undefined;
    if (Math.abs(now - this.clearedAt) > LIFETIME_MS) this.clear();
    return now;
  }

  /** Null for a key that was absent. */
  of(key: string, now: number): Entry | null | undefined {
    const isShunned = this.shunnedUntil.size > 0 && now < (this.shunnedUntil.get(key) ?? 0);
    return isShunned ? undefined : this.get(key);
  }

  /** For a key that is about to be made. */
  assumeAbsent(key: string): void {
    if (this.get(key) === undefined) this.set(key, null);
  }

  shun(key: string): void {
    this.set(key, undefined);
    if (this.shunnedUntil.size >= KEYS_KEPT) this.shunnedUntil.clear();
    this.shunnedUntil.set(key, (this.estimateTime() ?? 0) + SHUNNED_MS);
  }

  noteRead(keys: readonly string[], { entries, now }: Read): void {
    for (let at = 0; at < keys.length; at++) this.set(keys[at] as string, entries[at] ?? null);
    this.clearedAt ??= now;
  }

  /** Only keys that were read are kept up. The rest are mostly indexes and mail, which no transaction reads. */
  noteCommit({ agent, writes }: Commit, { revision: last, time }: CommitResult & { ok: true }): void {
    for (let at = writes.length - 1, revision = last + 1; at >= 0; at--) {
      const { key, value, quiet, type = null, ttl, expiresAt } = writes[at] as Write;
      if (!quiet) revision--;
      if (isUserKey(key) || this.get(key) === undefined) continue;
      if (value === null) this.set(key, null);
      else if ((ttl ?? expiresAt) !== undefined) this.set(key, undefined);
      else if (quiet) this.set(key, { key, value, revision: last, agent: "", time: 0, expiresAt: null, type: null });
      else this.set(key, { key, value, revision, agent, time, expiresAt: null, type });
    }
    this.clearedAt ??= time;
  }

  private get(key: string): Entry | null | undefined {
    const entry = this.recent.get(key);
    return entry !== undefined || this.recent.has(key) ? entry : this.older.get(key);
  }

  private set(key: string, entry: Entry | null | undefined): void {
    if (isUserKey(key)) return;
    // Not all at once: calls that share their round trips would fall out of step, and stay so.
    if (this.recent.size >= KEYS_KEPT) [this.older, this.recent] = [this.recent, new Map()];
    const isTooCostly = entry && (entry.expiresAt !== null || entry.value.length > LONGEST_GUESS);
    this.recent.set(key, isTooCostly ? undefined : entry);
  }

  private clear(): void {
    this.recent = this.older = new Map();
    this.shunnedUntil.clear();
    this.clearedAt = undefined;
  }
}
