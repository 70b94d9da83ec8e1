import type { Commit, CommitResult, Entry, Read } from "./backend.js";
import { isUserKey } from "./key-space.js";
import { ServerClock } from "./server-clock.js";

const MOST_KEYS = 4000;
export const LONGEST_GUESS = 4000;
/** Everything is forgotten this often, so that no guess outlives a failover by much. */
const LIFETIME_MS = 60_000;
/** A key that was guessed wrong is one that others write, so it is read for this long. */
const SHUNNED_MS = 5000;

/**
 * The reserved entries that this process last saw on a server. A transaction that starts from them saves a round trip,
 * and its checks catch a wrong guess.
 */
export class Guesses {
  private readonly entries = new Map<string, Entry | undefined>();
  private readonly shunnedUntil = new Map<string, number>();
  private clearedAt = performance.now();
  private readonly clock = new ServerClock();

  constructor(private readonly clockOffset: () => number = () => 0) {}

  /** Undefined unless there is a guess for every key. */
  read(keys: readonly string[]): Read | undefined {
    const { entries, shunnedUntil } = this;
    const isShunned = (key: string) => shunnedUntil.size > 0 && (shunnedUntil.get(key) ?? 0) > performance.now();
    if (!keys.every((key) => entries.has(key) && !isShunned(key))) return undefined;
    const now = this.clock.estimate();
    return now === undefined ? now : { entries: keys.map((key) => entries.get(key)), now: now + this.clockOffset() };
  }

  /** For a key that is about to be made. */
  assumeAbsent(key: string): void {
    if (!this.entries.has(key)) this.set(key, undefined);
  }

  shun(key: string): void {
    this.entries.delete(key);
    this.shunnedUntil.set(key, performance.now() + SHUNNED_MS);
  }

  /** Learns from the answer to a read that has just been asked for. */
  async noteRead<Answer extends Read | undefined>(
    keysOf: (answer: Answer & Read) => readonly string[],
    reading: Promise<Answer>,
  ): Promise<Answer> {
    const noteTime = this.timeReply();
    const answer = await reading;
    if (!answer) return answer;
    noteTime(answer.now);
    for (const [at, key] of keysOf(answer).entries()) this.set(key, answer.entries[at]);
    return answer;
  }

  /** The same for a group of commits. */
  async noteCommits(group: readonly Commit[], committing: Promise<CommitResult[]>): Promise<CommitResult[]> {
    const noteTime = this.timeReply();
    const results = await committing;
    for (const [at, result] of results.entries()) {
      if (!result.ok) continue;
      const { agent, writes } = group[at] as Commit;
      const { time } = result;
      noteTime(time);
      let { revision } = result;
      for (const { key, value, quiet, type = null, ttl, expiresAt } of writes.toReversed()) {
        // Most quiet keys are indexes, which no transaction reads.
        if (quiet && !this.entries.has(key)) continue;
        const origin = quiet
          ? { revision: result.revision, agent: "", time: 0 }
          : { revision: revision--, agent, time };
        const end = ttl === undefined ? (expiresAt ?? null) : time + ttl;
        this.set(key, value === null ? undefined : { key, value, ...origin, expiresAt: end, type });
      }
    }
    return results;
  }

  private set(key: string, entry: Entry | undefined): void {
    if (isUserKey(key)) return;
    if (this.entries.size >= MOST_KEYS) this.clear();
    if (entry && (entry.expiresAt !== null || entry.value.length > LONGEST_GUESS)) this.entries.delete(key);
    else this.entries.set(key, entry);
  }

  /** Call it as a request is sent, and what it returns with the time in the reply. */
  private timeReply(): (now: number) => void {
    const [asked, offset] = [performance.now(), this.clockOffset()];
    return (now) => {
      if (asked - this.clearedAt > LIFETIME_MS) this.clear();
      this.clock.set(now - offset, asked);
    };
  }

  private clear(): void {
    this.entries.clear();
    this.shunnedUntil.clear();
    this.clearedAt = performance.now();
  }
}
