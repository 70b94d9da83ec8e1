import { damagedEntry } from "../errors.js";

/** No limit of ours lets a time get past what a Date holds. */
const LAST_DATE = 8.64e15;

/** Times come in runs from a few seconds, such as now and a lease's end, and toISOString is slow. */
const secondTexts = new Map<number, string>();

/** A UTC instant in ISO 8601. Microseconds appear only on times that `memory_sync.py` recorded. */
export function formatTime(ms: number): string {
  const micros = Math.round((ms - Math.floor(ms / 1000) * 1000) * 1000);
  const second = Math.floor(ms / 1000) + (micros === 1_000_000 ? 1 : 0);
  let secondText = secondTexts.get(second);
  if (secondText === undefined) {
    if (Math.abs(ms) > LAST_DATE) throw damagedEntry("a time");
    if (secondTexts.size >= 64) secondTexts.clear();
    secondText = new Date(second * 1000).toISOString().slice(0, -4);
    secondTexts.set(second, secondText);
  }
  const fraction = String(1_000_000 + (micros % 1_000_000));
  return `${secondText}${fraction.slice(1, micros % 1000 === 0 ? 4 : 7)}Z`;
}

/** As Python's `datetime.now().isoformat()`: local, with no zone, to the microsecond. */
export function formatLocalTime(ms: number): string {
  return formatTime(ms - new Date(ms).getTimezoneOffset() * 60_000)
    .slice(0, -1)
    .padEnd(26, "0");
}

const iso8601 =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?(?:(Z)|([+-])(\d\d)(?::?(\d\d))?)?)?$/i;

/**
 * Milliseconds since 1970 (with microseconds as the fraction), or undefined unless `text` is an ISO 8601
 * date or date and time that exists. Without an offset it is this process's local time.
 */
export function parseTime(text: string): number | undefined {
  const parts = iso8601.exec(text);
  if (!parts) return undefined;
  const part = (index: number) => Number(parts[index] ?? 0);
  const [year, month, day, hour, minute, second] = [part(1), part(2) - 1, part(3), part(4), part(5), part(6)];
  if (hour > 23 || minute > 59 || second > 59 || part(10) > 23 || part(11) > 59) return undefined;
  const date = new Date(0);
  date.setUTCFullYear(year, month, day);
  if (date.getUTCMonth() !== month) return undefined;
  const fraction = Number((parts[7] ?? "").slice(0, 6).padEnd(6, "0")) / 1000;
  if (parts[8] || parts[9]) {
    const offset = (parts[9] === "-" ? -1 : 1) * (part(10) * 60 + part(11));
    return date.setUTCHours(hour, minute - offset, second) + fraction;
  }
  date.setFullYear(year, month, day);
  return date.setHours(hour, minute, second, 0) + fraction;
}

/** As `parseTime`, but a date with no time means the last millisecond of that local day. */
export const parseDeadline = (text: string): number | undefined =>
  parseTime(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T23:59:59.999` : text);
