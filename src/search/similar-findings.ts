import { type Statement, statementOf, storedFinding } from "../fleet/findings/finding.js";
import type { FindCopies } from "../fleet/findings/retire.js";
import type { Call } from "../memory/calls/call.js";
import { relatedFindings } from "./search.js";
import { titleOf } from "./snippet.js";
import { anyOf } from "./terms.js";

const MOST_SIMILAR = 3;
/** The share of their telling words that two close findings have in common. */
const CLOSE = 0.45;

const textOf = ({ topic, summary }: Statement) => `${topic}\n${summary}`;
const wordsIn = (finding: Statement) => new Set(anyOf(textOf(finding)).phrases.map(({ words }) => words.join(" ")));

export const copiesIn =
  (call: Call): FindCopies =>
  async (finding) =>
    (await relatedFindings(call, textOf(finding), 100)).map(({ key }) => key);

export async function similarFindings(call: Call, finding: Statement, leftOut: string[]) {
  const hits = await relatedFindings(call, textOf(finding), 10);
  const { entries } = await call.engine.store.get(hits.map(({ key }) => key).filter((key) => !leftOut.includes(key)));
  const own = wordsIn(finding);
  return entries
    .flatMap((entry) => storedFinding(entry) ?? [])
    .filter((other) => {
      const words = wordsIn(other.finding);
      const shared = [...words].filter((word) => own.has(word)).length;
      return statementOf(other.finding) !== statementOf(finding) && 2 * shared >= CLOSE * (own.size + words.size);
    })
    .slice(0, MOST_SIMILAR)
    .map(({ entry, finding: { topic, summary, confidence } }) => {
      return { key: entry.key, topic: titleOf(topic), summary: titleOf(summary), confidence, agent_id: entry.agent };
    });
}
