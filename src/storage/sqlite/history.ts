import type { Position } from "../local/history-guard.js";
import { renumbering } from "../replaced-store.js";
import type { Connection } from "./connection.js";
import type { State } from "./session.js";

/** `logged` and `loggedAt` are the revision and time of the log's last row. `inode` is the database's. */
export type SeenState = Position & { logged: number; loggedAt: number; inode: number };

const LAST_CHANGE =
  "SELECT revision, time FROM log WHERE revision > ? AND revision <= ? ORDER BY revision DESC LIMIT 1";

/** Whether the store came from what was seen by commits alone. Once the log has moved on, only the file can tell. */
export function continues(db: Connection, { floor }: State, inode: number, seen: SeenState): boolean {
  const change = db.sql(LAST_CHANGE).get<[number, number]>(floor, seen.revision);
  if (seen.logged <= floor) return change === undefined && inode === seen.inode;
  return change?.[0] === seen.logged && change[1] === seen.loggedAt;
}

/** Call it in a transaction, and read the state again. */
export function renumber(db: Connection, { revision, floor }: State, lostThrough: number): void {
  const lowest = db.value<number>("SELECT min(revision) FROM entries") ?? revision + 1;
  const { renumbered, offset } = renumbering(lostThrough, revision, floor, lowest);
  db.exec(`
    UPDATE log SET revision = revision + ${offset}, previous = previous + ${offset} WHERE revision > 0;
    UPDATE entries SET revision = revision + ${offset}, log_row = iif(log_row > 0, log_row + ${offset}, log_row);
    UPDATE chain_ends SET revision = revision + ${offset};
    UPDATE store SET revision = ${revision + offset}, floor = floor + ${offset}, folded = folded + ${offset},
      renumbered = ${renumbered}`);
}
