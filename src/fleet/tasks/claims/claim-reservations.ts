import { onTheSide } from "../../../memory/calls/call.js";
import type { Engine } from "../../../memory/calls/engine.js";
import type { PickRequest } from "../../../storage/backend.js";
import { keyAfter, keyPart } from "../../../storage/key-space.js";
import { readStop } from "../../controls/stops.js";
import { tickSometimes } from "../../notices/tick.js";
import { releaseDue } from "../changes/due.js";
import { guardKeys } from "../entries/dependencies.js";
import { taskKeys } from "../entries/task-entries.js";
import { type IndexRow, indexKeys, indexRow, type Lane } from "../entries/task-index.js";
import { type Candidates, candidatesFor, openLanes } from "./claimable.js";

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
const NO_PICK_MS = 2000;

/** What a claim reads, and then the report that ends it. */
const READ_WITH_A_ROW = [taskKeys.prefix, guardKeys.prefix];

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
  private picking: Promise<void> | undefined;
  /** Agents for whom the head of the queue was lately of no use, and until when the server is not asked for it. */
  private readonly noPickUntil = new Map<string, number>();

  constructor(private readonly engine: Engine) {}

  /** A task that the agent can probably claim and that no other caller here is trying. `free` it afterwards. */
  reserve(agent: string): Promise<Reservation> {
    return new Promise((resolve, reject) => {
      const askers = this.gathering.get(agent);
      if (askers) return void askers.push({ resolve, reject });
      this.gathering.set(agent, [{ resolve, reject }]);
      process.nextTick(() => this.serveInRounds(agent));
    });
  }

  /** The claims of a tick, or those that came during a look, share the next. None gets an answer older than itself. */
  private async serveInRounds(agent: string): Promise<void> {
    const waiting = this.gathering.get(agent) as Asker[];
    while (waiting.length > 0) {
      const askers = waiting.splice(0);
      await this.serve(agent, askers).catch((error) => {
        for (const asker of askers) asker.reject(error);
      });
    }
    this.gathering.delete(agent);
  }

  free(id: string, wasClaimed: boolean): void {
    this.reserved.delete(id);
    // Others would pass over it until its reservation ran out.
    if (!wasClaimed && this.rivals > 0) this.pick([], 0).catch(() => {});
  }

  noteRival(): void {
    if (this.engine.store.canPick) [this.rivals, this.calm] = [Math.max(this.rivals, 4), 0];
  }

  private async pick(ranges: PickRequest["ranges"], count: number): Promise<IndexRow[] | undefined> {
    const [kept, reserve] = [[...this.reserved.values()], this.rivals > 0];
    const reply = await this.engine.store.pick({ ranges, count, kept, reserve, prefixes: READ_WITH_A_ROW });
    if (reply && reserve) {
      this.calm = reply.rivals > 0 ? 0 : this.calm + 1;
      this.rivals = this.calm >= CALM_AFTER ? 0 : Math.max(reply.rivals + 2, this.rivals - 1);
    }
    return reply?.chosen.map(indexRow);
  }

  /** The rows to try. If others have reserved them all, those are tried all the same, as their claims may fail. */
  private async choose(rows: IndexRow[], count: number, areAll: boolean): Promise<IndexRow[]> {
    const ranges = rows.map(({ key }) => ({ start: key, end: keyAfter(key) }));
    const chosen = rows.length > 0 ? await this.pick(ranges, count) : undefined;
    if (!chosen) return rows;
    if (chosen.length < count && areAll) return [...chosen, ...rows];
    if (chosen.length < count) this.rivals *= 2;
    return chosen;
  }

  /** What stands between an agent and the open lanes, read together with `lanes`. */
  private async look(agent: string, count: number, lanes: Lane[]) {
    const fleet = onTheSide({ engine: this.engine });
    const [due, { rows, spent, nextLapseIn }, stop] = await Promise.all([
      releaseDue(fleet),
      candidatesFor(this.engine, agent, count, lanes),
      readStop(this.engine, agent),
    ]);
    await tickSometimes(fleet, due.now);
    return { rows, stop, foundDue: due.found, rest: { spent, wakeIn: Math.min(due.next - due.now, nextLapseIn) } };
  }

  private hand(rows: IndexRow[], askers: Asker[], rest: Omit<Reservation, "row">): void {
    for (const row of rows) {
      if (askers.length === 0 || this.reserved.has(row.id)) continue;
      this.reserved.set(row.id, row);
      askers.shift()?.resolve({ row, ...rest });
    }
  }

  /** The usual case in one round trip: the server takes the head of the open lanes, and nothing else comes first. */
  private async serveFromServer(agent: string, askers: Asker[]): Promise<void> {
    const { roster } = this.engine;
    const names = roster.likelyNamesOf(agent);
    const ranges = openLanes.flatMap((lane) => names.map((name) => indexKeys.range(lane, keyPart(name))));
    const hadRivals = this.rivals > 0;
    const [picked, { rows: lapsed, stop, foundDue, rest }] = await Promise.all([
      this.pick(ranges, askers.length),
      this.look(agent, 1, []),
    ]);
    if (!picked) return;
    const isUnusable = stop || lapsed.length > 0 || picked.some(({ barred }) => barred.includes(agent));
    if (isUnusable) this.noPickUntil.set(agent, performance.now() + NO_PICK_MS);
    if (isUnusable || foundDue || roster.likelyNamesOf(agent).join("\0") !== names.join("\0")) {
      if (hadRivals && picked.length > 0) await this.pick([], 0);
      return;
    }
    const isAll = picked.length < askers.length && !hadRivals;
    this.hand(picked, askers, rest);
    if (isAll) for (const asker of askers.splice(0)) asker.resolve({ row: undefined, ...rest });
  }

  private async serve(agent: string, askers: Asker[]): Promise<void> {
    // A pick replaces this process's reservations, so two at once would undo each other's.
    while (this.picking && this.rivals > 0) await this.picking;
    // With no rivals, agents that wake together are better off sharing their scans.
    if (this.engine.store.canPick && !this.picking && !((this.noPickUntil.get(agent) ?? 0) > performance.now())) {
      this.noPickUntil.delete(agent);
      const serving = this.serveFromServer(agent, askers).finally(() => (this.picking = undefined));
      this.picking = serving.catch(() => {});
      await serving;
    }
    for (let hasRescanned = false; askers.length > 0; ) {
      const takenBefore = new Set(this.reserved.keys());
      const wanted = askers.length + takenBefore.size + this.rivals;
      const { rows: found, stop, foundDue, rest } = await this.look(agent, wanted, openLanes);
      // What has just become due may come first.
      if (foundDue && !hasRescanned) {
        hasRescanned = true;
        continue;
      }
      // A paused agent must not reserve what others could take.
      const rows = stop ? [] : found;
      const open = rows.filter(({ id }) => !takenBefore.has(id) && !this.reserved.has(id));
      this.hand(this.rivals > 0 ? await this.choose(open, askers.length, rows.length < wanted) : open, askers, rest);
      // After a full scan, agents that share a role may have taken these meanwhile, with more behind them.
      if (rows.length < wanted) for (const asker of askers.splice(0)) asker.resolve({ row: undefined, ...rest });
    }
  }
}
