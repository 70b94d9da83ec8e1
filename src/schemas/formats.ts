// Each format takes what its standard does, and what Pydantic and Zod write under that name.
import { Entries } from "typebox/format";
import { parseTime } from "../time/iso.js";
import { toRegExp } from "./pattern-syntax.js";

type Test = (text: string) => boolean;

const standard: Record<string, Test> = Object.fromEntries(Entries());

const isTime: Test = (text) => parseTime(text) !== undefined;
/** Python writes the seconds of an offset that has some. */
const isDateAndTime: Test = (text) => text.length > 10 && isTime(text.replace(/([+-]\d\d:\d\d):[0-5]\d$/, "$1"));

const part = (unit: string) => String.raw`(\d+([.,]\d+)?${unit})?`;
const duration = new RegExp(`^[+-]?P(?!$)${[..."YMWD"].map(part).join("")}(T(?!$)${[..."HMS"].map(part).join("")})?$`);

function isPattern(text: string): boolean {
  try {
    return Boolean(toRegExp(text));
  } catch {
    return false;
  }
}

const wider: Record<string, Test> = {
  "iso-8601": isTime,
  "date-time": isDateAndTime,
  time: (text) => isDateAndTime(`2000-01-01T${text}`),
  duration: (text) => duration.test(text),
  uri: (text) => URL.canParse(text),
  email: standard["idn-email"] as Test,
  ipv6: (text) => Boolean(standard.ipv6?.(text.replace(/%[\w.-]+$/, ""))),
  regex: isPattern,
};

export const checkedFormats = Object.keys({ ...standard, ...wider });

/** Zod says with a pattern what it means by these, and takes more than their standards do. */
const besidePattern: Record<string, RegExp> = { email: /^[^\s@]+@[^\s@]+$/, hostname: /^[a-z\d][a-z\d.-]*$/i };

export function hasFormat(format: string, text: string, hasPattern: boolean): boolean {
  if (!checkedFormats.includes(format)) return true;
  return Boolean(
    (hasPattern && besidePattern[format]?.test(text)) || wider[format]?.(text) || standard[format]?.(text),
  );
}
