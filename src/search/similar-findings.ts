import type { Statement } from "../fleet/findings/finding.js";
import type { FindCopies } from "../fleet/findings/retire.js";
import { limits } from "../limits.js";
import type { Call } from "../memory/calls/call.js";
import type { Entry } from "../storage/backend.js";
import { isUserKey } from "../storage/key-space.js";
import { type FleetDocument, facet, findingIn, fleetCorpus } from "./fleet-documents.js";
import { findInFleet } from "./fleet-index.js";
import { facetTerm } from "./postings/segment.js";
import { anyOf, type Query } from "./text/query.js";
import { titleOf } from "./text/snippet.js";

const COMPARED = 6;
/** The share of their telling words that two close findings have in common. */
const CLOSE = 0.45;

const findings = { facets: [[facet.kind("finding")]] };
const textOf = ({ topic, summary }: Statement) => `${topic}\n${summary}`.slice(0, limits.searchCharacters);
const wordsIn = ({ terms }: Query) => new Set(terms.map(({ words }) => words.join(" ")));

/** Unless it is in haste, it waits for the index, so that no copy is missed. */
export const copiesIn =
  (call: Call, inHaste = false): FindCopies =>
  async (finding) => {
    const query: Query = { terms: [{ words: [facetTerm(facet.statement(finding))], first: 0 }], match: "all" };
    const request = { text: "", query, filter: findings, limit: limits.pageRows, keepsCopies: true, inHaste };
    return (await findInFleet(call, request)).hits.map(({ found }) => findingIn(found).key);
  };

const comparable = (found: FleetDocument) => {
  const finding = findingIn(found);
  return { finding, says: found.copyOf, words: wordsIn(anyOf(textOf(finding), { withParts: true })) };
};

/** An entry that is not indexed yet is compared with each finding that is shared until it is. */
const compared = new WeakMap<Entry, ReturnType<typeof comparable>[]>();

function comparableIn(entry: Entry) {
  if (!compared.has(entry)) {
    const found = isUserKey(entry.key) ? fleetCorpus.documentOf(entry) : undefined;
    compared.set(entry, found?.statement ? [comparable(found)] : []);
  }
  return compared.get(entry) ?? [];
}

/** The keys of findings that say the same, and the findings that are close. Sharing never waits or fails for these. */
export async function findingsLike(call: Call, finding: Statement) {
  const text = textOf(finding);
  const query = anyOf(text, { withParts: true });
  const [statement, own] = [facet.statement(finding), wordsIn(query)];
  // One that has no other words is the closest that holds so many of these.
  const leastHeld = Math.floor((CLOSE / (2 - CLOSE)) * own.size);
  const request = { text, query, filter: findings, limit: COMPARED, leastHeld, inHaste: true, wordsOnly: true };
  const answer = await findInFleet(call, { ...request, mayWait: () => true }).catch(() => undefined);
  const { hits = [], unindexed = [] } = answer ?? {};
  const others = [...hits.map(({ found }) => comparable(found)), ...unindexed.flatMap(comparableIn)];
  const copies = others.filter(({ says }) => says === statement).map((copy) => copy.finding.key);
  const close = others
    .map(({ finding, says, words }) => {
      let shared = 0;
      for (const word of words) if (own.has(word)) shared++;
      return { finding, says, closeness: (2 * shared) / (own.size + words.size) };
    })
    .filter(({ says, closeness }) => closeness >= CLOSE && says !== statement)
    .sort((a, b) => b.closeness - a.closeness);
  const distinct = new Map(close.map(({ says, finding }) => [says, finding]));
  return {
    copies: copies.length === 0 ? [] : await copiesIn(call, true)(finding).catch(() => copies),
    similar: [...distinct.values()].map((other) => ({
      ...other,
      topic: titleOf(other.topic),
      summary: titleOf(other.summary),
    })),
  };
}
