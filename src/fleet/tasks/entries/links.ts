import type { Transaction } from "../../../memory/calls/transaction.js";
import { KeySpace, keyPart } from "../../../storage/key-space.js";
import type { Store } from "../../../storage/store.js";

/** Edges from one task to many. Each is an entry under both ids, whose value is the second. */
class Links {
  private readonly keys: KeySpace;
  /** Each transaction's own changes, which a scan of the store does not see. */
  private readonly pending = new WeakMap<Transaction, Map<string, Map<string, boolean>>>();

  constructor(name: string) {
    this.keys = new KeySpace(name);
  }

  set(tx: Transaction, from: string, to: string, present: boolean): void {
    tx.writeQuietly(this.keys.key(keyPart(from), keyPart(to)), present ? JSON.stringify(to) : null);
    const pending = this.pending.get(tx) ?? new Map();
    this.pending.set(tx, pending.set(from, (pending.get(from) ?? new Map()).set(to, present)));
  }

  /** For showing: the first few. */
  async read(store: Store, from: string, limit: number): Promise<string[]> {
    const { entries } = await store.scan({ ...this.keys.range(keyPart(from)), limit });
    return entries.map(({ value }) => JSON.parse(value));
  }

  async *pages(store: Store, from: string, size?: number): AsyncGenerator<string[]> {
    for await (const page of store.pages(this.keys.range(keyPart(from)), size))
      yield page.map(({ value }) => JSON.parse(value));
  }

  /** All of them. A check cannot see an insert into a range, so the caller must have read the key that guards it. */
  async load(tx: Transaction, from: string): Promise<string[]> {
    const found = new Set<string>();
    for await (const ids of this.pages(tx.store, from)) for (const id of ids) found.add(id);
    for (const [to, present] of this.pending.get(tx)?.get(from) ?? []) {
      if (present) found.add(to);
      else found.delete(to);
    }
    return [...found];
  }
}

/** From a dependency to its dependants. `guardKey` guards them. */
export const dependantLinks = new Links("dependant");

/** From a parent to its subtasks. The parent, which counts them, guards them. */
export const subtaskLinks = new Links("subtask");
