import type { Commit, CommitResult, Entry, Read } from "./backend.js";
import { isUserKey } from "./key-space.js";

const MOST_KEYS = 4000;
export const LONGEST_GUESS = 4000;
/** Everything is forgotten this often, so that no guess outlives a failover by much. */
const LIFETIME_MS = 60_000;
/** The time in a slower reply is too old to count on from. */
const SLOWEST_REPLY_MS = 100;
const SET_BACK_MS = 5000;
/** A key that was guessed wrong is one that others write, so it is read for this long. */
const SHUNNED_MS = 5000;

/**
 * The reserved entries that this process last saw on a server, and the server's clock. A transaction that starts from
 * them saves a round trip, and its checks catch a wrong guess.
 */
export class Guesses {
  private readonly entries = new Map<string, Entry | undefined>();
  private readonly shunnedUntil = new Map<string, number>();
  private clearedAt = performance.now();
  /** The server's time without the offset: at `ticks` and `wall` on this machine's two clocks, and the latest seen. */
  private readonly clock = { server: 0, ticks: -Infinity, wall: 0, latest: 0 };

  constructor(private readonly clockOffset: () => number = () => 0) {}

  /** Undefined unless there is a guess for every key. */
  read(keys: readonly string[]): Read | undefined {
    const { clock, entries, shunnedUntil } = this;
    const ticks = performance.now();
    const elapsed = ticks - clock.ticks;
    // The two clocks part when the machine sleeps.
    if (elapsed > LIFETIME_MS || Math.abs(Date.now() - clock.wall - elapsed) > SLOWEST_REPLY_MS) return undefined;
    if (!keys.every((key) => entries.has(key) && !((shunnedUntil.get(key) ?? 0) > ticks))) return undefined;
    const now = Math.max(clock.latest, Math.floor(clock.server + elapsed)) + this.clockOffset();
    return { entries: keys.map((key) => entries.get(key)), now };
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
    const [asked, offset] = [performance.now(), this.clockOffset()];
    const answer = await reading;
    if (!answer) return answer;
    this.setClock(answer.now - offset, asked);
    for (const [at, key] of keysOf(answer).entries()) this.set(key, answer.entries[at]);
    return answer;
  }

  /** The same for a group of commits. */
  async noteCommits(group: readonly Commit[], committing: Promise<CommitResult[]>): Promise<CommitResult[]> {
    const [asked, offset] = [performance.now(), this.clockOffset()];
    const results = await committing;
    for (const [at, result] of results.entries()) {
      if (!result.ok) continue;
      const { agent, writes } = group[at] as Commit;
      const { time } = result;
      this.setClock(time - offset, asked);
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

  private setClock(server: number, asked: number): void {
    const { clock } = this;
    const ticks = performance.now();
    if (ticks - this.clearedAt > LIFETIME_MS) this.clear();
    // Replies overtake one another by a little. More than that, and the server's clock was set back.
    if (server > clock.latest || clock.latest - server > SET_BACK_MS) clock.latest = server;
    if (ticks - asked <= SLOWEST_REPLY_MS) [clock.server, clock.ticks, clock.wall] = [server, ticks, Date.now()];
  }

  private clear(): void {
    this.entries.clear();
    this.shunnedUntil.clear();
    this.clearedAt = performance.now();
  }
}
