import { replacedNotices } from "../replaced-store.js";

/** How far a store had got when it was seen. */
export interface Position {
  id: string;
  revision: number;
  /** Every revision in the store is above this one, since it was last renumbered. Otherwise 0. */
  renumbered: number;
}

/**
 * Notices that a local store no longer continues the history that was seen in it: it was restored, made anew or
 * reset by git. Its backend then renumbers it.
 */
export class HistoryGuard<Seen extends Position> {
  private seen: Seen | undefined;

  constructor(
    private readonly file: string,
    private readonly notify: (message: string) => void,
  ) {}

  get revision(): number {
    return this.seen?.revision ?? 0;
  }

  /**
   * The highest revision that was given in a history which the store has lost, or 0 if it has lost none.
   * `highWater` is the marker's. `stillHolds` compares the store's changes with those that were seen.
   */
  lostThrough(now: Position, highWater: number, stillHolds: (seen: Seen) => boolean): number {
    const { seen } = this;
    const marked = highWater > now.revision ? highWater : 0;
    if (!seen || seen.revision === 0 || now.renumbered > seen.revision) return marked;
    // A process that knew less may have renumbered it, and not far enough.
    const isSameNumbering = now.id === seen.id && now.renumbered === seen.renumbered;
    const continues = isSameNumbering && now.revision >= seen.revision && stillHolds(seen);
    return continues ? marked : Math.max(marked, seen.revision);
  }

  /** Call it with each state that is on disk and has lost nothing. */
  saw(now: Seen, hasJustRenumbered = false): void {
    const wasRenumbered = hasJustRenumbered || (this.revision > 0 && now.renumbered > this.revision);
    this.seen = now;
    if (wasRenumbered) this.notify(replacedNotices(this.file).renumbered);
  }

  /** For a process that cannot write. */
  cannotRenumber(): void {
    this.notify(replacedNotices(this.file).notRenumbered);
  }
}
