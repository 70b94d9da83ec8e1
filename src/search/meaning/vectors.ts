import type { Connection } from "../../storage/sqlite/connection.js";
import type { Document } from "../document.js";
import type { Stamp } from "../index-tables.js";
import { hashOf, type Indexed } from "../postings/segment.js";

/** `through` is the last document that was dealt with. A row's `data` is the vectors of its passages, end to end. */
export const VECTOR_TABLES = `
  CREATE TABLE file.embedding (model TEXT NOT NULL, through INTEGER NOT NULL, busy_until REAL NOT NULL);
  INSERT INTO embedding VALUES ('', 0, 0);
  CREATE TABLE file.vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, document INTEGER NOT NULL UNIQUE, digest REAL NOT NULL, data BLOB NOT NULL)`;

const PENDING = `FROM documents WHERE id > (SELECT through FROM embedding)
  AND NOT EXISTS (SELECT 1 FROM vectors WHERE document = documents.id)`;

export const digestOf = ({ title, body }: Document): number => hashOf(`${title}\0${body}`);

export interface Embedded {
  id: number;
  digest: number;
  vectors: Int8Array[];
}

/** The vectors in the index's file, which are all of one model. */
export class Vectors {
  constructor(private readonly db: Connection) {}

  model(): string {
    return this.db.value("SELECT model FROM embedding") as string;
  }

  /** Drops the vectors of any other model. */
  startWith(model: string): void {
    if (this.model() === model) return;
    this.db.transaction("BEGIN IMMEDIATE", () => {
      if (this.model() === model) return;
      this.db.exec("DELETE FROM vectors");
      this.db.sql("UPDATE embedding SET model = ?, through = 0, busy_until = 0").get(model);
    });
  }

  /** A task's every report rewrites its entry, mostly with the same text, whose vectors then stay. */
  handOver(old: number, next: Indexed | undefined): void {
    const { db } = this;
    if (db.value("SELECT 1 FROM vectors WHERE document = ?", old) === undefined) return;
    if (next) {
      const copy = "INSERT INTO vectors SELECT NULL, ?, digest, data FROM vectors WHERE document = ? AND digest = ?";
      db.sql(copy).get(next.id, old, digestOf(next.document));
    }
    db.sql("DELETE FROM vectors WHERE document = ?").get(old);
  }

  pending(limit: number): (Stamp & { id: number })[] {
    return this.db
      .sql(`SELECT id, key, revision, time ${PENDING} ORDER BY id LIMIT ?`)
      .all<[number, string, number, number]>(limit)
      .map(([id, key, revision, time]) => ({ id, key, revision, time }));
  }

  countPending(): number {
    return this.db.value(`SELECT count(*) ${PENDING}`) as number;
  }

  /** False, with nothing saved, if another process has changed the model. */
  save(model: string, embedded: Embedded[], through: number): boolean {
    const { db } = this;
    return db.transaction("BEGIN IMMEDIATE", () => {
      if (this.model() !== model) return false;
      const insert = db.sql("INSERT OR IGNORE INTO vectors SELECT NULL, id, ?, ? FROM documents WHERE id = ?");
      for (const { id, digest, vectors } of embedded) {
        insert.get(digest, Buffer.concat(vectors.map(({ buffer }) => new Uint8Array(buffer))), id);
      }
      db.sql("UPDATE embedding SET through = max(through, ?)").get(through);
      return true;
    });
  }

  /** So that one process at a time works through a backlog unasked. `held` is what the last call gave, or 0. */
  reserve(held: number, forMs: number): number | undefined {
    const now = Date.now();
    const take = "UPDATE embedding SET busy_until = ? WHERE busy_until = ? OR busy_until < ? RETURNING busy_until";
    return this.db.value<number>(take, now + forMs, held, now);
  }

  count(): number {
    return this.db.value("SELECT count(*) FROM vectors") as number;
  }

  /** Row, document and data, in the order that they were saved. */
  after(row: number, limit: number): [number, number, Uint8Array][] {
    return this.db.sql("SELECT id, document, data FROM vectors WHERE id > ? ORDER BY id LIMIT ?").all(row, limit);
  }
}
