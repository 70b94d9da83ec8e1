import { isObject } from "../../json/value.js";
import type { Call } from "../../memory/calls/call.js";
import { type EntryFacts, labelsOf, presentEntry } from "../../memory/keys/read-keys.js";
import { envelopeTypeOf } from "../../schemas/check-record.js";
import type { ResearchFinding } from "../../schemas/records.js";
import { FIRST_USER_KEY, prefixRange } from "../../storage/key-space.js";

export interface ListedFinding extends EntryFacts {
  /** Without its envelope, if it has one. */
  finding: ResearchFinding;
}

/** `finding.share` writes here, under keys in order of time. */
const shared = prefixRange("findings/");

/** Keys that writers chose say nothing of time, so that many are compared, on each side of the shared ones. */
const MOST_COMPARED = 5000;

export async function latestFindings(call: Call, limit: number): Promise<{ findings: ListedFinding[]; more: boolean }> {
  const { store } = call.engine;
  const ranges = [
    { start: FIRST_USER_KEY, end: shared.start },
    shared,
    { start: shared.end as string, end: undefined },
  ];
  const scans = (await labelsOf(call, "research_finding")).flatMap((type) =>
    ranges.map((range) =>
      store.scan({ ...range, type, limit: Math.max(limit + 1, MOST_COMPARED), reverse: true, preview: 1 }),
    ),
  );
  const candidates = (await Promise.all(scans)).flatMap((page) => page.entries).sort((a, b) => b.revision - a.revision);
  const latest = candidates.slice(0, limit);
  const { entries } = await store.getPage(latest.map(({ key }) => key));
  const findings = entries.flatMap((entry, at) => {
    // It may have been deleted or replaced since the scan.
    if (!entry || entry.type !== latest[at]?.type) return [];
    const { value, ...facts } = presentEntry(entry, false);
    const isEnveloped = isObject(value) && envelopeTypeOf(value) === "research_finding";
    return [{ ...facts, finding: (isEnveloped ? value.data : value) as ResearchFinding }];
  });
  return { findings, more: candidates.length > entries.length };
}
