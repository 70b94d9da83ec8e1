import type { Connection } from "../../storage/sqlite/connection.js";
import { boundariesOf } from "./boundaries.js";
import { type Columns, type Segment, seek } from "./segment.js";

export const BLOBS_TABLE = "CREATE TABLE file.blobs (id INTEGER PRIMARY KEY, data BLOB NOT NULL)";

/** A segment's blobs have consecutive ids: these arrays, and then its pages. */
const arrays = {
  starts: Uint32Array,
  ids: Float64Array,
  revisions: Float64Array,
  confidences: Float32Array,
  expiries: Float64Array,
  /** The last term of each page. */
  directory: Float64Array,
};
type Arrays = Columns & { directory: Float64Array };
const arrayNames = Object.keys(arrays) as (keyof Arrays)[];
const BLOBS_EACH = 2 ** 20;

/** A page is a count, that many terms, where the postings of each end, and the postings. A long list has its own. */
const PAGE_BYTES = 4000;
const pageSize = (terms: number, postings: number) => 8 + 12 * terms + 4 * postings;

function pageIn(buffer: ArrayBufferLike, count = new Uint32Array(buffer, 0, 1)[0] as number) {
  return {
    terms: new Float64Array(buffer, 8, count),
    ends: new Uint32Array(buffer, 8 + 8 * count, count),
    postings: new Uint32Array(buffer, pageSize(count, 0)),
  };
}

export const bytesOf = (array: ArrayBufferView) => new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** Typed arrays need a buffer that starts where they do. */
const bufferOf = (bytes: Uint8Array): ArrayBuffer =>
  (bytes.byteLength === bytes.buffer.byteLength ? bytes.buffer : Uint8Array.from(bytes).buffer) as ArrayBuffer;

export function saveSegment(db: Connection, id: number, segment: Segment): void {
  const { terms, ends, postings } = segment;
  const save = (number: number, data: Uint8Array) =>
    db.sql("INSERT INTO blobs VALUES (?, ?)").get(id * BLOBS_EACH + number, data);
  const directory: number[] = [];
  for (let first = 0; first < terms.length; ) {
    const start = ends[first - 1] ?? 0;
    let end = first + 1;
    while (end < terms.length && pageSize(end + 1 - first, (ends[end] as number) - start) <= PAGE_BYTES) end++;
    const own = postings.subarray(start, ends[end - 1]);
    const buffer = new ArrayBuffer(pageSize(end - first, own.length));
    new Uint32Array(buffer, 0, 1)[0] = end - first;
    const page = pageIn(buffer);
    page.terms.set(terms.subarray(first, end));
    for (let at = first; at < end; at++) page.ends[at - first] = (ends[at] as number) - start;
    page.postings.set(own);
    save(arrayNames.length + directory.length, new Uint8Array(buffer));
    directory.push(terms[end - 1] as number);
    first = end;
  }
  const all: Arrays = { ...segment, directory: Float64Array.from(directory) };
  for (const [number, name] of arrayNames.entries()) save(number, bytesOf(all[name]));
}

const NONE = new Uint32Array(0);

const RECENT_BYTES = 6_000_000;
const weightOf = (postings: Uint32Array) => 300 + postings.byteLength;

/** A segment in the index's file, read as far as it is needed. Call it inside a transaction that lists it. */
export class StoredSegment {
  private readonly loaded: Partial<Arrays> = {};
  private boundaryTable: Int32Array | undefined;
  /** The lists that were last used, oldest first. Questions share their commonest words. */
  private readonly recent = new Map<number, Uint32Array>();
  private recentBytes = 0;

  constructor(
    private readonly db: Connection,
    readonly id: number,
  ) {}

  array<Name extends keyof Arrays>(name: Name): Arrays[Name] {
    this.loaded[name] ??= new arrays[name](this.blob(arrayNames.indexOf(name))) as Arrays[Name];
    return this.loaded[name] as Arrays[Name];
  }

  boundaries(): Int32Array {
    this.boundaryTable ??= boundariesOf(this.array("starts"));
    return this.boundaryTable;
  }

  postingsOf(hash: number): Uint32Array {
    const { recent } = this;
    const known = recent.get(hash);
    const postings = known ?? this.read(hash);
    recent.delete(hash);
    recent.set(hash, postings);
    if (known) return known;
    this.recentBytes += weightOf(postings);
    for (const [oldest, list] of this.recentBytes > RECENT_BYTES ? recent : []) {
      recent.delete(oldest);
      this.recentBytes -= weightOf(list);
      if (this.recentBytes <= RECENT_BYTES) break;
    }
    return postings;
  }

  /** At least the number of a term's postings, and close to it where they are many. It reads none of them. */
  roughCountOf(hash: number): number {
    const directory = this.array("directory");
    const number = seek(directory, hash);
    if (directory[number] !== hash) return PAGE_BYTES / 4;
    const id = this.id * BLOBS_EACH + arrayNames.length + number;
    return (this.db.value("SELECT length(data) FROM blobs WHERE id = ?", id) as number) / 4;
  }

  whole(): Segment {
    const pages = Array.from(this.array("directory"), (_, at) => pageIn(this.blob(arrayNames.length + at)));
    const terms = new Float64Array(pages.reduce((sum, page) => sum + page.terms.length, 0));
    const ends = new Uint32Array(terms.length);
    const postings = new Uint32Array(pages.reduce((sum, page) => sum + page.postings.length, 0));
    let [term, posting] = [0, 0];
    for (const page of pages) {
      terms.set(page.terms, term);
      postings.set(page.postings, posting);
      for (const end of page.ends) ends[term++] = posting + end;
      posting += page.postings.length;
    }
    for (const name of arrayNames) this.array(name);
    return { ...(this.loaded as Arrays), terms, ends, postings };
  }

  delete(): void {
    this.db.sql("DELETE FROM blobs WHERE id >= ? AND id < ?").get(this.id * BLOBS_EACH, (this.id + 1) * BLOBS_EACH);
  }

  private read(hash: number): Uint32Array {
    const directory = this.array("directory");
    const number = seek(directory, hash);
    if (number === directory.length) return NONE;
    const { terms, ends, postings } = pageIn(this.blob(arrayNames.length + number));
    const at = seek(terms, hash);
    if (terms[at] !== hash) return NONE;
    // A copy, so that the rest of its page is not kept with it.
    return terms.length === 1 ? postings : postings.slice(ends[at - 1] ?? 0, ends[at]);
  }

  private blob(number: number): ArrayBuffer {
    const row = this.db.sql("SELECT data FROM blobs WHERE id = ?").get<[Uint8Array]>(this.id * BLOBS_EACH + number);
    if (!row) throw new Error("A part of the search index is missing");
    return bufferOf(row[0]);
  }
}
