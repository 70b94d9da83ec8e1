import type { Check, Commit, Entry, Read, Write } from "../../storage/backend.js";
import type { Store } from "../../storage/store.js";

/** Gathers one commit. Whatever it reads becomes a check, so the commit lands only if those reads still hold. */
export class Transaction {
  /** The store's time at the last read; NaN before any. */
  now = Number.NaN;
  /** The keys that it took from the store's guesses. Until its commit lands, nothing that it found can be trusted. */
  guessed: string[] | undefined;
  private readonly checks: Check[] = [];
  private readonly seen = new Map<string, Entry | undefined>();
  private readonly writes = new Map<string, Write>();
  private counters: Record<string, number> | undefined;

  constructor(
    readonly store: Store,
    readonly agent: string,
    private readonly mayGuess = false,
  ) {}

  /** Entries as they were before this transaction's own writes. A key is read from the store once. */
  async get(keys: readonly string[]): Promise<(Entry | undefined)[]> {
    const unseen = this.unseenOf(keys);
    if (unseen) this.take(unseen, await this.store.get(unseen));
    return keys.map((key) => this.seen.get(key));
  }

  /** Starts from what this process last saw of these keys, so that `get` need not read them. */
  guess(keys: readonly string[]): void {
    const guesses = this.mayGuess ? this.store.guesses : undefined;
    const now = guesses?.now();
    if (!guesses || now === undefined) return;
    for (const key of keys) {
      const entry = this.seen.has(key) ? undefined : guesses.of(key, now);
      if (entry === undefined) continue;
      this.now = now;
      this.guessed ??= [];
      this.guessed.push(key);
      this.see(key, entry ?? undefined);
    }
  }

  /** Values with this transaction's own writes on top. */
  async values(keys: readonly string[]): Promise<(string | undefined)[]> {
    const unseen = this.unseenOf(keys);
    if (unseen) this.take(unseen, await this.store.get(unseen));
    return keys.map((key) => {
      const write = this.writes.get(key);
      return write ? (write.value ?? undefined) : this.seen.get(key)?.value;
    });
  }

  /** A check on what the caller remembers, which saves the read. */
  expect(key: string, revision: number): void {
    for (let at = 0; at < this.checks.length && at < 8; at++) {
      const check = this.checks[at] as Check;
      if (check.key === key && check.revision === revision) return;
    }
    this.checks.push({ key, revision });
  }

  /** A later write of the same key replaces this one. */
  write(write: Write): void {
    this.writes.set(write.key, write);
  }

  /** Sets or, with null, deletes an entry that stays out of the change log. */
  writeQuietly(key: string, value: string | null): void {
    this.writes.set(key, { key, value, quiet: true });
  }

  /** The value that it has given a key, without a read or a check. */
  pending(key: string): string | undefined {
    return this.writes.get(key)?.value ?? undefined;
  }

  /** What it has written so far. */
  get written(): Iterable<Write> {
    return this.writes.values();
  }

  counted(counter: string): number {
    return this.counters?.[counter] ?? 0;
  }

  count(counter: string, amount: number): void {
    this.counters ??= {};
    this.counters[counter] = (this.counters[counter] ?? 0) + amount;
  }

  /** Undefined when nothing was written. */
  toCommit(): Commit | undefined {
    if (this.writes.size === 0) return undefined;
    return { agent: this.agent, checks: this.checks, writes: [...this.writes.values()], counters: this.counters };
  }

  /** Undefined when there is no need to read, not even for the time. */
  private unseenOf(keys: readonly string[]): readonly string[] | undefined {
    const unseen = this.seen.size === 0 ? keys : keys.filter((key) => !this.seen.has(key));
    return unseen.length > 0 || Number.isNaN(this.now) ? unseen : undefined;
  }

  private take(keys: readonly string[], { entries, now }: Read): void {
    this.now = now;
    for (let at = 0; at < keys.length; at++) {
      if (!this.seen.has(keys[at] as string)) this.see(keys[at] as string, entries[at]);
    }
  }

  private see(key: string, entry: Entry | undefined): void {
    this.seen.set(key, entry);
    this.checks.push({ key, revision: entry?.revision ?? 0 });
  }
}
