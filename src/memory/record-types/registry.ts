import { parseJson } from "../../json/parse.js";
import { fromStored } from "../../schemas/evolution/built-in-minors.js";
import { builtInTypes, type RecordType } from "../../schemas/record-type.js";
import { isRecordName } from "../../schemas/records.js";
import { KeySpace, keyPart } from "../../storage/key-space.js";
import type { Store } from "../../storage/store.js";
import { sleep } from "../../time/sleep.js";

export const schemaKeys = new KeySpace("schema");

const holdKeys = new KeySpace("schema-hold");

/** Present for the last moment of a registration, while the type's writers must wait (see `saveType`). */
export const holdKeyOf = (schemaKey: string) => holdKeys.key(...schemaKeys.partsOf(schemaKey));

export interface Lookup {
  type: RecordType | undefined;
  /** A write that relied on this lookup checks the key at the revision. */
  key: string;
  revision: number;
}

// Any value with a `type` field causes a lookup, so the number of names has no natural bound.
const MOST_REMEMBERED = 1000;

/** The record types: the six built in, and those that the fleet registered in the store. */
export class Registry {
  private readonly remembered = new Map<string, Lookup>();
  private readonly outdated = new Set<string>();

  constructor(private readonly store: Store) {}

  /**
   * What this process last knew, at no cost. It may be out of date, so a write checks the revision when it
   * commits, and a refusal is confirmed with `load`. Undefined once a check has shown it to be out of date.
   */
  assume(name: string): Lookup | undefined {
    const known = this.remembered.get(name);
    if (known) return this.outdated.has(known.key) ? undefined : known;
    return isRecordName(name) ? this.remember(name, undefined, 0) : undefined;
  }

  /** The type as the store has it now. */
  async load(name: string): Promise<Lookup> {
    const key = schemaKeys.key(keyPart(name));
    const [entry, hold] = (await this.store.get([key, holdKeyOf(key)])).entries;
    if (hold) return sleep(5).then(() => this.load(name));
    this.outdated.delete(key);
    const known = this.remembered.get(name);
    if (known && known.revision === (entry?.revision ?? 0)) return known;
    return this.remember(name, entry && fromStored(parseJson(entry.value)), entry?.revision ?? 0);
  }

  /** The built-in types first. */
  async all(): Promise<RecordType[]> {
    const types = new Map<string, RecordType>(Object.entries(builtInTypes));
    for await (const page of this.store.pages(schemaKeys.range())) {
      for (const { value } of page) {
        const type = fromStored(parseJson(value));
        types.set(type.name, type);
      }
    }
    return [...types.values()];
  }

  /** Told of each failed check. True when the key was a schema's, which the next use then loads. */
  forget(key: string): boolean {
    if (!schemaKeys.has(key)) return false;
    this.outdated.add(key);
    return true;
  }

  private remember(name: string, stored: RecordType | undefined, revision: number): Lookup {
    if (this.remembered.size >= MOST_REMEMBERED) this.remembered.clear();
    const type = stored ?? (isRecordName(name) ? builtInTypes[name] : undefined);
    const lookup = { type, key: schemaKeys.key(keyPart(name)), revision };
    this.remembered.set(name, lookup);
    return lookup;
  }
}
