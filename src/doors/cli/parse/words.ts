import { parseArgs } from "node:util";
import { MemorySyncError } from "../../../errors.js";
import type { FieldSchema } from "../../../operations/operation.js";
import { nearest } from "../../../schemas/nearest.js";
import { withoutSecrets } from "../../../storage/location.js";

export type Fields = Readonly<Record<string, FieldSchema>>;

/** A flag, with its value if it has one, or a bare word. `at` is its place on the line. */
export type Word =
  { at: number; flag: string; value: string | undefined } | { at: number; flag?: never; value: string };

export const flagOf = (field: string): string => `--${field.replaceAll("_", "-")}`;
export const fieldOf = (flag: string): string => flag.replace(/^--?/, "").replaceAll("-", "_");

/** A word for an error message. One that is out of place may well be a URL with a password. */
export const shownWord = (word: string): string =>
  JSON.stringify((word.includes("://") ? withoutSecrets(word) : word).slice(0, 80));

// Negative numbers and sentences that start with a dash are values. `--flag=two words` is still a flag.
const isValue = (word: string) => /^-[\d.]|^-[^=]*\s|^---/.test(word);
const shortFlags: Partial<Record<string, string>> = { "-h": "--help", "-V": "--version" };

/** Splits a line into flags and bare words. A flag that `fields` does not have is taken to have no value. */
export function splitWords(line: readonly string[], fields: Fields): Word[] {
  const options = Object.fromEntries(
    Object.entries(fields).flatMap(([field, { type }]) =>
      type === "boolean" ? [] : [field, flagOf(field).slice(2)].map((name) => [name, { type: "string" as const }]),
    ),
  );
  const args = line.map((word) => (isValue(word) ? "value" : word));
  return parseArgs({ args, options, strict: false, tokens: true }).tokens.flatMap((token): Word[] => {
    const at = token.index;
    const word = line[at] as string;
    if (token.kind === "option-terminator") return [];
    if (token.kind === "positional") return [{ at, value: word }];
    if (!word.startsWith("--")) return [{ at, flag: shortFlags[word] ?? word.replace(/=.*/s, ""), value: undefined }];
    if (token.inlineValue !== false) return [{ at, flag: token.rawName, value: token.value }];
    // In `--agent --json`, the agent's name was left out.
    if (/^--[a-z]/.test(token.value)) {
      throw new MemorySyncError("usage", `${word} needs a value. For one that starts with --, write ${word}=VALUE.`);
    }
    return [{ at, flag: token.rawName, value: line[at + 1] }];
  });
}

/** Each field's values, in order. A switch has the value "true". */
export function collectFlags(words: readonly Word[], fields: Fields, help: string): Map<string, string[]> {
  const given = new Map<string, string[]>();
  for (const { flag, value } of words) {
    if (flag === undefined) continue;
    const field = fieldOf(flag);
    const schema = flag.startsWith("--") && Object.hasOwn(fields, field) ? fields[field] : undefined;
    if (!schema) throw unknownFlag(flag, fields, help);
    if (schema.type === "boolean" && value !== undefined && value !== "true" && value !== "false") {
      throw new MemorySyncError("usage", `${flag} takes no value.`);
    }
    if (schema.type !== "boolean" && value === undefined) throw new MemorySyncError("usage", `${flag} needs a value.`);
    const values = given.get(field) ?? [];
    if (schema.type?.includes("array") || values.length === 0) values.push(value ?? "true");
    else if (values[0] !== (value ?? "true")) throw new MemorySyncError("usage", `${flag} is given twice. Keep one.`);
    given.set(field, values);
  }
  return given;
}

function unknownFlag(flag: string, fields: Fields, help: string): MemorySyncError {
  const meant = nearest(fieldOf(flag), Object.keys(fields));
  const hint = meant ? `Did you mean ${flagOf(meant)}?` : `See ${help}. A value that starts with a dash goes after --.`;
  return new MemorySyncError("usage", `There is no flag ${flag}. ${hint}`);
}
