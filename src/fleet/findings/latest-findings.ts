import type { Call } from "../../memory/calls/call.js";
import { EntryFacts, labelsOf, withOptionalFacts } from "../../memory/keys/read-keys.js";
import * as out from "../../schemas/output.js";
import { type ResearchFinding, recordSchemas } from "../../schemas/records.js";
import { FIRST_USER_KEY, prefixRange } from "../../storage/key-space.js";
import { formatTime } from "../../time/iso.js";
import { SHARED_FINDINGS, storedFinding } from "./finding.js";
import { Retirement } from "./retirement.js";

export const ListedFinding = out.extend(EntryFacts, {
  finding: out.typed<ResearchFinding>(out.open(recordSchemas.research_finding)),
  retirement: out.nullable(Retirement),
});
export type ListedFinding = out.Type<typeof ListedFinding>;

const shared = prefixRange(SHARED_FINDINGS);

/** Keys that writers chose say nothing of time, so that many are compared, on each side of the shared ones. */
const MOST_COMPARED = 5000;

export async function latestFindings(call: Call, limit: number, withRetired: boolean) {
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
  const findings: ListedFinding[] = [];
  let read = 0;
  while (read < candidates.length && findings.length < limit) {
    const keys = candidates.slice(read, read + limit - findings.length).map(({ key }) => key);
    const { entries } = await store.getPage(keys);
    read += entries.length;
    // It may have been deleted or replaced since the scan.
    for (const { entry, finding, retirement = null } of entries.flatMap((entry) => storedFinding(entry) ?? [])) {
      if (retirement && !withRetired) continue;
      const { key, agent: agent_id, revision, time } = entry;
      const listed: ListedFinding = { key, agent_id, revision, timestamp: formatTime(time), finding, retirement };
      findings.push(withOptionalFacts(listed, entry));
    }
    if (entries.length < keys.length && findings.length > 0) break;
  }
  return { findings, more: read < candidates.length };
}
