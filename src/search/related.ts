import { limits } from "../limits.js";
import type { Call } from "../memory/calls/call.js";
import { isRecordName } from "../schemas/records.js";
import { isUserKey } from "../storage/key-space.js";
import { facet, findingIn } from "./fleet-documents.js";
import { findInFleet } from "./fleet-index.js";
import type { SearchResult } from "./result.js";
import { resultsOf } from "./search.js";
import { anyOf } from "./text/query.js";

type KeyResult = Extract<SearchResult, { kind: "key" }>;

/** Tasks and mail, which change the most, are not looked for. */
const mayWait = (key: string) => !isUserKey(key);

/** The findings and the keys that bear on a text, best first. Keys in `known` and the fleet's own records are left out. */
export async function related(call: Call, whole: string, most: { findings: number; keys: number; known: string[] }) {
  const text = whole.slice(0, limits.searchCharacters);
  const query = anyOf(text, { withParts: true });
  const among = (kind: string, limit: number) =>
    findInFleet(call, { text, query, filter: { facets: [[facet.kind(kind)]] }, limit, inHaste: true, mayWait });
  const findings = await among("finding", most.findings);
  const keys = await among("key", most.keys + Math.min(most.known.length, most.keys));
  // Keys hold all sorts of things, so one word in common is mostly chance.
  const needed = query.terms.length > 2 ? 2 : 1;
  const hits = keys.hits.filter(({ found, held, nearest }) => {
    const { key, schema = "" } = found.subject() as KeyResult;
    return (held >= needed || nearest !== undefined) && !most.known.includes(key) && !isRecordName(schema);
  });
  return {
    findings: findings.hits.map(({ found }) => findingIn(found)),
    keys: resultsOf({ ...keys, hits: hits.slice(0, most.keys) }) as KeyResult[],
  };
}
