import { type Database, openDatabase, type SqlValue, type Statement } from "../local/sqlite-binding.js";

/**
 * A database with its statements, prepared on first use. Rows are arrays, which are the cheapest to convert.
 * It is attached under the name `file`, because only detaching makes both bindings let go of it at once.
 */
export class Connection {
  private readonly db: Database;
  private readonly statements = new Map<string, Statement>();
  private quietColumn = "quiet_value";
  private isOpen = true;

  constructor(path: string, { readOnly = false, exclusive = false } = {}) {
    this.db = openDatabase(":memory:", { readOnly });
    try {
      if (exclusive) this.db.exec("PRAGMA locking_mode = EXCLUSIVE");
      this.db.exec(`ATTACH '${path.replaceAll("'", "''")}' AS file`);
    } catch (error) {
      this.db.close();
      throw error;
    }
  }

  sql(text: string): Statement {
    let statement = this.statements.get(text);
    if (!statement) {
      // The planner peeks at a bare "?" in a LIMIT or a join, and then compiles the statement again on every run.
      statement = this.db.prepare(text.replaceAll("?", "+?").replaceAll("quiet_value", this.quietColumn));
      statement.setReturnArrays(true);
      this.statements.set(text, statement);
    }
    return statement;
  }

  /** Format 1 has another name for `entries.quiet_value`. */
  nameQuietColumn(name: string): void {
    if (name !== this.quietColumn) this.statements.clear();
    this.quietColumn = name;
  }

  get isInTransaction(): boolean {
    return this.db.isTransaction;
  }

  /** The first column of the first row. */
  value<T extends SqlValue>(text: string, ...values: SqlValue[]): T | undefined {
    return this.sql(text).get<[T]>(...values)?.[0];
  }

  exec(statements: string): void {
    this.db.exec(statements);
  }

  /** Changes whenever another connection has committed. */
  dataVersion(): number {
    return this.value("PRAGMA file.data_version") as number;
  }

  /** Runs `work` in one transaction. It is synchronous, so no other call can fall into it. */
  transaction<T>(begin: "BEGIN" | "BEGIN IMMEDIATE", work: () => T): T {
    this.sql(begin).get();
    try {
      const result = work();
      this.sql("COMMIT").get();
      return result;
    } catch (error) {
      this.rollBack();
      throw error;
    }
  }

  /** SQLite has already rolled back after some errors, such as a full disk. */
  rollBack(): void {
    if (this.db.isTransaction) this.db.exec("ROLLBACK");
  }

  close(): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    try {
      this.rollBack();
      this.db.exec("DETACH file");
    } finally {
      this.db.close();
    }
  }
}
