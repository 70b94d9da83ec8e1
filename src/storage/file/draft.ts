import type { Entry, Tally } from "../backend.js";
import { isUserKey } from "../key-space.js";
import type { Document, Header } from "./document.js";
import { fingerprint } from "./fingerprint.js";
import {
  agentRow,
  agentTally,
  type EntryFields,
  eventRow,
  furtherAgentFields,
  furtherEntryFields,
  localTime,
  sharedRow,
  sharedValueOf,
  timingFingerprint,
  timingOf,
} from "./original-rows.js";
import { countOf, type Listing, type Logged, listingOf, listingRow, loggedOf, loggedRow } from "./own-rows.js";
import { type Row, rowOf, SectionDraft } from "./section.js";

/** As many as memory_sync.py keeps. */
const EVENTS_KEPT = 1000;

export const earliest = (a: number | null, b: number | null) => (a === null || (b !== null && b < a) ? b : a);

/** The next state of a document. Its methods keep the sections in step with one another. */
export class Draft {
  readonly header: Header;
  readonly agents: SectionDraft;
  readonly metadata: SectionDraft;
  readonly events: Row[] = [];
  private readonly shared: SectionDraft;
  private readonly listings: SectionDraft;
  private readonly logged: SectionDraft;
  private readonly tallies = new Map<string, Tally>();
  private readonly counters = new Map<string, number>();
  private readonly keyCounts = new Map<string, number>();
  private operations = 0;

  constructor(
    readonly base: Document,
    readonly now: number,
  ) {
    this.header = { ...base.header };
    this.agents = new SectionDraft(base.agents);
    this.metadata = new SectionDraft(base.metadata);
    this.shared = new SectionDraft(base.shared);
    this.listings = new SectionDraft(base.listings);
    this.logged = new SectionDraft(base.log);
  }

  /** Expired or not. */
  listing(key: string): Listing | undefined {
    const row = this.listings.get(key);
    return row && listingOf(row);
  }

  /** `entry.value` is compact. `fields` are given where the file already has them in someone else's words. */
  put(entry: Entry, quiet: boolean, fields?: EntryFields): Listing {
    const { key, value, revision, agent, time, expiresAt, type } = entry;
    const listing = { key, value, revision, agent, time, expiresAt, type, quiet, fingerprint: fingerprint(value) };
    this.retire(key);
    if (isUserKey(key)) {
      const written = fields ?? this.fieldsFor(entry);
      listing.fingerprint += timingFingerprint(written);
      this.shared.put(sharedRow(entry, written));
      add(this.keyCounts, agent, 1);
    }
    this.listings.put(listingRow(listing, !isUserKey(key)));
    const due = quiet ? "next_sweep" : "next_expiry";
    this.header[due] = earliest(this.header[due], expiresAt);
    return listing;
  }

  remove(key: string): void {
    if (!this.retire(key)) return;
    this.listings.delete(key);
    if (isUserKey(key)) this.shared.delete(key);
  }

  log(change: Logged): void {
    this.logged.put(loggedRow(change));
    this.header.last_change = change.time;
  }

  /** Tells the scripts that follow `events` and `metadata`. */
  announce(change: Logged, hash?: string): void {
    if (!isUserKey(change.key)) return;
    this.events.push(eventRow(change, hash));
    if (change.op === "write" || change.op === "delete") this.operations++;
  }

  /** The agent's tally, to be changed in place. */
  tally(agent: string, activeAt: number): Tally {
    let tally = this.tallies.get(agent);
    if (!tally) {
      const row = this.agents.get(agent);
      tally = row ? { ...agentTally(row) } : { agent, writes: 0, reads: 0, firstSeen: activeAt, lastActive: activeAt };
      if (agent !== "") this.tallies.set(agent, tally);
    }
    tally.lastActive = Math.max(tally.lastActive, activeAt);
    return tally;
  }

  count(name: string, amount: number): void {
    add(this.counters, name, amount);
  }

  finish(): Document {
    for (const [agent, tally] of this.tallies)
      this.agents.put(agentRow(tally, furtherAgentFields(this.agents.get(agent))));
    const agents = this.agents.finish();
    const operations = countOf(this.metadata.get("total_operations")) + this.operations;
    this.metadata.put(rowOf("agent_count", String(agents.size)));
    this.metadata.put(rowOf("last_sync", localTime(this.now)));
    this.metadata.put(rowOf("total_operations", String(operations)));
    const events = this.base.events.withAppended(this.events);
    return {
      opening: this.base.opening,
      header: this.header,
      agents,
      shared: this.shared.finish(),
      events: events.withoutFirst(events.size - EVENTS_KEPT),
      metadata: this.metadata.finish(),
      listings: this.listings.finish(),
      log: this.logged.finish(),
      counters: this.totals("counters"),
      keyCounts: this.totals("keyCounts"),
    };
  }

  private fieldsFor(entry: Entry): EntryFields {
    const { timestamp, ttl } = timingOf(entry);
    // To the original, an entry's version is its author's count of writes.
    const version = String(this.tallies.get(entry.agent)?.writes || 1);
    return { timestamp, ttl, version, further: furtherEntryFields(this.shared.get(entry.key)) };
  }

  /** Before a key loses its value: the log, which only pointed at that value, takes it over. */
  private retire(key: string): boolean {
    const old = this.listing(key);
    if (!old) return false;
    if (isUserKey(key)) add(this.keyCounts, old.agent, -1);
    const row = old.quiet ? undefined : this.logged.get(String(old.revision));
    if (row && loggedOf(row).value === undefined) {
      const value = old.value ?? sharedValueOf(this.shared.get(key) as Row);
      this.logged.put(loggedRow({ ...loggedOf(row), value }));
    }
    return true;
  }

  private totals(name: "counters" | "keyCounts") {
    const section = new SectionDraft(this.base[name]);
    for (const [key, amount] of this[name]) {
      if (amount === 0) continue;
      const total = countOf(section.get(key)) + amount;
      if (total === 0) section.delete(key);
      else section.put(rowOf(key, String(total)));
    }
    return section.finish();
  }
}

function add(totals: Map<string, number>, name: string, amount: number): void {
  totals.set(name, (totals.get(name) ?? 0) + amount);
}

export function writeOf({ revision, key, agent, time, expiresAt, type }: Entry): Logged {
  return { revision, op: "write", key, value: undefined, agent, time, expiresAt, type };
}

export function removalOf(op: "delete" | "expire", key: string, revision: number, agent: string, time: number): Logged {
  return { revision, op, key, value: null, agent, time, expiresAt: null, type: null };
}
