import { MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { stringifyJson } from "../../json/stringify.js";
import { partsOf } from "../../json/text.js";
import { isObject } from "../../json/value.js";
import { listOf, show } from "../../schemas/issues.js";
import type { Change, SnapshotItem } from "../../storage/backend.js";
import { isUserKey } from "../../storage/key-space.js";
import { compactJson } from "../../storage/original/python-json.js";
import { parseTime } from "../../time/iso.js";
import { checksumOf, FORMAT_NAME, FORMAT_VERSION, VALUE_FIELD } from "./export-format.js";

export type Line = SnapshotItem | { kind: "end"; lines: number };

/** What is wrong with a line. Whoever knows the line's number adds it. */
export class LineProblem extends Error {}

const OPS: Change["op"][] = ["write", "delete", "expire", "read"];

/** One line of an export, with every field checked. */
export function parseLine(text: string): Line {
  const fields = new Fields(text);
  const line = lineFrom(fields);
  fields.refuseOthers();
  return line;
}

function lineFrom(fields: Fields): Line {
  const kind = fields.choice("kind", ["entry", "change", "index", "agent", "counter", "header", "end"] as const);
  switch (kind) {
    case "header": {
      fields.choice("format", [FORMAT_NAME]);
      const version = fields.integer("version", 1);
      if (version > FORMAT_VERSION) {
        const message = `The export has format ${version}, and this memory-sync reads up to format ${FORMAT_VERSION}. Upgrade memory-sync. Nothing was imported.`;
        throw new MemorySyncError("unavailable", message);
      }
      const revision = fields.integer("revision", 0);
      return { kind, revision, floor: fields.integer("log_after", 0, revision), created: fields.time("created") };
    }
    case "agent":
      return {
        kind: "tally",
        agent: fields.name("agent_id"),
        writes: fields.integer("write_count", 0),
        reads: fields.integer("read_count", 0),
        firstSeen: fields.time("first_seen"),
        lastActive: fields.time("last_active"),
      };
    case "counter":
      return { kind, name: fields.name("name"), value: fields.integer("count", Number.MIN_SAFE_INTEGER) };
    case "end":
      return { kind, lines: fields.integer("lines", 0) };
    default:
      return rowFrom(kind, fields);
  }
}

function rowFrom(kind: "entry" | "change" | "index", fields: Fields): Line {
  const quiet = kind === "index";
  const key = fields.name("key");
  const revision = fields.integer("revision", 1);
  const agent = quiet ? "" : fields.text("agent_id");
  const time = quiet ? 0 : fields.time("timestamp");
  const expiresAt = fields.has("expires_at") ? fields.time("expires_at") : null;
  const type = !quiet && fields.has("schema") ? fields.name("schema") : null;
  const { value } = fields;
  if (fields.has("checksum")) checkUnchanged(key, value, fields.integer("checksum", 0));
  if (kind === "change") {
    const op = fields.choice("op", OPS);
    if (op !== "write" && value !== null) throw new LineProblem(`a ${op} has no value`);
    const change: Line = { kind, op, key, value, revision, agent, time, expiresAt, type };
    if (fields.has("value_hash")) change.hash = fields.text("value_hash");
    return change;
  }
  if (value === null) throw new LineProblem("value is missing");
  if (quiet && isUserKey(key)) throw new LineProblem(`${show(key)} is not the key of an index`);
  return { kind: "entry", quiet, key, value, revision, agent, time, expiresAt, type };
}

function checkUnchanged(key: string, value: string | null, checksum: number): void {
  const matches = (text: string) => checksumOf(key, text) === checksum;
  // Another program may have spaced or escaped it differently.
  if (value !== null && (matches(value) || matches(stringifyJson(parseJson(value))))) return;
  throw new LineProblem(
    `the store's own entry ${show(key)} has changed since the export. If you changed it on purpose, remove "checksum"`,
  );
}

/** Undefined unless the text is JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A line's fields, each of which is taken once, so that one that nobody took is noticed. */
class Fields {
  private readonly facts: Record<string, unknown>;
  private readonly valueText: string | null = null;
  private readonly taken: string[] = [];

  constructor(line: string) {
    const at = line.endsWith("}") ? line.indexOf(VALUE_FIELD) : -1;
    const facts = at < 0 ? undefined : parsed(`${line.slice(0, at)}}`);
    const value = line.slice(at + VALUE_FIELD.length, -1).trim();
    if (isObject(facts) && parsed(value) !== undefined) {
      this.facts = facts;
      this.valueText = value;
      return;
    }
    // There is no value, or another program has laid the line out its own way.
    const whole = parsed(line);
    if (!isObject(whole))
      throw new LineProblem(whole === undefined ? "it is not valid JSON" : "it is not a JSON object");
    const { value: found, ...rest } = whole;
    this.facts = rest;
    if (found === undefined) return;
    const values = partsOf(compactJson(line)).filter((part) => part.startsWith(VALUE_FIELD.slice(1)));
    if (values.length !== 1) throw new LineProblem("value must appear once");
    this.valueText = (values[0] as string).slice(VALUE_FIELD.length - 1);
  }

  /** As JSON text. */
  get value(): string | null {
    this.taken.push("value");
    return this.valueText;
  }

  has(name: string): boolean {
    this.taken.push(name);
    return (this.facts[name] ?? null) !== null;
  }

  text(name: string): string {
    const found = this.take(name);
    if (typeof found === "string" && !found.includes("\0") && found.isWellFormed()) return found;
    return this.refuse(name, "text with no NUL or half of a surrogate pair");
  }

  name(name: string): string {
    return this.text(name) || this.refuse(name, "some text");
  }

  integer(name: string, least: number, most = Number.MAX_SAFE_INTEGER): number {
    const found = this.take(name) as number;
    if (Number.isSafeInteger(found) && found >= least && found <= most) return found;
    const range = most < Number.MAX_SAFE_INTEGER ? ` from ${least} to ${most}` : least < 0 ? "" : ` from ${least} up`;
    return this.refuse(name, `a whole number${range}`);
  }

  time(name: string): number {
    const found = this.take(name);
    if (typeof found === "number" && found > 1e14 && found < 1e15) return found;
    // With no zone, it would mean another instant on each machine.
    const hasZone = typeof found === "string" && /(Z|:\d\d(\.\d+)?[+-][\d:]+)$/i.test(found);
    return (hasZone ? parseTime(found) : undefined) ?? this.refuse(name, "an ISO 8601 time with its zone");
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice {
    const found = this.take(name) as Choice;
    return choices.includes(found) ? found : this.refuse(name, listOf(choices.map(show)));
  }

  refuseOthers(): void {
    const refuse = (name: string) => new LineProblem(`${show(name)} is not a field of this kind of line`);
    for (const name in this.facts) if (!this.taken.includes(name)) throw refuse(name);
    if (this.valueText !== null && !this.taken.includes("value")) throw refuse("value");
  }

  private take(name: string): unknown {
    this.taken.push(name);
    return this.facts[name];
  }

  private refuse(name: string, expected: string): never {
    const found = this.facts[name];
    throw new LineProblem(
      found === undefined ? `${name} is missing` : `${name} must be ${expected}, not ${show(found)}`,
    );
  }
}
