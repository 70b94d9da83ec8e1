import type { SnapshotItem } from "../../storage/backend.js";
import { isUserKey } from "../../storage/key-space.js";
import { parseTime } from "../../time/iso.js";
import { checksumOf, VALUE_FIELD } from "./export-format.js";
import { parsed } from "./export-line.js";

// With no surrogate and no NUL, so whatever matches is well formed. U+0001 is in every reserved key.
const PLAIN = String.raw`[^"\\\0-\x1f\ud800-\udfff]`;
const KEY = String.raw`"((?:${PLAIN}|\\u0001){1,2000})"`;
const TIME = String.raw`"(\d{4}-\d\d-\d\d)T([01]\d|2[0-3]):([0-5]\d):([0-5]\d)\.(\d{3})Z"`;
const FACTS = new RegExp(
  String.raw`^\{"kind":"(?:(entry)|(index)|change","op":"write)","key":${KEY},"revision":([1-9]\d{0,14})` +
    `(?:,"agent_id":"(${PLAIN}*)","timestamp":${TIME}(?:,"schema":"(${PLAIN}+)")?)?` +
    String.raw`(?:,"checksum":([1-9]\d{0,9}))?${VALUE_FIELD}(?=\S)`,
);

let lastDay: { text?: string; start?: number | undefined } = {};

function startOf(day: string): number | undefined {
  if (day !== lastDay.text) lastDay = { text: day, start: parseTime(`${day}T00:00Z`) };
  return lastDay.start;
}

/**
 * A shortcut for nearly every line of a large export: a sound entry or write, laid out just as `lineOf` does it.
 * It gives what `parseLine` would in half the time, and undefined for any other line.
 */
export function usualLine(line: string): SnapshotItem | undefined {
  const match = FACTS.exec(line);
  if (!match || !line.endsWith("}")) return undefined;
  const [facts, entry, index, spelled = "", number, agent = "", day, hours, minutes, seconds, ms, type = null, sum] =
    match;
  const key = spelled.includes("\\") ? JSON.parse(`"${spelled}"`) : spelled;
  const value = line.slice(facts.length, -1).trimEnd();
  const quiet = index !== undefined;
  if (quiet ? day !== undefined || isUserKey(key) : day === undefined) return undefined;
  if (parsed(value) === undefined || (sum !== undefined && Number(sum) !== checksumOf(key, value))) return undefined;
  let time = 0;
  if (day !== undefined) {
    const start = startOf(day);
    if (start === undefined) return undefined;
    time = start + ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000 + Number(ms);
  }
  const revision = Number(number);
  return entry || quiet
    ? { kind: "entry", quiet, key, value, revision, agent, time, expiresAt: null, type }
    : { kind: "change", op: "write", key, value, revision, agent, time, expiresAt: null, type };
}
