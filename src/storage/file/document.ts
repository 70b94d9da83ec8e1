import type { Location } from "../backend.js";
import { compareKeys } from "../key-space.js";
import { crc32, crc32OfAll } from "./checksum.js";
import { hex } from "./fingerprint.js";
import { localTime } from "./original-rows.js";
import { Section } from "./section.js";

/** Format 2 is laid out as format 1 was. Its tasks follow rules that a reader of format 1 would ignore. */
export const FORMAT = 2;
export const HEADER_KEY = "memory_sync";

export interface Header {
  format: number;
  id: string;
  created: number;
  revision: number;
  floor: number;
  last_change: number | null;
  /** No logged entry expires before this. */
  next_expiry: number | null;
  /** When to look for expired quiet entries. */
  next_sweep: number | null;
  /** See `Position`. */
  renumbered?: number;
  moved_to?: Location;
}

/** Each section's top-level key, in the file's order. */
export const SECTION_KEYS = {
  agents: "agents",
  shared: "shared",
  events: "events",
  metadata: "metadata",
  listings: "memory_sync_keys",
  log: "memory_sync_log",
  counters: "memory_sync_counters",
  keyCounts: "memory_sync_key_counts",
} as const;

export type SectionName = keyof typeof SECTION_KEYS;
const sectionNames = Object.keys(SECTION_KEYS) as SectionName[];

/** One state of `shared_data.json`. It never changes, so it is its own snapshot and a failed write undoes nothing. */
export interface Document extends Readonly<Record<SectionName, Section>> {
  /** The text before the sections: `version`, `created` and the top-level keys that someone else added. */
  readonly opening: Buffer;
  readonly header: Readonly<Header>;
}

const byNumber = (a: string, b: string) => a.length - b.length || (a < b ? -1 : a > b ? 1 : 0);
const orderOf = (name: SectionName) => (name === "log" ? byNumber : compareKeys);

function sections(make: (name: SectionName) => Section): Record<SectionName, Section> {
  return Object.fromEntries(sectionNames.map((name) => [name, make(name)])) as Record<SectionName, Section>;
}

export function openingOf(version: string, created: string, further = ""): Buffer {
  return Buffer.from(`{\n  "version": ${version},\n  "created": ${created}${further}`);
}

/** `document`, which is new, with the top-level keys that someone added to `old`. */
export function withFurtherKeysOf(old: Document, document: Document): Document {
  const at = old.opening.indexOf(",\n", old.opening.indexOf(",\n") + 1);
  return at < 0 ? document : { ...document, opening: Buffer.concat([document.opening, old.opening.subarray(at)]) };
}

export function emptyDocument(created: number): Document {
  const id = Array.from({ length: 4 }, () => hex(Math.random() * 2 ** 32)).join("");
  const times = { last_change: null, next_expiry: null, next_sweep: null };
  return {
    opening: openingOf('"1.0"', localTime(created)),
    header: { format: FORMAT, id, created, revision: 0, floor: 0, ...times },
    ...sections((name) => new Section(orderOf(name))),
  };
}

const frames = sectionNames.map((name) => {
  const [open, close] = name === "events" ? "[]" : "{}";
  return { name, before: Buffer.from(`,\n  "${SECTION_KEYS[name]}": ${open}`), after: Buffer.from(`\n  ${close}`) };
});

const HEADER_START = `,\n  "${HEADER_KEY}": `;
const ending = (checksum: number) => `${hex(checksum)}"\n  }\n}\n`;
const ENDING_BYTES = ending(0).length;

/** The opening's length in bytes, then each section's length and number of rows. */
type Layout = number[];

export const byteLengthOf = (chunks: readonly Buffer[]): number => chunks.reduce((sum, { length }) => sum + length, 0);

/** The file's bytes. They end with where each section lies and a checksum of all that came before. */
export function encodeDocument(document: Document): Buffer[] {
  const layout: Layout = [document.opening.length];
  const parts = [[document.opening]];
  for (const { name, before, after } of frames) {
    const body = document[name].chunks();
    layout.push(byteLengthOf(body), document[name].size);
    parts.push([before], body, [after]);
  }
  const fields = Object.entries({ ...document.header, layout });
  const lines = fields.map(([name, value]) => `\n    "${name}": ${JSON.stringify(value)},`).join("");
  const chunks = ([] as Buffer[]).concat(...parts, Buffer.from(`${HEADER_START}{${lines}\n    "checksum": "`));
  chunks.push(Buffer.from(ending(crc32OfAll(chunks))));
  return chunks;
}

/** The document, with none of its rows parsed, if these are the very bytes that `encodeDocument` gave. */
export function decodeUntouched(bytes: Buffer): Document | undefined {
  const end = Math.max(0, bytes.length - ENDING_BYTES);
  if (bytes.toString("latin1", end) !== ending(crc32(bytes.subarray(0, end)))) return undefined;
  const headerText = bytes.toString("utf8", bytes.lastIndexOf(HEADER_START) + HEADER_START.length, bytes.length - 2);
  const { layout, checksum: _, ...header } = JSON.parse(headerText) as Header & { layout: Layout; checksum: string };
  if (header.format > FORMAT) return undefined;

  const next = () => layout.shift() as number;
  let at = next();
  const opening = Buffer.from(bytes.subarray(0, at));
  const found = sections((name) => {
    const { before, after } = frames[sectionNames.indexOf(name)] as (typeof frames)[number];
    const start = at + before.length;
    const body = bytes.subarray(start, start + next());
    at = start + body.length + after.length;
    return Section.fromBytes(orderOf(name), body, next(), name === "events" ? "{" : '"');
  });
  return { opening, header, ...found };
}
