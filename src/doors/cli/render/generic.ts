import { stringifyJson } from "../../../json/stringify.js";
import { isObject } from "../../../json/value.js";
import { indent, table } from "./layout.js";
import { safeLine, safeLines } from "./safe-text.js";

const isScalar = (value: unknown) => typeof value !== "object" || value === null;
const isEmpty = (value: unknown) => value === undefined || value === null;
const cellOf = (value: unknown) => (isEmpty(value) ? "-" : isScalar(value) ? String(value) : stringifyJson(value));
const fitsLine = (value: unknown) =>
  isScalar(value)
    ? !String(value).includes("\n")
    : Array.isArray(value) && value.every(isScalar) && cellOf(value).length < 80;

/** Any output: its plain fields aligned, and its lists as tables. Warnings are left to stderr. */
export function renderAnything(output: unknown): string {
  if (Array.isArray(output)) return renderList(output);
  if (!isObject(output)) return safeLines(cellOf(output));
  const fields = Object.entries(output).filter(([name, value]) => !isEmpty(value) && name !== "warnings");
  const short = fields.filter(([, value]) => fitsLine(value));
  const long = fields.filter(([, value]) => !fitsLine(value));
  const inline = (value: unknown) => (Array.isArray(value) ? value.map(cellOf).join(", ") || "none" : cellOf(value));
  const parts = long.map(([name, value]) => `${safeLine(name)}:\n${indent(renderAnything(value))}`);
  return [table(short.map(([name, value]) => [name, inline(value)])), ...parts].filter(Boolean).join("\n");
}

function renderList(items: unknown[]): string {
  if (!items.every(isObject)) return items.map((item) => safeLine(cellOf(item))).join("\n");
  const columns = [...new Set(items.flatMap(Object.keys))];
  const rows = items.map((item) => columns.map((column) => cellOf(item[column])));
  if (rows.some((row) => row.join("  ").length > 160)) return items.map(renderAnything).join("\n\n");
  return table([columns.map((column) => column.toUpperCase()), ...rows]);
}
