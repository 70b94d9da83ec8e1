import { furtherFields, indentJson } from "../../json/text.js";
import type { Entry } from "../backend.js";
import { entryOf, instantOf } from "../original/records.js";
import { originalItems } from "../original/snapshot.js";
import { type Document, decodeUntouched, emptyDocument, type Header, openingOf } from "./document.js";
import { Draft, removalOf, writeOf } from "./draft.js";
import { type EditedEntry, type EditedFile, type OwnPart, parseEditedFile, tallyWithInstants } from "./edited-file.js";
import { parsed } from "./edited-text.js";
import { fingerprint } from "./fingerprint.js";
import { continues } from "./history.js";
import { agentRow, type EntryFields, localTime, timingFingerprint, timingOf } from "./original-rows.js";
import type { Listing } from "./own-rows.js";
import { isLive, liveEntry } from "./queries.js";
import { itemRow, rowOf } from "./section.js";
import { asLogged } from "./snapshots.js";
import { isAsListed, withEditsOf } from "./stale-save.js";

export interface Reading {
  now: number;
  /**
   * True when the result will be saved. Revisions that are not saved could be given again to a second edit,
   * so otherwise an edited entry shows one that is already spent, and every check against it fails.
   */
  willSave: boolean;
}

export interface Edited {
  document: Document;
  /** It holds something that is still to be recorded. */
  needsSaving: boolean;
  /** The head as the file has it, before its edits took revisions. 0 if it has none of this program's keys. */
  savedRevision: number;
  /** It was saved from an older copy, and the commits that it lacked have been put back. */
  wasStale?: boolean;
}

/** The document for a file that something else saved. `spare` is what this program last saved there. */
export function readEdited(path: string, bytes: Buffer, spare: Buffer | undefined, reading: Reading): Edited {
  const file = parseEditedFile(path, bytes);
  const { own } = file;
  const latest = own && spare && decodeUntouched(spare);
  if (!latest || !isLater(latest.header, own.header)) return fromFile(file, reading, latest);
  const asSaved = { ...fromFile(file, { ...reading, willSave: false }).document, header: own.header };
  if (!continues(latest, asSaved)) return fromFile(file, reading);
  const merged = withEditsOf({ ...file, own }, parseEditedFile(path, spare) as EditedFile & { own: OwnPart });
  return { ...fromFile(merged, reading, latest), needsSaving: true, wasStale: true };
}

const isLater = (a: Header, b: Header) => a.id === b.id && a.renumbered === b.renumbered && a.revision > b.revision;

function fromFile(file: EditedFile, reading: Reading, unedited?: Document): Edited {
  if (!file.own) return { document: fromOriginal(file, reading), needsSaving: true, savedRevision: 0 };
  const draft = startDraft(file, file.own.header, reading.now);
  const edits = takeEntries(draft, file.entries, file.own, reading, unedited);
  return { document: draft.finish(), needsSaving: edits > 0, savedRevision: file.own.header.revision };
}

/** A draft with all but the entries and the log. */
function startDraft(file: EditedFile, header: Header, now: number): Draft {
  const { version = '"1.0"', created = localTime(header.created) } = file;
  const opening = openingOf(version, created, furtherFields(file.further, 1));
  const draft = new Draft({ ...emptyDocument(now), opening, header }, now);
  for (const agent of file.agents) {
    if (agent.agent_id !== "") draft.agents.put(agentRow(tallyWithInstants(agent, header.created), agent.further));
  }
  for (const [name, json] of file.metadata) draft.metadata.put(rowOf(name, indentJson(json, 2)));
  for (const event of file.events) draft.events.push(itemRow(indentJson(event, 2)));
  return draft;
}

function fromOriginal(file: EditedFile, { now }: Reading): Document {
  const { agents, entries } = file;
  const events = file.events.map((event) => JSON.parse(event));
  const [header, ...items] = originalItems({
    backend: "file",
    created: parsed(file.created),
    agents,
    keys: entries,
    events,
  });
  if (header?.kind !== "header") throw new Error("A snapshot starts with its header.");
  const revisions = { revision: header.revision, floor: header.floor };
  const draft = startDraft(file, { ...emptyDocument(header.created).header, ...revisions }, now);
  const fields = new Map(entries.map((entry) => [entry.key, entry.fields]));
  for (const item of items) {
    if (item.kind === "counter") draft.count(item.name, item.value);
    if (item.kind !== "entry" && item.kind !== "change") continue;
    if (item.kind === "entry") draft.put(item, false, fields.get(item.key));
    else draft.log(asLogged(draft, item));
  }
  return draft.finish();
}

/** Fills the draft, logging each entry that is not as it was last recorded. Returns how many there were. */
function takeEntries(
  draft: Draft,
  entries: EditedEntry[],
  own: OwnPart,
  { now, willSave }: Reading,
  unedited: Document | undefined,
): number {
  const { header } = draft;
  const edited: [Entry, boolean, EntryFields?][] = [];
  const missing = new Map(own.listings);
  for (const found of entries) {
    const known = own.listings.get(found.key);
    missing.delete(found.key);
    if (isAsListed(found, known)) draft.put({ ...known, value: found.value }, false, found.fields);
    else edited.push(asEdited(found, known, now));
  }
  for (const known of own.listings.values()) {
    const { value } = known;
    if (value === undefined) continue;
    missing.delete(known.key);
    if (known.fingerprint === fingerprint(value)) draft.put({ ...known, value }, known.quiet);
    else edited.push([{ ...known, value }, known.quiet]);
  }

  for (const change of own.log) {
    // The log only points at a live value, so one that was edited away is nowhere but in the spare.
    const isGone = change.value === undefined && draft.listing(change.key)?.revision !== change.revision;
    const old = isGone && unedited ? liveEntry(unedited, change.key, change.time) : undefined;
    const isSame = old?.revision === change.revision && old.time === change.time;
    draft.log(isGone ? { ...change, value: isSame ? old.value : null } : change);
  }
  header.last_change = own.header.last_change;
  for (const [name, amount] of own.counters) draft.count(name, amount);

  for (const [entry, quiet, fields] of edited) {
    entry.revision = willSave ? ++header.revision : own.listings.get(entry.key)?.revision || header.revision;
    draft.put(entry, quiet, fields);
    if (willSave && !quiet) draft.log(writeOf(entry));
  }
  for (const known of willSave ? missing.values() : []) {
    draft.log(removalOf(isLive(known, now) ? "delete" : "expire", known.key, ++header.revision, "", now));
  }
  return edited.length + missing.size;
}

function asEdited(found: EditedEntry, known: Listing | undefined, now: number): [Entry, false, EntryFields] {
  const entry = entryOf(found, "file", now);
  const keptTiming = known?.fingerprint.endsWith(timingFingerprint(found.fields));
  // Only the value or author was edited: it is new as of now, and expires when it would have.
  if (known && keptTiming) Object.assign(entry, { time: now, expiresAt: known.expiresAt, type: known.type });
  const needsTiming = keptTiming || instantOf(found.timestamp) === undefined;
  return [entry, false, needsTiming ? { ...found.fields, ...timingOf(entry) } : found.fields];
}
