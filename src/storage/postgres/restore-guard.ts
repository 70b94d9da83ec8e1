import { hasCode, MemorySyncError } from "../../errors.js";
import type { BackendOptions } from "../backend.js";
import { renumbering, replacedNotices } from "../replaced-store.js";
import type { CallOptions, Database, Query } from "./database.js";
import { outcomeUnknown } from "./failures.js";

/** Both change without a word to a client: the file of the store's head at a restore, and the other with the server. */
export type Origin = [file: string, serverStart: number];

export const originIn = (quotedSchema: string): [string, string] => [
  `pg_relation_filepath(E'${quotedSchema.replace(/['\\]/g, "$&$&")}.store_head'::regclass)`,
  "floor(date_part('epoch', pg_postmaster_start_time()) * 1000)::bigint",
];

export interface GuardedOptions extends CallOptions {
  /** A store that was made anew is left for an import to fill, unless the call would write to it. Reads `run`. */
  ifEmptied?: "run" | "skip" | "renumber";
}

interface State {
  origin: Origin;
  revision: number;
  floor: number;
  /** The times of the change at the witness's revision, and of the last one up to the highest that was seen. */
  witnessTime: number | null;
  lastTime: number | null;
  mayWrite: boolean;
}

/**
 * Notices that the store no longer continues the history that was seen in it, after a restore or a failover to a
 * standby that was behind, and renumbers it as `HistoryGuard` does a local one. Each call runs only on the origin that
 * was last checked, and gives no rows on another.
 */
export class RestoreGuard {
  /** The highest revision that was seen, and a time on the store's clock by when it had been taken. */
  private highest = { revision: 0, by: 0 };
  /** The latest logged change whose time is known. */
  private witness = { revision: 0, time: 0 };
  private checking: Promise<boolean> | undefined;
  private where: string;
  /** Recovery from a crash keeps the origin, and may lose commits that were not synced. */
  private checkedDisconnections: number;

  constructor(
    private readonly database: Database,
    private origin: Origin,
    private readonly notify: BackendOptions["notify"],
    private readonly onNewTables: () => void,
  ) {
    this.where = this.whereOn(origin);
    this.checkedDisconnections = database.disconnections;
  }

  /** Told of each revision that a caller may come to hold. `time` is 0 unless that is a logged change's. */
  saw(revision: number, now: number, time = 0): void {
    const { highest, witness } = this;
    if (revision > highest.revision) [highest.revision, highest.by] = [revision, Math.max(highest.by, now, time)];
    if (time > 0 && revision > witness.revision) [witness.revision, witness.time] = [revision, time];
  }

  /** For a statement that gives at least one row unless its `where` fails. No rows mean that it was skipped. */
  async query<Row extends unknown[]>(sql: (where: string) => string, values: unknown[], options: GuardedOptions = {}) {
    const { database } = this;
    const { ifEmptied = "run", write } = options;
    const { disconnections } = database;
    const checked = () => sql(database.disconnections === this.checkedDisconnections ? this.where : " WHERE false");
    let rows = await database.query<Row>(checked, values, options);
    try {
      while (rows.length === 0) {
        const isEmptied = await this.checkInTurn(ifEmptied === "renumber");
        if (isEmptied && ifEmptied === "skip") break;
        const whileEmpty = () => sql(` WHERE (SELECT revision FROM ${database.address.quotedSchema}.store_head) = 0`);
        rows = await database.query<Row>(isEmptied ? whileEmpty : checked, values, options);
      }
    } catch (error) {
      const mayHaveLanded = write && database.disconnections > disconnections && hasCode(error, "unavailable");
      throw mayHaveLanded && !error.details.moved_to ? outcomeUnknown(error) : error;
    }
    return rows;
  }

  private checkInTurn(willWrite: boolean): Promise<boolean> {
    if (this.checking) return this.checking.then(() => false);
    this.checking = this.check(willWrite).finally(() => (this.checking = undefined));
    return this.checking;
  }

