import { limits } from "../limits.js";
import type { Call } from "../memory/calls/call.js";
import { isRecordName } from "../schemas/records.js";
import { facet } from "./fleet-documents.js";
import { findInFleet } from "./fleet-index.js";
import type { SearchResult } from "./result.js";
import { resultsOf } from "./search.js";
import { anyOf } from "./text/query.js";

type ResultOf<Kind> = Extract<SearchResult, { kind: Kind }>;

function relatedTo(call: Call, whole: string, kind: "finding" | "key", limit: number) {
  const text = whole.slice(0, limits.searchCharacters);
  const query = anyOf(text, { withParts: true });
  return findInFleet(call, { text, query, filter: { facets: [[facet.kind(kind)]] }, limit, inHaste: true });
}

/** The findings that bear on a text, best first. */
export async function relatedFindings(call: Call, text: string, limit: number): Promise<ResultOf<"finding">[]> {
  return resultsOf(await relatedTo(call, text, "finding", limit)) as ResultOf<"finding">[];
}

/** The keys that bear on a text, best first, but for those in `known` and the fleet's own records. */
export async function relatedKeys(call: Call, text: string, limit: number, known: string[]): Promise<ResultOf<"key">[]> {
  const answer = await relatedTo(call, text, "key", 2 * limit + Math.min(known.length, limit));
  // Keys hold all sorts of things, so one word in common is mostly chance.
  const needed = answer.query.terms.length > 2 ? 2 : 1;
  const hits = answer.hits.filter(({ found, held, nearest }) => {
    const { key, schema = "" } = found.subject() as ResultOf<"key">;
    return (held >= needed || nearest !== undefined) && !known.includes(key) && !isRecordName(schema);
  });
  return resultsOf({ ...answer, hits: hits.slice(0, limit) }) as ResultOf<"key">[];
}
