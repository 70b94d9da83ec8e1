import { furtherFields } from "../../json/text.js";
import { isObject } from "../../json/value.js";
import type { Tally } from "../backend.js";
import { isUserKey } from "../key-space.js";
import { type OriginalAgent, type OriginalKey, storableKey, tallyOf } from "../original/records.js";
import { newerFormat } from "../storage-errors.js";
import { FORMAT, HEADER_KEY, type Header, SECTION_KEYS } from "./document.js";
import { EditedText, type Fields, type Path, parsed, take } from "./edited-text.js";
import type { EntryFields } from "./original-rows.js";
import { type Listing, type ListingFacts, type Logged, type LoggedFacts, listingFrom, loggedFrom } from "./own-rows.js";

/** Everything in a file that something else saved, checked for shape. */
export interface EditedFile {
  version: string | undefined;
  created: string | undefined;
  /** Top-level keys that someone else added. */
  further: Fields;
  agents: EditedAgent[];
  entries: EditedEntry[];
  events: string[];
  metadata: Fields;
  /** Undefined in a file that only memory_sync.py has written. */
  own: OwnPart | undefined;
}

export type EditedEntry = OriginalKey & { fields: EntryFields };
export type EditedAgent = OriginalAgent & { instants: unknown; further: string };

export interface OwnPart {
  header: Header;
  listings: Map<string, Listing>;
  log: Logged[];
  counters: [string, number][];
}

export function parseEditedFile(file: string, bytes: Buffer): EditedFile {
  const text = new EditedText(file, bytes);
  const { root } = text;
  // First, since nothing else about a newer format is known.
  const own = ownPart(text);
  const section = (name: string, fallback?: string) => text.fields(take(root, name) ?? fallback, [name]);
  const shared = section("shared");
  const events = text.items(take(root, "events") ?? "[]", ["events"]);
  const stray = events.findIndex((event) => event[0] !== "{");
  if (stray >= 0) text.refuse(["events", stray], "must be an object");
  return {
    version: take(root, "version"),
    created: take(root, "created"),
    agents: Array.from(section("agents", "{}"), ([agent, json]) =>
      agentOf(agent, text.fields(json, ["agents", agent])),
    ),
    entries: Array.from(shared, ([key, json]) => entryOf(text, distinctKey(key, shared), json, ["shared", key])),
    events,
    metadata: section("metadata", "{}"),
    further: root,
    own,
  };
}

function distinctKey(key: string, taken: Fields): string {
  let storable = storableKey(key);
  while (storable !== key && taken.has(storable)) storable += "~";
  return storable;
}

function entryOf(text: EditedText, key: string, json: string, path: Path): EditedEntry {
  const all = text.fields(json, path);
  const value = take(all, "value") ?? text.refuse([...path, "value"], "is missing");
  const agent_id = parsed(take(all, "agent_id"));
  const timestamp = parsed(take(all, "timestamp"));
  const [ttl = "null", version = "1"] = [take(all, "ttl"), take(all, "version")];
  const fields = { timestamp: JSON.stringify(timestamp ?? null), ttl, version, further: furtherFields(all, 3) };
  return { key, value, agent_id, timestamp, ttl: parsed(ttl), fields };
}

function agentOf(agent_id: string, all: Fields): EditedAgent {
  const names = ["first_seen", "last_active", "write_count", "read_count", "instants"];
  const [first_seen, last_active, write_count, read_count, instants] = names.map((name) => parsed(take(all, name)));
  return { agent_id, first_seen, last_active, write_count, read_count, instants, further: furtherFields(all, 3) };
}

const QUARTER_HOUR_MS = 900_000;

/** A local time that is a whole number of time zones from its recorded instant is that instant, seen from afar. */
export function tallyWithInstants(agent: EditedAgent, now: number): Tally {
  const tally = tallyOf(agent, now);
  const exact = (read: number, index: number): number => {
    const instant = Array.isArray(agent.instants) && agent.instants[index];
    const zones = (read - instant) / QUARTER_HOUR_MS;
    return typeof instant === "number" && Math.abs(zones - Math.round(zones)) < 1e-8 ? instant : read;
  };
  return { ...tally, firstSeen: exact(tally.firstSeen, 0), lastActive: exact(tally.lastActive, 1) };
}

// A type, with "?" where null is allowed too.
const HEADER_TYPES = {
  format: "number",
  id: "string",
  created: "number",
  revision: "number",
  floor: "number",
  last_change: "number?",
};
const LISTING_TYPES = ["number", "string?", "number", "number?", "string?", "string"];
const LOGGED_TYPES = ["string", "string", "string", "number", "number?", "string?", "string?", "boolean"];
const DAMAGED = "is not as memory-sync wrote it";

const fits = (value: unknown, type: string) => (value === null ? type.endsWith("?") : type.startsWith(typeof value));

function ownPart(text: EditedText): OwnPart | undefined {
  const { root } = text;
  const { listings, log, counters, keyCounts } = SECTION_KEYS;
  if (![HEADER_KEY, listings, log, counters].some((name) => root.has(name))) return undefined;
  const header = headerOf(text);
  root.delete(keyCounts);
  const rows = (name: string) => [...text.fields(take(root, name), [name])];
  function row<Facts>(path: Path, json: string, types: string[]): [Facts, string | undefined] {
    const [facts, value] = text.items(json, path);
    const list = parsed(facts);
    if (!Array.isArray(list) || !types.every((type, at) => fits(list[at], type))) text.refuse(path, DAMAGED);
    return [list as Facts, value];
  }
  return {
    header,
    listings: new Map(
      rows(listings).map(([key, json]) => {
        const listing = listingFrom(key, ...row<ListingFacts>([listings, key], json, LISTING_TYPES));
        const isWhole = isUserKey(key) === (listing.value === undefined) && listing.revision <= header.revision;
        return isWhole ? [key, listing] : text.refuse([listings, key], DAMAGED);
      }),
    ),
    log: rows(log).map(([revision, json]) => {
      if (!/^[1-9]\d*$/.test(revision) || Number(revision) > header.revision) text.refuse([log, revision], DAMAGED);
      return loggedFrom(revision, ...row<LoggedFacts>([log, revision], json, LOGGED_TYPES));
    }),
    counters: rows(counters).map(([name, json]) => [
      name,
      Number.isFinite(Number(json)) ? Number(json) : text.refuse([counters, name], DAMAGED),
    ]),
  };
}

function headerOf(text: EditedText): Header {
  const fields = text.fields(take(text.root, HEADER_KEY), [HEADER_KEY]);
  const format = Number(fields.get("format"));
  if (format > FORMAT) throw newerFormat(text.file, format, FORMAT);
  const known = Object.entries(HEADER_TYPES).map(([name, type]) => {
    const value = parsed(fields.get(name));
    return fits(value, type) ? [name, value] : text.refuse([HEADER_KEY, name], DAMAGED);
  });
  const moved_to = parsed(fields.get("moved_to"));
  if (moved_to !== undefined && !(isObject(moved_to) && typeof (moved_to.path ?? moved_to.url) === "string")) {
    text.refuse([HEADER_KEY, "moved_to"], DAMAGED);
  }
  const renumbered = Number(fields.get("renumbered"));
  const rest = { next_expiry: null, next_sweep: null, ...(renumbered > 0 && { renumbered }) };
  return { ...Object.fromEntries(known), ...rest, ...(moved_to !== undefined && { moved_to }) };
}
