import { shellWord } from "../../../text/shell-words.js";

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** A UTC instant, to the second. */
export const moment = (time: string): string => `${time.slice(0, 10)} ${time.slice(11, 19)}Z`;

const units = [
  ["d", 86_400],
  ["h", 3600],
  ["m", 60],
] as const;

/** "3m ago" or "in 2h". */
export function relative(time: string, now = Date.now()): string {
  const seconds = (Date.parse(time) - now) / 1000;
  const [unit, size] = units.find(([, size]) => Math.abs(seconds) >= size * 1.5) ?? ["s", 1];
  const span = `${Math.round(Math.abs(seconds) / size)}${unit}`;
  return seconds >= 0.5 ? `in ${span}` : `${span} ago`;
}

/** "45m" or "90s": in the largest unit that is exact. */
export function span(seconds: number): string {
  const [unit, size] = units.find(([, size]) => seconds % size === 0) ?? ["s", 1];
  return `${seconds / size}${unit}`;
}

export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

/** A cost under a cent is not shown as none. */
export const dollars = (usd: number): string =>
  `$${usd > 0 && usd < 0.01 ? Number(usd.toPrecision(2)) : usd.toFixed(2)}`;

export function fileSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? counted(bytes, "byte") : `${(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB`;
}

/** Ends a page that is not the last. */
export const nextPage = (cursor: string | number | null): string =>
  cursor === null ? "" : `There is more: add --cursor=${shellWord(String(cursor))}`;
