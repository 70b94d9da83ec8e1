import type { Vectors } from "./vectors.js";

/** A byte for each number, with the largest at full scale. Only the direction matters. */
export function compact(vector: Float32Array): Int8Array {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 1e-12);
  return Int8Array.from(vector, (value) => Math.round((127 * value) / largest));
}

export function unit(vector: Float32Array | Int8Array): Float32Array {
  const scaled = new Float32Array(vector);
  const length = Math.sqrt(dot(scaled, scaled)) || 1;
  for (let at = 0; at < scaled.length; at++) scaled[at] = (scaled[at] as number) / length;
  return scaled;
}

export function dot(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += (a[at] as number) * (b[at] as number);
  return sum;
}

/** The hot loop of a search by meaning. Whole numbers, four at a time, take half as long as the plain way. */
function product(a: Int8Array, from: number, b: Int8Array, start: number, width: number): number {
  let sum = 0;
  let at = 0;
  for (; at + 4 <= width; at += 4) {
    const i = from + at;
    const j = start + at;
    const low = Math.imul(a[i] as number, b[j] as number) + Math.imul(a[i + 1] as number, b[j + 1] as number);
    const high = Math.imul(a[i + 2] as number, b[j + 2] as number) + Math.imul(a[i + 3] as number, b[j + 3] as number);
    sum = (sum + low + high) | 0;
  }
  for (; at < width; at++) sum += (a[from + at] as number) * (b[start + at] as number);
  return sum;
}

const ROWS_A_READ = 2000;

/** A document's passage that is nearest to a query. */
export interface Nearest {
  passage: number;
  vector: Float32Array;
}

/** An index's vectors in memory, where a query is compared with every one. */
export class VectorSet {
  private data = new Int8Array(0);
  /** For each passage. */
  private readonly lengths: number[] = [];
  /** The passages of each document, by id. Some have been removed since they were read. */
  private readonly places = new Map<number, { first: number; count: number }>();
  private lastRow = 0;
  private checkedAt = 0;

  constructor(
    readonly source: Vectors,
    readonly model: string,
    private readonly width: number,
  ) {}

  /** Reads what has been saved since the last call. */
  refresh(): void {
    if (this.places.size > 2 * this.checkedAt + 1000) {
      this.checkedAt = this.source.count();
      if (this.places.size > 1.5 * this.checkedAt) {
        this.places.clear();
        [this.lengths.length, this.lastRow] = [0, 0];
      }
    }
    for (let rows = ROWS_A_READ; rows === ROWS_A_READ; ) {
      const page = this.source.after(this.lastRow, ROWS_A_READ);
      for (const [row, id, bytes] of page) {
        this.add(id, bytes);
        this.lastRow = row;
      }
      rows = page.length;
    }
  }

  /** Calls `visit` with each document's id and the cosine of its nearest passage. */
  compare(query: Float32Array, visit: (id: number, similarity: number) => void): void {
    const probe = compact(query);
    const length = Math.sqrt(product(probe, 0, probe, 0, this.width)) || 1;
    this.places.forEach(({ first, count }, id) => {
      let best = Number.NEGATIVE_INFINITY;
      for (let at = first; at < first + count; at++) best = Math.max(best, this.along(probe, at));
      visit(id, best / length);
    });
  }

  nearestIn(id: number, probe: Int8Array): Nearest | undefined {
    const place = this.places.get(id);
    if (!place) return undefined;
    const scores = Array.from({ length: place.count }, (_, at) => this.along(probe, place.first + at));
    const passage = scores.indexOf(Math.max(...scores));
    const start = (place.first + passage) * this.width;
    return { passage, vector: unit(this.data.subarray(start, start + this.width)) };
  }

  private along(probe: Int8Array, passage: number): number {
    return product(probe, 0, this.data, passage * this.width, this.width) / (this.lengths[passage] as number);
  }

  private add(id: number, bytes: Uint8Array): void {
    const { width, lengths } = this;
    const start = lengths.length * width;
    if (start + bytes.length > this.data.length) {
      const grown = new Int8Array(Math.ceil(1.5 * (start + bytes.length)));
      grown.set(this.data.subarray(0, start));
      this.data = grown;
    }
    this.data.set(new Int8Array(bytes.buffer, bytes.byteOffset, bytes.length), start);
    this.places.set(id, { first: lengths.length, count: bytes.length / width });
    for (let at = start; at < start + bytes.length; at += width) {
      lengths.push(Math.sqrt(product(this.data, at, this.data, at, width)) || 1);
    }
  }
}
