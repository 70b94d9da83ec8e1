import { type Document, type Filter, passes } from "./document.js";
import { isStampOf } from "./index-tables.js";
import { type Candidate, idOf } from "./ranking/shortlist.js";
import type { SearchIndex, Tables } from "./search-index.js";
import { countHeld, type Query } from "./text/query.js";

export type Hit<Found, Ranked = Candidate> = Ranked & { found: Found };

export interface Wanted<Found> {
  filter: Filter;
  /** The last word on whether the caller sees a hit, as it is stored now. */
  allows(found: Found): boolean;
  keepsCopies?: boolean | undefined;
}

const BATCH = 100;

/** Turns candidates into hits by reading their entries, each once. The index is only a guide to the store. */
export class LiveHits<Found extends Document> {
  private readonly read = new Map<number, { found: Found; held: number | undefined } | undefined>();

  constructor(
    private readonly index: SearchIndex<Found>,
    private readonly tables: Tables,
    private readonly query: Query,
    private readonly wanted: Wanted<Found>,
  ) {}

  /** The first `count` that are still there and still match, without copies. */
  async first<Ranked extends Candidate>(ranked: Ranked[], count: number): Promise<Hit<Found, Ranked>[]> {
    const hits: Hit<Found, Ranked>[] = [];
    const seen = new Set<string>();
    for (let at = 0; at < ranked.length && hits.length < count; ) {
      const batch = ranked.slice(at, at + Math.min(BATCH, Math.max(count - hits.length, at)));
      at += batch.length;
      await this.load(batch.map(idOf).filter((id) => !this.read.has(id)));
      for (const candidate of batch) {
        const live = this.read.get(idOf(candidate));
        if (!live) continue;
        const { found, held = candidate.held } = live;
        const isCopy = found.copyOf !== undefined && seen.size === seen.add(found.copyOf).size;
        if (!isCopy || this.wanted.keepsCopies) hits.push({ ...candidate, held, found });
      }
    }
    return hits.slice(0, count);
  }

  private async load(ids: number[]): Promise<void> {
    if (ids.length === 0) return;
    const { query, wanted, index } = this;
    const stamps = ids.map((id) => ({ id, ...this.tables.stampOf(id) }));
    const { entries } = await index.store.get(stamps.map(({ key }) => key));
    for (const [at, stamp] of stamps.entries()) {
      this.read.set(stamp.id, undefined);
      const entry = entries[at];
      const found = entry && index.corpus.documentOf(entry);
      if (!entry || !found || !passes(found, wanted.filter) || !wanted.allows(found)) continue;
      const held = isStampOf(stamp, entry) ? undefined : countHeld(query, [found.title, found.body]);
      if (held === undefined || held >= (query.match === "all" ? query.terms.length : 1)) {
        this.read.set(stamp.id, { found, held });
      }
    }
  }
}
