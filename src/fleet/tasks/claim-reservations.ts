import { onTheSide } from "../../memory/calls/call.js";
import type { Engine } from "../../memory/calls/engine.js";
import { tickSometimes } from "../notices/tick.js";
import { type Candidates, candidatesFor } from "./claimable.js";
import { releaseDue } from "./due.js";
import type { IndexRow } from "./task-index.js";

export interface Reservation extends Pick<Candidates, "spent"> {
  row: IndexRow | undefined;
  /** Milliseconds until time alone may bring a task. */
  wakeIn: number;
}

interface Asker {
  resolve(reservation: Reservation): void;
  reject(error: unknown): void;
}

/** Gives this process's claims different tasks to try, from one shared scan, so they do not fight over the first. */
export class ClaimReservations {
  private readonly reserved = new Set<string>();
  private readonly gathering = new Map<string, Asker[]>();

  constructor(private readonly engine: Engine) {}

  /** A task that the agent can probably claim and that no other caller here is trying. `free` it afterwards. */
  reserve(agent: string): Promise<Reservation> {
    return new Promise((resolve, reject) => {
      const askers = this.gathering.get(agent) ?? [];
      if (askers.push({ resolve, reject }) > 1) return;
      this.gathering.set(agent, askers);
      // The claims of this tick share a scan. None joins once it has begun, so none gets an older answer.
      process.nextTick(() => {
        this.gathering.delete(agent);
        this.serve(agent, askers).catch((error) => {
          for (const asker of askers) asker.reject(error);
        });
      });
    });
  }

  free(id: string): void {
    this.reserved.delete(id);
  }

  private async serve(agent: string, askers: Asker[]): Promise<void> {
    const fleet = onTheSide({ engine: this.engine });
    for (let hasReleased = false; askers.length > 0; ) {
      const takenBefore = new Set(this.reserved);
      const wanted = askers.length + takenBefore.size;
      const [due, { rows, spent, nextLapseIn }] = await Promise.all([
        releaseDue(fleet),
        candidatesFor(this.engine, agent, wanted),
      ]);
      await tickSometimes(fleet, due.now);
      // What has just become due may come first.
      if (due.found && !hasReleased) {
        hasReleased = true;
        continue;
      }
      const rest = { spent, wakeIn: Math.min(due.next - due.now, nextLapseIn) };
      for (const row of rows) {
        if (askers.length === 0 || takenBefore.has(row.id) || this.reserved.has(row.id)) continue;
        this.reserved.add(row.id);
        askers.shift()?.resolve({ row, ...rest });
      }
      // After a full scan, agents that share a role may have taken these meanwhile, with more behind them.
      if (rows.length < wanted) for (const asker of askers.splice(0)) asker.resolve({ row: undefined, ...rest });
    }
  }
}
