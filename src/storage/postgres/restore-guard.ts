import { hasCode } from "../../errors.js";
import type { BackendOptions } from "../backend.js";
import { renumbering, replacedNotices } from "../replaced-store.js";
import type { CallOptions, Database, Query } from "./database.js";
import { outcomeUnknown } from "./failures.js";

/** Both change without a word to a client: the first when a dump is restored, and the second with the server. */
export type Origin = [table: number, serverStart: number];

export const originIn = (quotedSchema: string): [string, string] => [
  `E'${quotedSchema.replace(/['\\]/g, "$&$&")}.store_head'::regclass::oid::bigint`,
  "floor(date_part('epoch', pg_postmaster_start_time()) * 1000)::bigint",
];

type State = [...Origin, revision: number, floor: number, witnessTime: number | null];

/**
 * Notices that the store no longer continues the history that was seen in it, after a restore or a failover to a
 * standby that was behind, and renumbers it as `HistoryGuard` does a local one. Each call runs only on the origin that
 * was last checked, and gives no rows on another.
 */
export class RestoreGuard {
  private revision = 0;
  /** The latest logged change whose time is known. */
  private witness = { revision: 0, time: 0 };
  private checking: Promise<string> | undefined;
  private condition: string;

  constructor(
    private readonly database: Database,
    private origin: Origin,
    private readonly notify: BackendOptions["notify"],
    private readonly onNewTables: () => void,
  ) {
    this.condition = this.conditionFor(origin);
  }

  /** Told of each revision that a caller may come to hold. `time` is 0 unless that is a logged change's. */
  saw(revision: number, time = 0): void {
    if (revision > this.revision) this.revision = revision;
    if (time > 0 && revision > this.witness.revision) this.witness = { revision, time };
  }

  call<Row extends unknown[]>(name: string, values: unknown[], options?: CallOptions): Promise<Row[]> {
    return this.query((where) => this.database.callOf(name, values.length) + where, values, options);
  }

  /** For a statement that gives at least one row, unless its `where` fails. */
  async query<Row extends unknown[]>(sql: (where: string) => string, values: unknown[], options: CallOptions = {}) {
    const run = (condition: string) => this.database.query<Row>(() => sql(condition), values, options);
    let rows = await run(this.condition);
    try {
      while (rows.length === 0) rows = await run(await this.checkInTurn(options.write === "repeatable"));
    } catch (error) {
      // The server before this one may have taken it.
      throw options.write && hasCode(error, "unavailable") && !error.details.moved_to ? outcomeUnknown(error) : error;
    }
    return rows;
  }

  private async checkInTurn(willWrite: boolean): Promise<string> {
    if (this.checking) return this.checking.then(() => this.condition);
    this.checking = this.check(willWrite);
    return this.checking.finally(() => (this.checking = undefined));
  }

  /** Resolves to the condition to go on with. */
  private async check(willWrite: boolean): Promise<string> {
    let state = await this.readState(this.database.query.bind(this.database));
    if (!this.continuesIn(state)) {
      // An empty store is left for an import to fill, and is checked again by every call.
      if (state[2] === 0 && !willWrite) return "";
      state = await this.renumber(state);
    }
    if (state[0] !== this.origin[0]) this.onNewTables();
    this.origin = [state[0], state[1]];
    this.condition = this.conditionFor(this.origin);
    return this.condition;
  }

  /** Once the log has moved on, only the tables can tell. */
  private continuesIn([table, , revision, floor, witnessTime]: State): boolean {
    if (this.revision === 0) return true;
    if (revision < this.revision) return false;
    return this.witness.revision > floor ? witnessTime === this.witness.time : table === this.origin[0];
  }

  private async readState(query: Query): Promise<State> {
    const { quotedSchema } = this.database.address;
    const text = `SELECT ${originIn(quotedSchema)}, revision, floor,
      (SELECT written_at FROM ${quotedSchema}.changes WHERE revision = $1) FROM ${quotedSchema}.store_head`;
    return (await query<State>(text, [this.witness.revision]))[0] as State;
  }

  /** A standby that is only behind makes this wait for the primary, where there is then nothing to do. */
  private async renumber(found: State): Promise<State> {
    const notices = replacedNotices(`The store at ${this.database.address.shown}`);
    const { query, end } = await this.database.begin("write");
    try {
      const [mayWrite] = await query<[boolean]>("SELECT has_table_privilege('store_head', 'UPDATE')");
      if (mayWrite?.[0]) await query("SELECT locked_head(true)");
      const state = mayWrite?.[0] ? await this.readState(query) : found;
      if (this.continuesIn(state)) return state;
      const [, , head, floor] = state;
      const [lowest] = await query<[number | null]>("SELECT min(revision) FROM entries");
      const { offset } = renumbering(this.revision, head, floor, lowest?.[0] ?? head + 1);
      // Another process may have done it already.
      const isDue = Math.min(floor, (lowest?.[0] ?? Infinity) - 1) <= this.revision;
      if (isDue && mayWrite?.[0]) {
        await query(`UPDATE entries SET revision = revision + ${offset}; UPDATE changes SET revision = revision + ${offset};
          UPDATE store_head SET revision = revision + ${offset}, floor = floor + ${offset}; COMMIT`);
      }
      this.notify(isDue && !mayWrite?.[0] ? notices.notRenumbered : notices.renumbered);
      return state;
    } finally {
      await end();
    }
  }

  private conditionFor([table, serverStart]: Origin): string {
    const [tableNow, serverStartNow] = originIn(this.database.address.quotedSchema);
    return ` WHERE ${tableNow} = ${table} AND ${serverStartNow} = ${serverStart}`;
  }
}
