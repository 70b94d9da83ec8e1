import { parseJson } from "../../../json/parse.js";
import type { Store } from "../../../storage/store.js";
import { type StatementEntry, statementKey, storedFinding } from "../../findings/finding.js";
import type { TimelineEvent } from "../task-event.js";

/** A timeline never changes, so what has become of its findings is looked up when it is shown. */
export async function markRetired(store: Store, timeline: TimelineEvent[]): Promise<void> {
  const shared = timeline.flatMap((event) => (event.finding ? { event, key: statementKey(event.finding) } : []));
  if (shared.length === 0) return;
  const { entries } = await store.get(shared.map(({ key }) => key));
  for (const [at, { event }] of shared.entries()) {
    const { key, retired } = parseJson<StatementEntry>(entries[at]?.value ?? "{}");
    if (!retired) continue;
    event.retired = true;
    const retirement = storedFinding((await store.get([key])).entries[0])?.retirement;
    if (retirement) event.retirement = retirement;
  }
}
