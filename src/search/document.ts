import { isObject } from "../json/value.js";
import type { Entry } from "../storage/backend.js";

/** What search knows of one entry. Changing what goes into one calls for a new `FORMAT` of the cache. */
export interface Document {
  /** Words here count for more. */
  title: string;
  body: string;
  /** Labels that a query can ask for, such as "by:ada". */
  facets: string[];
  confidence?: number | undefined;
  /** Not everyone may read it. */
  isPrivate?: boolean | undefined;
  /** Of the documents that have the same text here, only the best is a result. */
  copyOf?: string | undefined;
}

/** What is searched. No entry outside `ranges` is ever read. */
export interface Corpus<Found extends Document = Document> {
  ranges: readonly { start: string; end: string | undefined }[];
  /** Undefined for an entry outside the ranges. */
  documentOf(entry: Entry): Found | undefined;
}

export interface Filter {
  /** A document needs one facet from each list. */
  facets: string[][];
  minConfidence?: number | undefined;
}

export function passes(document: Document, { facets, minConfidence }: Filter): boolean {
  if (minConfidence !== undefined && (document.confidence ?? -1) < minConfidence) return false;
  return facets.every((choices) => choices.some((facet) => document.facets.includes(facet)));
}

/** The text in a JSON value. The names of a record's fields are left out, or every record would match them. */
export function textOf(value: unknown, { withNames }: { withNames: boolean }): string {
  const parts: string[] = [];
  // A stack of its own, since a store of memory_sync.py may nest deeper than this program allows.
  for (const pending: [string, unknown][] = [["", value]]; pending.length > 0; ) {
    const [name, item] = pending.pop() as [string, unknown];
    if (typeof item !== "object" || item === null) {
      const text = item === null || item === undefined ? "" : String(item);
      if (name !== "" || text !== "") parts.push(name === "" ? text : `${name}: ${text}`);
      continue;
    }
    if (name !== "") parts.push(name);
    const isNamed = withNames && isObject(item);
    for (const [field, child] of Object.entries(item).reverse()) pending.push([isNamed ? field : "", child]);
  }
  return parts.join("; ");
}