  /** True for a store that has been emptied and is left so, which every call then checks again. */
  private async check(willWrite: boolean): Promise<boolean> {
    const { database } = this;
    const { disconnections } = database;
    const query: Query = database.query.bind(database);
    let state = await this.readState(query);
    if (!this.continuesIn(state)) {
      if (state.revision === 0 && !willWrite) return true;
      const notices = replacedNotices(`The store at ${database.address.shown}`);
      // Another process may have been first.
      if (!(await this.offsetFor(state, query))) this.notify(notices.renumbered);
      else if (state.mayWrite || willWrite || database.hasWritten) state = await this.renumber(notices.renumbered);
      else {
        this.notify(notices.notRenumbered);
        this.highest = { revision: 0, by: 0 };
        this.witness = { revision: 0, time: 0 };
      }
    }
    if (state.origin[0] !== this.origin[0]) this.onNewTables();
    this.origin = state.origin;
    this.where = this.whereOn(state.origin);
    this.checkedDisconnections = disconnections;
    return false;
  }

  /** Once the log has moved on, only the file can tell. */
  private continuesIn({ origin, revision, floor, witnessTime, lastTime }: State): boolean {
    const { highest, witness } = this;
    if (highest.revision === 0) return true;
    if (revision < highest.revision || (lastTime ?? 0) > highest.by) return false;
    return witness.revision > floor ? witnessTime === witness.time : origin[0] === this.origin[0];
  }

  private async readState(query: Query): Promise<State> {
    const { quotedSchema, shown } = this.database.address;
    const timeOf = (change: string) =>
      `(SELECT written_at FROM ${quotedSchema}.changes c WHERE c.revision ${change} ORDER BY c.revision DESC LIMIT 1)`;
    const [row] = await query<[...Origin, number, number, number | null, number | null, boolean]>(
      `SELECT ${originIn(quotedSchema)}, revision, floor, ${timeOf("= $1")}, ${timeOf("<= $2")},
        has_table_privilege(tableoid, 'UPDATE') AND NOT current_setting('transaction_read_only')::boolean
      FROM ${quotedSchema}.store_head`,
      [this.witness.revision, this.highest.revision],
    );
    if (!row) throw new MemorySyncError("unavailable", `The store at ${shown} is half restored. Let that finish.`);
    const [file, serverStart, revision, floor, witnessTime, lastTime, mayWrite] = row;
    return { origin: [file, serverStart], revision, floor, witnessTime, lastTime, mayWrite };
  }

  /** 0 if every revision is above those that were seen already. */
  private async offsetFor({ revision, floor }: State, query: Query): Promise<number> {
    const [row] = await query<[number | null]>(
      `SELECT min(revision) FROM ${this.database.address.quotedSchema}.entries`,
    );
    const lowest = row?.[0] ?? revision + 1;
    const seen = this.highest.revision;
    return Math.min(floor, lowest - 1) > seen ? 0 : renumbering(seen, revision, floor, lowest).offset;
  }

  /** A standby that is only behind makes this wait for the primary, where there is then nothing to do. */
  private async renumber(notice: string): Promise<State> {
    const { query, end } = await this.database.begin("write");
    try {
      await query("SELECT locked_head(true)");
      const state = await this.readState(query);
      if (this.continuesIn(state)) return state;
      const offset = await this.offsetFor(state, query);
      if (offset > 0) {
        await query(`UPDATE entries SET revision = revision + ${offset}; UPDATE changes SET revision = revision + ${offset};
          UPDATE store_head SET revision = revision + ${offset}, floor = floor + ${offset}; COMMIT`);
      }
      this.notify(notice);
      return state;
    } finally {
      await end();
    }
  }

  private whereOn([file, serverStart]: Origin): string {
    const [fileNow, serverStartNow] = originIn(this.database.address.quotedSchema);
    return ` WHERE ${fileNow} = '${file}' AND ${serverStartNow} = ${serverStart}`;
  }
}
