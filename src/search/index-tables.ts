import type { Entry } from "../storage/backend.js";
import { Connection } from "../storage/sqlite/connection.js";
import type { Corpus, Filter } from "./document.js";
import { ftsPhrase, ftsQuery, type Terms } from "./terms.js";
import { indexedText } from "./words.js";

// The words arrive already split and folded, so the tokenizer has only spaces to find.
const wordTable = (name: string) => `CREATE VIRTUAL TABLE file.${name}
  USING fts5(title, body, content = '', contentless_delete = 1, tokenize = 'ascii')`;

const TABLES = `
  CREATE TABLE file.state (version INTEGER NOT NULL, position TEXT);
  INSERT INTO state VALUES (0, NULL);
  CREATE TABLE file.documents (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, revision INTEGER NOT NULL, time REAL NOT NULL,
    expires_at REAL, confidence REAL, featured INTEGER NOT NULL, facets TEXT NOT NULL);
  ${wordTable("words")};
  ${wordTable("featured_words")}`;

const ADD_DOCUMENT = `INSERT INTO documents (key, revision, time, expires_at, confidence, featured, facets)
  VALUES (?, ?, ?, ?, ?, ?, ?)`;

/** Scoring every match of a word that is everywhere would take seconds, so only the last indexed are scored. */
const MOST_RANKED = 50_000;
/** Where any word will do, nearly everything matches. This many are scored, so that the time stays flat. */
const MOST_RANKED_LOOSELY = 200;

/** The entry that a document was made from. */
export type Stamp = Pick<Entry, "key" | "revision" | "time">;

/** On a line of its own, a facet cannot be taken for part of another. */
const lineOf = (facet: string) => `\n${JSON.stringify(facet)}\n`;

/** One cache file. Every method is synchronous, and throws SQLite's own errors, "locked" among them. */
export class IndexTables<Position> {
  private readonly db: Connection;

  constructor(
    readonly path: string,
    private readonly corpus: Corpus,
  ) {
    const db = new Connection(path);
    this.db = db;
    try {
      db.exec("PRAGMA file.synchronous = NORMAL; PRAGMA file.journal_size_limit = 8388608");
      const isBlank = () => db.value("SELECT count(*) FROM file.sqlite_schema") === 0;
      if (!isBlank()) return;
      db.exec("PRAGMA file.journal_mode = WAL");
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
      work();
      this.db.sql("UPDATE state SET version = version + 1, position = ?").get(JSON.stringify(position) ?? null);
      return true;
    });
  }

  holds({ key, revision, time }: Stamp): boolean {
    return this.db.value("SELECT revision = ? AND time = ? FROM documents WHERE key = ?", revision, time, key) === 1;
  }

  /** Indexes each entry that is not already there as it is, and drops each key that has none. */
  update(entries: ReadonlyMap<string, Entry | undefined>): void {
    const { db } = this;
    const find = db.sql("SELECT id, featured, revision, time FROM documents WHERE key = ?");
    const stale: number[][] = [];
    const fresh: Entry[] = [];
    for (const [key, entry] of entries) {
      const row = find.get<number[]>(key);
      if (entry && row && row[2] === entry.revision && row[3] === entry.time) continue;
      if (row) stale.push(row);
      if (entry) fresh.push(entry);
    }
    // FTS5 writes out a segment whenever the ids that it is given go down.
    for (const [id, featured] of stale.sort((a, b) => (a[0] as number) - (b[0] as number))) {
      for (const table of ["documents", "words", ...(featured ? ["featured_words"] : [])]) {
        db.sql(`DELETE FROM ${table} WHERE rowid = CAST(? AS INTEGER)`).get(id as number);
      }
    }
    for (const entry of fresh) this.add(entry);
  }

  /** Up to `limit` indexed keys from `start`, and before `end`. */
  keysIn(start: string, end: string | undefined, limit: number): string[] {
    const rest = end === undefined ? "" : "AND key < ?";
    return this.db
      .sql(`SELECT key FROM documents WHERE key >= ? ${rest} ORDER BY key LIMIT ?`)
      .all<[string]>(start, ...(end === undefined ? [] : [end]), limit)
      .map(([key]) => key);
  }

  /** Best first, and the newer of two equals. */
  find(terms: Terms, filter: Filter, now: number, limit: number): Stamp[] {
    const words = filter.onlyFeatured ? "featured_words" : "words";
    const isLoose = terms.need === "any";
    const facets = filter.facets.map((choices) => `AND (${choices.map(() => "instr(facets, ?)").join(" OR ")})`);
    const ranked = `SELECT key, revision, time FROM (
        SELECT key, revision, time, bm25(${words}, 4, 1) AS score
        FROM ${words} CROSS JOIN documents ON id = ${words}.rowid
        WHERE ${words} MATCH ? AND coalesce(expires_at > ?, 1) AND coalesce(confidence, -1) >= ? ${facets.join(" ")}
        ORDER BY ${words}.rowid DESC LIMIT ${isLoose ? MOST_RANKED_LOOSELY : MOST_RANKED})
      ORDER BY score, revision DESC LIMIT ?`;
    const query = ftsQuery(isLoose ? this.rarest(words, terms) : terms);
    const values = [query, now, filter.minConfidence ?? -1, ...filter.facets.flat().map(lineOf), limit];
    const rows = this.db.sql(ranked).all<[string, number, number]>(...values);
    return rows.map(([key, revision, time]) => ({ key, revision, time }));
  }

  close(): void {
    this.db.close();
  }

  /** The rarest phrases, as many as fit within what is scored, and at least one that occurs. They weigh the most. */
  private rarest(words: string, terms: Terms): Terms {
    const countOf = (rows: string, ...values: string[]) =>
      this.db.value(
        `SELECT count(*) FROM (SELECT 1 FROM ${rows} LIMIT ${MOST_RANKED_LOOSELY + 1})`,
        ...values,
      ) as number;
    if (countOf(`${words}_docsize`) <= MOST_RANKED_LOOSELY) return terms;
    const counted = terms.phrases.map((phrase) => ({ phrase, count: countOf(`${words}(?)`, ftsPhrase(phrase)) }));
    const phrases: Terms["phrases"] = [];
    let total = 0;
    for (const { phrase, count } of counted.sort((a, b) => a.count - b.count)) {
      if (total > 0 && total + count > MOST_RANKED_LOOSELY) break;
      phrases.push(phrase);
      total += count;
    }
    return { ...terms, phrases };
  }

  private add(entry: Entry): void {
    const document = this.corpus.documentOf(entry);
    if (!document) return;
    const { key, revision, time, expiresAt } = entry;
    const { confidence = null, featured, facets } = document;
    const { db } = this;
    db.sql(ADD_DOCUMENT).get(key, revision, time, expiresAt, confidence, featured ? 1 : 0, facets.map(lineOf).join(""));
    const texts = [indexedText(document.title), indexedText(document.body)];
    for (const table of featured ? ["words", "featured_words"] : ["words"]) {
      db.sql(`INSERT INTO ${table} (rowid, title, body) VALUES (last_insert_rowid(), ?, ?)`).get(...texts);
    }
  }
}
