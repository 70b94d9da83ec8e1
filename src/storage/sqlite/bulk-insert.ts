import type { SqlValue } from "../local/sqlite-binding.js";
import type { Connection } from "./connection.js";

const ROWS_AT_ONCE = 50;

/** Inserts many rows with each statement, since a call costs as much as a row. Rows are in the table after `flush`. */
export class BulkInsert {
  private readonly one: string;
  private readonly many: string;
  private rows: SqlValue[][] = [];

  /** `row` is one row of a VALUES clause. */
  constructor(
    private readonly db: Connection,
    into: string,
    row: string,
  ) {
    this.one = `INSERT OR FAIL INTO ${into} VALUES ${row}`;
    this.many = this.one + `, ${row}`.repeat(ROWS_AT_ONCE - 1);
  }

  add(...row: SqlValue[]): void {
    if (this.rows.push(row) < ROWS_AT_ONCE) return;
    this.db.sql(this.many).get(...([] as SqlValue[]).concat(...this.rows));
    this.rows = [];
  }

  flush(): void {
    for (const row of this.rows.splice(0)) this.db.sql(this.one).get(...row);
  }
}
