import { onTheSide } from "../../../memory/calls/call.js";
import type { Engine } from "../../../memory/calls/engine.js";
import { readStop } from "../../controls/stops.js";
import { tickSometimes } from "../../notices/tick.js";
import { releaseDue } from "../changes/due.js";
import type { IndexRow } from "../entries/task-index.js";
import { type Candidates, candidatesFor } from "./claimable.js";

export interface Reservation extends Pick<Candidates, "spent"> {
  row: IndexRow | undefined;
  /** Milliseconds until time alone may bring a task. */
  wakeIn: number;
}

interface Asker {
  resolve(reservation: Reservation): void;
  reject(error: unknown): void;
}

/** Reservations with no rival in sight, after which the store is no longer asked. */
const CALM_AFTER = 20;

/**
 * Gives this process's claims different tasks to try, from one shared scan, so they do not fight over the first. Once
 * it has met other processes' claims, it also reserves those tasks in a store that can do so.
 */
export class ClaimReservations {
  private readonly reserved = new Map<string, IndexRow>();
  /** How many tasks other processes may have reserved. */
  private rivals = 0;
  private calm = 0;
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

  free(id: string, wasClaimed: boolean): void {
    this.reserved.delete(id);
    // Others would pass over it until its reservation ran out.
    if (!wasClaimed && this.rivals > 0) this.engine.store.reserve([], 0, [...this.reserved.values()]).catch(() => {});
  }

  noteRival(): void {
    if (this.engine.store.location.backend === "postgres") [this.rivals, this.calm] = [Math.max(this.rivals, 4), 0];
  }

  /** The rows to try. If others have reserved them all, those are tried all the same, as their claims may fail. */
  private async choose(rows: IndexRow[], count: number, areAll: boolean): Promise<IndexRow[]> {
    const reply =
      rows.length > 0 ? await this.engine.store.reserve(rows, count, [...this.reserved.values()]) : undefined;
    if (!reply) return rows;
    this.calm = reply.rivals > 0 ? 0 : this.calm + 1;
    const isShort = reply.chosen.length < count;
    if (this.calm >= CALM_AFTER) this.rivals = 0;
    else this.rivals = isShort && !areAll ? this.rivals * 2 : Math.max(reply.rivals + 2, this.rivals - 1);
    const chosen = reply.chosen.map((at) => rows[at] as IndexRow);
    return isShort && areAll ? [...new Set([...chosen, ...rows])] : chosen;
  }

  private async serve(agent: string, askers: Asker[]): Promise<void> {
    const fleet = onTheSide({ engine: this.engine });
    for (let hasRescanned = false; askers.length > 0; ) {
      const takenBefore = new Set(this.reserved.keys());
      const wanted = askers.length + takenBefore.size + this.rivals;
      const [due, { rows: found, spent, nextLapseIn }, stop] = await Promise.all([
        releaseDue(fleet),
        candidatesFor(this.engine, agent, wanted),
        readStop(this.engine, agent),
      ]);
      // A paused agent must not reserve what others could take.
      const rows = stop ? [] : found;
      const hasTicked = await tickSometimes(fleet, due.now);
      // What has just become due may come first. A tick rewrites lapsed tasks' rows, which could then not be reserved.
      if ((due.found || (hasTicked && this.rivals > 0)) && !hasRescanned) {
        hasRescanned = true;
        continue;
      }
      const rest = { spent, wakeIn: Math.min(due.next - due.now, nextLapseIn) };
      const open = rows.filter(({ id }) => !takenBefore.has(id) && !this.reserved.has(id));
      for (const row of this.rivals > 0 ? await this.choose(open, askers.length, rows.length < wanted) : open) {
        if (askers.length === 0 || this.reserved.has(row.id)) continue;
        this.reserved.set(row.id, row);
        askers.shift()?.resolve({ row, ...rest });
      }
      // After a full scan, agents that share a role may have taken these meanwhile, with more behind them.
      if (rows.length < wanted) for (const asker of askers.splice(0)) asker.resolve({ row: undefined, ...rest });
    }
  }
}
