import type { Commit, CommitResult, Entry, Read, Write } from "./backend.js";
import { isUserKey } from "./key-space.js";

const MOST_KEYS = 300;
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
  private entries = new Map<string, Entry | null>();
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
    return isShunned ? undefined : this.entries.get(key);
  }

  /** For a key that is about to be made. */
  assumeAbsent(key: string): void {
    if (!this.entries.has(key)) this.set(key, undefined);
  }

  shun(key: string): void {
    this.entries.delete(key);
    this.shunnedUntil.set(key, (this.estimateTime() ?? 0) + SHUNNED_MS);
  }

  noteRead(keys: readonly string[], { entries, now }: Read): void {
    for (let at = 0; at < keys.length; at++) this.set(keys[at] as string, entries[at]);
    this.clearedAt ??= now;
  }

  /** Only keys that were read are kept up. The rest are mostly indexes and mail, which no transaction reads. */
  noteCommit({ agent, writes }: Commit, { revision: last, time }: CommitResult & { ok: true }): void {
    for (let at = writes.length - 1, revision = last + 1; at >= 0; at--) {
      const { key, value, quiet, type = null, ttl, expiresAt } = writes[at] as Write;
      if (!quiet) revision--;
      if (isUserKey(key) || !this.entries.has(key)) continue;
      if (value === null) this.set(key, undefined);
      else if ((ttl ?? expiresAt) !== undefined) this.entries.delete(key);
      else if (quiet) this.set(key, { key, value, revision: last, agent: "", time: 0, expiresAt: null, type: null });
      else this.set(key, { key, value, revision, agent, time, expiresAt: null, type });
    }
    this.clearedAt ??= time;
  }

  private set(key: string, entry: Entry | undefined): void {
    if (isUserKey(key)) return;
    if (this.entries.size >= MOST_KEYS) this.clear();
    if (entry && (entry.expiresAt !== null || entry.value.length > LONGEST_GUESS)) this.entries.delete(key);
    else this.entries.set(key, entry ?? null);
  }

  private clear(): void {
    // A cleared map keeps its old table alive until a full collection, and with it all that comes after.
    this.entries = new Map();
    this.shunnedUntil.clear();
    this.clearedAt = undefined;
  }
}
