import type { Entry } from "../storage/backend.js";
import { retryWhileBusy } from "../storage/local/lock-wait.js";
import { Connection } from "../storage/sqlite/connection.js";
import type { Corpus } from "./document.js";
import { VECTOR_TABLES, Vectors } from "./meaning/vectors.js";
import { buildSegment, type Indexed } from "./postings/segment.js";
import { SEGMENT_TABLES, Segments } from "./postings/segments.js";
import { SPELLING_TABLES, Spellings } from "./spellings.js";

const TABLES = `
  CREATE TABLE file.state (version INTEGER NOT NULL, position TEXT);
  INSERT INTO state VALUES (0, NULL);
  CREATE TABLE file.documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL, time REAL NOT NULL);
  ${SEGMENT_TABLES}; ${SPELLING_TABLES}; ${VECTOR_TABLES}`;

/** The entry that a document was made from. */
export type Stamp = Pick<Entry, "key" | "revision" | "time">;

export const isStampOf = (stamp: Stamp, entry: Entry): boolean =>
  stamp.revision === entry.revision && stamp.time === entry.time;

/** One cache file. Its methods throw SQLite's own errors, "locked" among them. */
export class IndexTables<Position> {
  readonly segments: Segments;
  readonly spellings: Spellings;
  readonly vectors: Vectors;
  private readonly db: Connection;

  constructor(
    readonly path: string,
    private readonly corpus: Corpus,
  ) {
    const db = new Connection(path);
    this.db = db;
    this.segments = new Segments(db);
    this.spellings = new Spellings(db);
    this.vectors = new Vectors(db);
    try {
      db.exec("PRAGMA file.synchronous = NORMAL; PRAGMA file.journal_size_limit = 8388608");
      const isBlank = () => db.value("SELECT count(*) FROM file.sqlite_schema") === 0;
      if (!isBlank()) return;
      // Long lists of postings are read a page at a time.
      db.exec("PRAGMA file.page_size = 16384; PRAGMA file.journal_mode = WAL");
      db.transaction("BEGIN IMMEDIATE", () => isBlank() && db.exec(TABLES));
    } catch (error) {
      db.close();
      throw error;
    }
  }

  /** How far the index has got. `version` rises with every change to it. */
  state(): { version: number; position: Position | undefined } {
    const [version, text] = this.db.sql("SELECT version, position FROM state").get() as [number, string | null];
    return { version, position: text === null ? undefined : JSON.parse(text) };
  }

  /** False, with nothing done, if another process has moved on from `version`, since what `work` holds may then be stale. */
  advance(version: number, position: Position | undefined, work: () => void): boolean {
    if (this.state().version !== version) return false;
    return this.db.transaction("BEGIN IMMEDIATE", () => {
      if (this.state().version !== version) return false;
      try {
        work();
        this.db.sql("UPDATE state SET version = version + 1, position = ?").get(JSON.stringify(position) ?? null);
        return true;
      } catch (error) {
        this.segments.forget();
        this.spellings.forget();
        throw error;
      }
    });
  }

  /** Runs `work` on one snapshot, whatever other processes merge meanwhile. */
  async reading<T>(work: () => Promise<T>): Promise<T> {
    try {
      this.db.sql("BEGIN").get();
      await retryWhileBusy(this.path, () => this.state());
      return await work();
    } finally {
      this.db.rollBack();
    }
  }

  holds({ key, revision, time }: Stamp): boolean {
    return this.db.value("SELECT revision = ? AND time = ? FROM documents WHERE key = ?", revision, time, key) === 1;
  }

  stampOf(id: number): Stamp {
    const row = this.db.sql("SELECT key, revision, time FROM documents WHERE id = ?").get(id);
    const [key, revision, time] = row as [string, number, number];
    return { key, revision, time };
  }

  count(): number {
    return this.db.value("SELECT count(*) FROM documents") as number;
  }

  /** Indexes each entry that is not already there as it is, and drops each key that has none. */
  update(entries: ReadonlyMap<string, Entry | undefined>): void {
    const { db } = this;
    const find = db.sql("SELECT id, revision, time FROM documents WHERE key = ?");
    const insert = db.sql("INSERT INTO documents (key, revision, time) VALUES (?, ?, ?)");
    const removed: number[] = [];
    const added: Indexed[] = [];
    for (const [key, entry] of entries) {
      const [old, revision, time] = find.get<number[]>(key) ?? [];
      if (entry && revision === entry.revision && time === entry.time) continue;
      if (old !== undefined) {
        db.sql("DELETE FROM documents WHERE id = ?").get(old);
        removed.push(old);
      }
      const document = entry && this.corpus.documentOf(entry);
      const indexed = document && { id: insert.run(key, entry.revision, entry.time).lastInsertRowid, entry, document };
      if (indexed) added.push(indexed);
      if (old !== undefined) this.vectors.handOver(old, indexed);
    }
    if (removed.length + added.length === 0) return;
    const { segment, spellings } = buildSegment(added);
    this.segments.change(removed, segment);
    this.spellings.add(spellings);
  }

  /** Up to `limit` indexed keys from `start`, and before `end`. */
  keysIn(start: string, end: string | undefined, limit: number): string[] {
    const rest = end === undefined ? "" : "AND key < ?";
    return this.db
      .sql(`SELECT key FROM documents WHERE key >= ? ${rest} ORDER BY key LIMIT ?`)
      .all<[string]>(start, ...(end === undefined ? [] : [end]), limit)
      .map(([key]) => key);
  }

  close(): void {
    this.db.close();
  }
}
