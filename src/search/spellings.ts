import { slips } from "../schemas/nearest.js";
import type { Connection } from "../storage/sqlite/connection.js";

export const SPELLING_TABLES = `
  CREATE TABLE file.spellings (word TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE INDEX file.spellings_by_ending ON spellings (substr(word, -2), length(word))`;

/** One slip leaves a word's first two letters alone, or its last two. */
const CANDIDATES = `SELECT group_concat(word, ' ') FROM (
  SELECT word FROM spellings WHERE word >= ? AND word < ? AND length(word) BETWEEN ? AND ?
  UNION ALL SELECT word FROM spellings WHERE substr(word, -2) = ? AND length(word) BETWEEN ? AND ?)`;

/** Among short words, one slip is too often another word. */
const slipsAllowed = (letters: number) => (letters >= 9 ? 2 : letters >= 5 ? 1 : 0);

const MOST_REMEMBERED = 200_000;

/** Every plain word that has been indexed, also in entries that have since gone. */
export class Spellings {
  private readonly saved = new Set<string>();

  constructor(private readonly db: Connection) {}

  add(words: string[]): void {
    const fresh = words.filter((word) => !this.saved.has(word));
    if (fresh.length === 0) return;
    const list = JSON.stringify(fresh.sort());
    this.db.sql("INSERT OR IGNORE INTO spellings SELECT value FROM json_each(?)").get(list);
    if (this.saved.size > MOST_REMEMBERED) this.forget();
    // Parsed again, since the words themselves are slices that keep their whole texts in memory.
    for (const word of JSON.parse(list)) this.saved.add(word);
  }

  forget(): void {
    this.saved.clear();
  }

  /** The spellings that a word may be a slip for, in groups, the nearest first. */
  near(word: string): string[][] {
    const letters = [...word];
    const [start, ending] = [letters.slice(0, 2).join(""), letters.slice(-2).join("")];
    const reach = slipsAllowed(letters.length + 2);
    const lengths = [letters.length - reach, letters.length + reach];
    const listed = this.db.value<string | null>(
      CANDIDATES,
      start,
      `${start}\u{10ffff}`,
      ...lengths,
      ending,
      ...lengths,
    );
    const groups: string[][] = [[], []];
    for (const other of listed?.split(" ") ?? []) {
      const count = slips(word, other);
      if (count <= slipsAllowed(Math.max(word.length, other.length))) groups[count - 1]?.push(other);
    }
    return groups.map((group) => [...new Set(group)].sort());
  }
}
