import { indentJson } from "../../json/text.js";
import { formatLocalTime } from "../../time/iso.js";
import type { Change, Entry, Tally } from "../backend.js";
import { compactJson } from "../original/python-json.js";
import { shortFingerprint } from "./fingerprint.js";
import { bodyOf, itemRow, type Row, rowOf } from "./section.js";

// The rows of the sections that memory_sync.py defined, and that people and their scripts read.

let lastTime = Number.NaN;
let lastTimeJson = "";

/** Local and with no zone, as JSON: Python refuses to subtract a time with a zone from `datetime.now()`. */
export function localTime(time: number): string {
  if (time !== lastTime) {
    lastTimeJson = `"${formatLocalTime(time)}"`;
    lastTime = time;
  }
  return lastTimeJson;
}

/** An entry's fields besides its value and author, as JSON. */
export interface EntryFields {
  timestamp: string;
  ttl: string;
  version: string;
  /** Those that someone else added: see `furtherFields`. */
  further: string;
}

export function timingOf({ time, expiresAt }: Pick<Entry, "time" | "expiresAt">) {
  // Never 0, which the original takes for no limit.
  const ttl = expiresAt === null ? null : Math.max(1, Math.round(expiresAt - time)) / 1000;
  return { timestamp: localTime(time), ttl: String(ttl) };
}

export const timingFingerprint = ({ timestamp, ttl }: Pick<EntryFields, "timestamp" | "ttl">): string =>
  shortFingerprint(`${timestamp} ${Number(ttl)}`);

const VALUE = '{\n      "value": ';
const AGENT = ',\n      "agent_id": ';
const VERSION = ',\n      "version": ';
const INSTANTS = ',\n      "instants": ';
const END = "\n    }";

export function sharedRow({ key, value, agent }: Entry, { timestamp, ttl, version, further }: EntryFields): Row {
  const timing = `,\n      "timestamp": ${timestamp},\n      "ttl": ${ttl}`;
  const body = `${VALUE}${indentJson(value, 3)}${AGENT}${JSON.stringify(agent)}${timing}${VERSION}${version}`;
  return rowOf(key, body + further + END);
}

export const sharedValueOf = ({ text, valueAt }: Row): string =>
  compactJson(text.slice(valueAt + VALUE.length, text.lastIndexOf(AGENT)));

function fieldsAfter(lastOwnField: string, row: Row | undefined): string {
  const at = row ? row.text.indexOf(",\n", row.text.lastIndexOf(lastOwnField) + 1) : -1;
  return row && at >= 0 ? row.text.slice(at, -END.length) : "";
}

export const furtherEntryFields = (row: Row | undefined): string => fieldsAfter(VERSION, row);
export const furtherAgentFields = (row: Row | undefined): string => fieldsAfter(INSTANTS, row);

export function agentRow(tally: Tally, further: string): Row {
  const body = `{
      "first_seen": ${localTime(tally.firstSeen)},
      "last_active": ${localTime(tally.lastActive)},
      "write_count": ${tally.writes},
      "read_count": ${tally.reads}${INSTANTS}[${tally.firstSeen}, ${tally.lastActive}]`;
  return rowOf(tally.agent, body + further + END, tally);
}

export function agentTally(row: Row): Tally {
  if (!row.decoded) {
    const { write_count: writes, read_count: reads, instants } = JSON.parse(bodyOf(row));
    row.decoded = { agent: row.key, writes, reads, firstSeen: instants[0], lastActive: instants[1] };
  }
  return row.decoded as Tally;
}

export function eventRow({ op, agent, key, time }: Omit<Change, "value">, hash: string | undefined): Row {
  return itemRow(`{
      "type": "${op}",
      "agent_id": ${JSON.stringify(agent)},
      "key": ${JSON.stringify(key)},
      "timestamp": ${localTime(time)},
      "value_hash": ${JSON.stringify(hash ?? null)}${END}`);
}
