import type { Entry, Head } from "../storage/backend.js";
import type { Store } from "../storage/store.js";
import { isOf, nextStep, type Position } from "./catch-up.js";
import type { Corpus } from "./document.js";
import type { IndexTables } from "./index-tables.js";

/** Each new process reads this much of the log again, so it is kept to less than a write to the index costs. */
const MOST = { revisions: 500, entries: 50, characters: 100_000 };

/** The changes that an index still lacks, while they are few. Indexing many at once costs little more than one. */
export class LookAhead {
  private readonly entries = new Map<string, Entry | undefined>();
  private characters = 0;
  private position: Position;

  constructor(
    readonly tables: IndexTables<Position>,
    readonly version: number,
    private readonly indexed: Position,
  ) {
    this.position = indexed;
  }

  /** All up to `head`, by key. Undefined when it is time to index them. */
  async upTo(head: Head, store: Store, corpus: Corpus): Promise<ReadonlyMap<string, Entry | undefined> | undefined> {
    const { indexed, entries } = this;
    if (!isOf(indexed, head) || indexed.scan || head.revision - indexed.through > MOST.revisions) return undefined;
    const step = await nextStep(store, corpus, this.tables, this.position, head);
    if (step?.position.scan) return undefined;
    this.position = step?.position ?? this.position;
    for (const [key, entry] of step?.entries ?? []) {
      entries.set(key, entry);
      this.characters += entry?.value.length ?? 0;
    }
    const areFew = entries.size <= MOST.entries && this.characters <= MOST.characters;
    return areFew && this.position.through >= head.revision ? entries : undefined;
  }
}
