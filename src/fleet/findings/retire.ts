import { invalid } from "../../errors.js";
import { stringifyJson } from "../../json/stringify.js";
import type { Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import { checkReadableKey } from "../../memory/keys/names.js";
import { missingKey } from "../../memory/keys/read-keys.js";
import { formatTime } from "../../time/iso.js";
import { type Statement, type StoredFinding, statementKey, statementOf, storedFinding } from "./finding.js";
import type { Retirement } from "./retirement.js";

/** The keys of findings that say the same, such as those written under keys of their writers' choosing. */
export type FindCopies = (finding: Statement) => Promise<string[]>;

/** The findings under keys that a caller named in `field`. */
export async function namedFindings(call: Call, tx: Transaction, keys: string[], field: string) {
  for (const key of keys) checkReadableKey(key);
  return (await tx.get(keys)).map((entry, at) => {
    if (!entry) throw missingKey(call, keys[at] as string);
    const stored = storedFinding(entry);
    if (stored) return stored;
    const message = `${field} must name a finding, and ${JSON.stringify(entry.key)} holds something else.`;
    throw invalid("The input is not valid", [{ path: field, message }]);
  });
}

/** The standing findings that say what this one does, oldest first. */
export async function copiesOf(tx: Transaction, finding: Statement, keys: string[]): Promise<StoredFinding[]> {
  const statement = statementOf(finding);
  return (await tx.get([...new Set(keys)]))
    .flatMap((entry) => storedFinding(entry) ?? [])
    .filter((stored) => !stored.retirement && statementOf(stored.finding) === statement)
    .sort((a, b) => a.entry.revision - b.entry.revision);
}

/** Marks these findings and their copies, and gives their keys. Each stays under its key, with its history. */
export async function retire(
  tx: Transaction,
  findings: StoredFinding[],
  why: Pick<Retirement, "reason" | "superseded_by">,
  findCopies: FindCopies,
): Promise<string[]> {
  const retired = new Set<string>();
  for (const { entry: named, finding: said } of findings) {
    for (const { entry, value, finding } of await copiesOf(tx, said, [named.key, ...(await findCopies(said))])) {
      if (entry.key === why.superseded_by) continue;
      finding.retirement = { ...why, author: entry.agent, agent_id: tx.agent, timestamp: formatTime(tx.now) };
      const kept = { type: entry.type ?? undefined, expiresAt: entry.expiresAt ?? undefined };
      tx.write({ key: entry.key, value: stringifyJson(value), ...kept });
      retired.add(entry.key);
    }
    tx.writeQuietly(statementKey(said), stringifyJson({ key: named.key, retired: true }));
  }
  return [...retired];
}

export function describeRetirement({ entry, retirement }: StoredFinding): string {
  const { agent_id, reason } = retirement as Retirement;
  return `${JSON.stringify(entry.key)} was retired by ${JSON.stringify(agent_id)}: ${JSON.stringify(reason)}`;
}
