import type { Engine } from "../../memory/calls/engine.js";
import { claimable } from "./claimable.js";

interface Asker {
  resolve(id: string | undefined): void;
  reject(error: unknown): void;
}

/** Gives this process's claims different tasks to try, from one shared scan, so they do not fight over the first. */
export class ClaimReservations {
  private readonly reserved = new Set<string>();
  private readonly gathering = new Map<string, Asker[]>();

  constructor(private readonly engine: Engine) {}

  /** A task that the agent can probably claim and that no other caller here is trying. `free` it afterwards. */
  reserve(agent: string): Promise<string | undefined> {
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
    let served = 0;
    for (let isShort = true; isShort && served < askers.length; ) {
      const takenBefore = new Set(this.reserved);
      const wanted = askers.length - served + takenBefore.size;
      const rows = await claimable(this.engine, agent, wanted);
      for (const { id } of rows) {
        if (served === askers.length || takenBefore.has(id) || this.reserved.has(id)) continue;
        this.reserved.add(id);
        askers[served++]?.resolve(id);
      }
      // Agents that share a role may have taken these meanwhile, with more behind them.
      isShort = rows.length === wanted;
    }
    for (const asker of askers.slice(served)) asker.resolve(undefined);
  }
}
