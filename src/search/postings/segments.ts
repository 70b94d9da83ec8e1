import type { Connection } from "../../storage/sqlite/connection.js";
import type { Filter } from "../document.js";
import { mergeSegments, nextMerge, type Size } from "./merge.js";
import { type Segment, seek } from "./segment.js";
import { BLOBS_TABLE, StoredSegment, saveSegment } from "./stored-segment.js";
import { View } from "./view.js";

export const SEGMENT_TABLES = `
  CREATE TABLE file.segments (
    id INTEGER PRIMARY KEY AUTOINCREMENT, last_document INTEGER NOT NULL, words INTEGER NOT NULL,
    removed_words INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE file.removed (segment INTEGER, number INTEGER, PRIMARY KEY (segment, number)) WITHOUT ROWID;
  ${BLOBS_TABLE}`;

interface Listed extends Size {
  stored: StoredSegment;
  lastDocument: number;
  /** By filter. They hold until one of the segment's documents is removed or expires. */
  views: Map<string, View>;
}

const MOST_VIEWS = 16;

/** The segments of one index. Each method is called inside a transaction. */
export class Segments {
  private known = new Map<number, Listed>();

  constructor(private readonly db: Connection) {}

  /** What a filter lets through of each segment, oldest first. */
  views(filter: Filter, now: number): View[] {
    const name = JSON.stringify([filter.facets, filter.minConfidence]);
    return this.list()
      .map(({ stored, views }) => {
        let view = views.get(name);
        if (!view?.holdsAt(now)) {
          if (views.size >= MOST_VIEWS) views.clear();
          view = new View(stored, filter, now, () => this.removedFrom(stored));
          views.set(name, view);
        }
        return view;
      })
      .filter(({ count }) => count > 0);
  }

  /** Takes documents out by id, adds a segment of newer ones, and merges what is due. */
  change(removedIds: number[], added: Segment): void {
    const { db } = this;
    const listed = removedIds.length > 0 ? this.list() : [];
    for (const id of removedIds) {
      const { stored } = listed.find(({ lastDocument }) => lastDocument >= id) as Listed;
      const [number, starts] = [seek(stored.array("ids"), id), stored.array("starts")];
      const words = (starts[number + 1] as number) - (starts[number] as number);
      db.sql("INSERT INTO removed VALUES (?, ?)").get(stored.id, number);
      db.sql("UPDATE segments SET removed_words = removed_words + ? WHERE id = ?").get(words, stored.id);
    }
    this.add(added);
    for (;;) {
      const all = this.list();
      const next = nextMerge(all);
      if (!next) return;
      const parts = all.slice(next.start, next.end).map(({ stored }) => {
        const part = { segment: stored.whole(), removed: this.removedFrom(stored) };
        stored.delete();
        db.sql("DELETE FROM segments WHERE id = ?").get(stored.id);
        db.sql("DELETE FROM removed WHERE segment = ?").get(stored.id);
        return part;
      });
      this.add(mergeSegments(parts));
    }
  }

  /** After a rollback, whose segments' ids will be given out again. */
  forget(): void {
    this.known.clear();
  }

  private add(segment: Segment): void {
    if (segment.ids.length === 0) return;
    const insert = "INSERT INTO segments (last_document, words) VALUES (?, ?) RETURNING id";
    const id = this.db.value<number>(insert, segment.ids.at(-1) as number, segment.starts.at(-1) as number);
    saveSegment(this.db, id as number, segment);
  }

  private list(): Listed[] {
    const rows = this.db
      .sql("SELECT id, last_document, words, removed_words FROM segments ORDER BY last_document")
      .all<[number, number, number, number]>();
    const listed = rows.map(([id, lastDocument, words, removedWords]) => {
      const known = this.known.get(id);
      if (known?.removedWords === removedWords) return known;
      return {
        stored: known?.stored ?? new StoredSegment(this.db, id),
        lastDocument,
        words,
        removedWords,
        views: new Map(),
      };
    });
    this.known = new Map(listed.map((segment) => [segment.stored.id, segment]));
    return listed;
  }

  /** A 1 for each document that was removed. */
  private removedFrom(stored: StoredSegment): Uint8Array {
    const marks = new Uint8Array(stored.array("starts").length - 1);
    const numbers = this.db.value<string>("SELECT json_group_array(number) FROM removed WHERE segment = ?", stored.id);
    for (const number of JSON.parse(numbers as string)) marks[number] = 1;
    return marks;
  }
}
