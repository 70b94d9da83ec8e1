import { parseJson } from "../../json/parse.js";
import { stringifyJson } from "../../json/stringify.js";
import type { Call } from "../../memory/calls/call.js";
import type { Transaction } from "../../memory/calls/transaction.js";
import type { ResearchFinding } from "../../schemas/records.js";
import { formatTime } from "../../time/iso.js";
import { actions } from "../apply-records.js";
import { isSameRecord } from "../same-record.js";
import { SHARED_FINDINGS, type StatementEntry, statementKey, statementOf, storedFinding } from "./finding.js";
import { copiesOf, describeRetirement, type FindCopies, namedFindings, retire } from "./retire.js";

interface Others {
  supersedes: string[];
  /** Keys that may say the same, besides the one that was shared first. */
  copies: string[];
  findCopies: FindCopies;
}

/** Stores a finding unless another says the same, and retires those that it supersedes. */
export async function share(call: Call, tx: Transaction, record: ResearchFinding, others: Others) {
  const { supersedes, findCopies } = others;
  const warnings: string[] = [];
  const replaced = await namedFindings(call, tx, supersedes, "supersedes");
  const [noted] = await tx.values([statementKey(record)]);
  const known = noted === undefined ? [] : [parseJson<StatementEntry>(noted).key];
  const copies = await copiesOf(tx, record, [...known, ...others.copies]);
  const isRestated = copies.some((copy) => replaced.some(({ entry }) => entry.key === copy.entry.key));
  const first = isRestated ? undefined : copies[0];
  const earlier = first ? undefined : storedFinding((await tx.get(known))[0]);
  if (earlier?.retirement && statementOf(earlier.finding) === statementOf(record)) {
    const { key, revision } = earlier.entry;
    const why = `This was said before, and ${describeRetirement(earlier)}.`;
    // An agent that has not heard of the correction, or repeats an old call, must not undo it.
    if (!replaced.some(({ entry, retirement }) => entry.key === key || !retirement)) {
      const warning = `${why} It stays retired. If it is true again, share it with that key in supersedes.`;
      return { key, existed: true, revision, superseded: [], warnings: [warning] };
    }
    warnings.push(why);
  }
  const key = first?.entry.key ?? newKey(tx.now);

  if (first) {
    const ignored = ["timestamp", "task_id", "topic", "summary"];
    const differing = Object.entries(record)
      .filter(([field, value]) => !ignored.includes(field) && !isSameRecord(value, first.finding[field]))
      .map(([field]) => field);
    if (differing.length > 0) {
      warnings.push(
        `${JSON.stringify(key)} already says this, and keeps its own ${differing.join(", ")}. To replace it, share this again with that key in supersedes.`,
      );
    }
  } else {
    tx.write({
      key,
      value: stringifyJson({ type: "research_finding", version: 1, data: record }),
      type: "research_finding",
    });
  }
  if (!first || first.finding.task_id !== record.task_id) await actions.research_finding(call, tx, record);

  for (const stored of replaced) {
    const isNews = stored.retirement?.superseded_by !== key && stored.entry.key !== earlier?.entry.key;
    if (stored.retirement && isNews) warnings.push(`${describeRetirement(stored)}.`);
  }
  const standing = replaced.filter(({ retirement }) => !retirement);
  const superseded = await retire(tx, standing, { reason: `Superseded by ${key}`, superseded_by: key }, findCopies);
  // Last, since a finding may supersede one that says the same.
  if (!first) tx.writeQuietly(statementKey(record), stringifyJson({ key }));
  return { key, existed: first !== undefined, revision: first?.entry.revision, superseded, warnings };
}

/** The time comes first, so that listing the keys lists the findings in order. */
const newKey = (now: number) =>
  `${SHARED_FINDINGS}${formatTime(now).replace(/\D/g, "")}-${crypto.randomUUID().slice(0, 8)}`;
