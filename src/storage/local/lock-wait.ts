import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { sleep } from "../../time/sleep.js";
import { uptimeMs } from "../../time/uptime.js";
import { faultOf } from "./local-errors.js";

/**
 * Runs `attempt` until SQLite stops answering "locked", sleeping in between: SQLite's own busy timeout would
 * freeze the event loop. An attempt that throws must leave no transaction open.
 */
export async function retryWhileBusy<T>(place: string, attempt: () => T, waitMs: number = limits.lockWaitMs) {
  for (let began: number | undefined; ; ) {
    let holder: number | undefined;
    try {
      return attempt();
    } catch (error) {
      if (faultOf(error) !== "busy") throw error;
      ({ holder } = error as { holder?: number });
    }
    began ??= uptimeMs();
    const waited = uptimeMs() - began;
    if (waited >= waitMs) {
      const message = `${holder ? `Process ${holder}` : "Another process"} has kept ${place} locked for ${Math.round(waitMs / 1000)} seconds. Nothing was changed. Let it finish or stop it, then try again.`;
      throw new MemorySyncError("unavailable", message);
    }
    // No backing off at first, or those who waited longest would be the least likely to win.
    await sleep(1 + Math.random() * Math.max(waited < 2000 ? 2 : 10, crowdWith(holder) * PAUSE_PER_RIVAL_MS));
  }
}

/** Every try wakes a process, so each of a crowd tries less often, or together they would starve the holder. */
const PAUSE_PER_RIVAL_MS = 6;
const RIVAL_MEMORY_MS = 2000;
const rivals = new Map<number, number>();

/** How many processes beside one were lately found holding a lock. */
function crowdWith(holder: number | undefined): number {
  const now = uptimeMs();
  if (holder !== undefined) rivals.set(holder, now);
  for (const [pid, seen] of rivals) if (now - seen > RIVAL_MEMORY_MS) rivals.delete(pid);
  return rivals.size - 1;
}

const TURN_MS = { alone: 250, contended: 25 };
const PAUSE_MS = 2;

/**
 * Takes turns at a write lock. SQLite keeps no queue, so a process that writes without a break would take
 * the lock again before any sleeper saw it free. Such a process steps aside now and then.
 */
export class FairLock {
  private turnBegan = 0;
  private lastUsed = Number.NEGATIVE_INFINITY;
  private lastContended = Number.NEGATIVE_INFINITY;

  constructor(private readonly place: string) {}

  /** As `retryWhileBusy`. The attempt runs before this returns unless there is someone to wait for. */
  take<T>(attempt: () => T): T | Promise<T> {
    const now = uptimeMs();
    if (now - this.lastUsed > PAUSE_MS) this.turnBegan = now;
    const turn = now - this.lastContended < 1000 ? TURN_MS.contended : TURN_MS.alone;
    if (now - this.turnBegan > turn) return sleep(PAUSE_MS).then(() => this.wait(attempt));
    try {
      const result = attempt();
      this.release();
      return result;
    } catch (error) {
      if (faultOf(error) !== "busy") throw error;
      this.lastContended = now;
      return this.wait(attempt);
    }
  }

  /** For a caller that keeps the lock after its attempt returns: marks the moment it let go. */
  release(): void {
    this.lastUsed = uptimeMs();
  }

  private wait<T>(attempt: () => T): Promise<T> {
    return retryWhileBusy(this.place, () => {
      this.turnBegan = uptimeMs();
      const result = attempt();
      this.release();
      return result;
    });
  }
}
