import { type Statement, statementOf } from "../fleet/findings/finding.js";
import type { FindCopies } from "../fleet/findings/retire.js";
import { limits } from "../limits.js";
import type { Call } from "../memory/calls/call.js";
import { facet, findingIn } from "./fleet-documents.js";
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

/** The keys of findings that say the same, and the findings that are close. Sharing never waits or fails for these. */
export async function findingsLike(call: Call, finding: Statement) {
  const text = textOf(finding);
  const query = anyOf(text, { withParts: true });
  const request = { text, query, filter: findings, limit: COMPARED, inHaste: true, wordsOnly: true };
  const answer = await findInFleet(call, request).catch(() => undefined);
  const others = (answer?.hits ?? []).map(({ found }) => findingIn(found));
  const [statement, own] = [statementOf(finding), wordsIn(query)];
  const copies = others.filter((other) => statementOf(other) === statement);
  const close = others.filter((other) => {
    const words = wordsIn(anyOf(textOf(other), { withParts: true }));
    const shared = [...words].filter((word) => own.has(word)).length;
    return !copies.includes(other) && 2 * shared >= CLOSE * (own.size + words.size);
  });
  return {
    copies: copies.length === 0 ? [] : await copiesIn(call, true)(finding).catch(() => copies.map(({ key }) => key)),
    similar: close.map((other) => ({ ...other, topic: titleOf(other.topic), summary: titleOf(other.summary) })),
  };
}
