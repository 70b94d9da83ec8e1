// An editor takes no lock, so it may save a copy that it read before the latest commits. That copy says what each
// entry was when it was read, so the person's edits can be told from it and made again on the latest state.
import { agentOf } from "../original/records.js";
import type { EditedEntry, EditedFile, OwnPart } from "./edited-file.js";
import { fingerprint } from "./fingerprint.js";
import { timingFingerprint } from "./original-rows.js";
import type { Listing } from "./own-rows.js";

type OwnFile = EditedFile & { own: OwnPart };

export const isAsListed = (found: EditedEntry, known: Listing | undefined): known is Listing =>
  known?.fingerprint === fingerprint(found.value) + timingFingerprint(found.fields) &&
  known.agent === agentOf(found.agent_id);

/** `latest` as it would be had the edits in `stale` been made to it. Where both changed a key, the edit is the later. */
export function withEditsOf(stale: OwnFile, latest: OwnFile): EditedFile {
  const [saved, current] = [byKey(stale), byKey(latest)];
  const isUnchanged = (key: string) => stale.own.listings.get(key)?.revision === latest.own.listings.get(key)?.revision;
  const entries = [...new Set([...current.keys(), ...saved.keys()])].flatMap((key) => {
    const [known, edited, newer] = [stale.own.listings.get(key), saved.get(key), current.get(key)];
    if (isUnchanged(key)) return edited ?? [];
    if (!edited) return known ? [] : (newer ?? []);
    const keptTiming = known?.fingerprint.endsWith(timingFingerprint(edited.fields));
    const keptAuthor = known?.agent === agentOf(edited.agent_id);
    if (isAsListed(edited, known)) return newer ?? [];
    // Each further save from the same editor adds its new entries again.
    const wasAdded =
      !known && newer && fingerprint(newer.value) === fingerprint(edited.value) && newer.ttl === edited.ttl;
    if (wasAdded) return newer;
    return newer && keptTiming && keptAuthor ? { ...newer, value: edited.value } : edited;
  });
  const listings = new Map(
    Array.from(latest.own.listings, ([key, listing]) => [
      key,
      (isUnchanged(key) && stale.own.listings.get(key)) || listing,
    ]),
  );
  const further = new Map(stale.agents.map((agent) => [agent.agent_id, agent.further]));
  const operations = [...latest.metadata].filter(([name]) => name === "total_operations");
  return {
    ...stale,
    entries,
    agents: latest.agents.map((agent) => ({ ...agent, further: further.get(agent.agent_id) ?? agent.further })),
    events: latest.events,
    metadata: new Map([...stale.metadata, ...operations]),
    own: { ...latest.own, listings },
  };
}

const byKey = ({ entries }: EditedFile) => new Map(entries.map((entry) => [entry.key, entry]));
