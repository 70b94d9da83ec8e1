// Models send what they mean in more than one form. Each form that has only one meaning is taken.
import { invalid, MemorySyncError, messageOf } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { formatPath, isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import type { FieldSchema, InputSchema } from "../../operations/operation.js";

export type Arguments = Record<string, unknown>;

const opensContainer = /^\s*[[{]/;
const isLiteral = /^\s*(true|false|-?(0|[1-9]\d*)(\.\d+)?)\s*$/;

/** Models that must fill in every field put null or "" in those that they do not mean to give. */
const isBlank = (value: unknown) => value === null || value === undefined || value === "";

/** A copy of the arguments, without the blanks that stand for "not given". */
export function readArguments(sent: unknown, shown: InputSchema): Arguments {
  const given = typeof sent === "string" && sent !== "" ? parseUserJson(sent, "The arguments' text") : sent;
  if (isBlank(given)) return {};
  if (!isObject(given)) throw new MemorySyncError("invalid", "The arguments must be an object of named fields.");
  const input = { ...given };
  for (const name in input) {
    if (!isBlank(input[name]) || !Object.hasOwn(shown.properties, name) || shown.required?.includes(name)) continue;
    // Null and "" are values to store, and an empty title or description is a given one.
    const isMeant = name === "value" ? !given.value_json : input[name] === "" && /^(title|description)$/.test(name);
    if (!isMeant) delete input[name];
  }
  return input;
}

/** Parses text that stands where the schema allows no text. */
export function decodeArgument(value: unknown, schema: FieldSchema, subject: string): unknown {
  const { type, items, properties } = schema as FieldSchema & Partial<InputSchema> & { items?: FieldSchema };
  if (type === undefined || type.includes("string")) return value;
  const isEncoded = typeof value === "string" && (opensContainer.test(value) || isLiteral.test(value));
  const decoded = isEncoded ? parseUserJson(value, subject) : value;
  if (items && Array.isArray(decoded)) {
    return items.type === "string"
      ? decoded
      : decoded.map((item, at) => decodeArgument(item, items, `${subject}[${at}]`));
  }
  if (!properties || !isObject(decoded)) return decoded;
  const fields = { ...decoded };
  for (const name in fields) {
    if (!Object.hasOwn(properties, name)) continue;
    fields[name] = decodeArgument(fields[name], properties[name] as FieldSchema, subject ? `${subject}.${name}` : name);
  }
  return fields;
}

/**
 * A value to store may be of any type, so only the text of an object or array is taken as one: "7" and "true"
 * stay text. Returns what the reply must say about that.
 */
export function decodeStoredValue(input: Arguments): string | undefined {
  if (typeof input.value !== "string" || !opensContainer.test(input.value)) return undefined;
  try {
    input.value = parseUserJson(input.value, "value");
    return "value was JSON text, and is stored as the data in it. To store the text itself, quote it in value_json.";
  } catch (error) {
    if (input.schema !== undefined) throw error;
    return `${messageOf(error)} It is stored as text.`;
  }
}

// From here up, JSON writers use an exponent, so the number was never meant as exact digits.
const FIRST_FLOAT = 1e21;

/** The path of a whole number that a host may have read as a float, which rounds it. */
function findRounded(value: unknown, depth: number): (string | number)[] | undefined {
  // Digits that no float prints as have not been through one.
  if (typeof value === "bigint")
    return String(Number(value)) === String(value) ? findRounded(Number(value), depth) : undefined;
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) < FIRST_FLOAT ? [] : undefined;
  }
  if (typeof value !== "object" || value === null || depth > limits.nesting) return undefined;
  for (const name in value) {
    const path = findRounded((value as Arguments)[name], depth + 1);
    if (path) return [Array.isArray(value) ? Number(name) : name, ...path];
  }
  return undefined;
}

export function refuseRoundedIntegers(input: Arguments): void {
  const found = findRounded(input, 0);
  if (!found) return;
  const path = formatPath(found);
  const fix = found[0] === "value" ? "Send the value as JSON text, in value_json." : "Send it as text.";
  const message = `${path} is an integer past 2^53, which may have lost digits on its way here. ${fix}`;
  throw invalid("Nothing was stored", [{ path, message }]);
}
