// Models send what they mean in more than one form. This turns each form that has one meaning into the plain one.
import { invalid, MemorySyncError } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { formatPath, isObject } from "../../json/value.js";
import type { FieldSchema, InputSchema } from "../../operations/operation.js";
import { secondsOf, timeFromNow } from "../../time/duration.js";

export type Arguments = Record<string, unknown>;
type Path = (string | number)[];
type Schema = FieldSchema & Partial<Pick<InputSchema, "properties" | "required">> & { items?: Schema };

export const opensContainer = /^\s*[[{]/;
const literal = /^\s*(true|false|-?(0|[1-9]\d*)(\.\d+)?)\s*$/;
const placeholder = /^\s*(null|nil|none|undefined|n\/a)\s*$/i;

/** Fields in which "None" or "null" is as likely to be meant as any other text. */
const verbatim = new Set(["title", "description", "message", "key", "prefix", "tags", "value_json"]);

/** The arguments as an object, without blanks, with JSON text parsed wherever the schema allows no text. */
export function normalise(sent: unknown, schema: InputSchema): Arguments {
  const given = (typeof sent === "string" ? sent && parseUserJson(sent, "The arguments' text") : sent) || {};
  if (!isObject(given)) throw new MemorySyncError("invalid", "The arguments must be an object of named fields.");
  // Gemini CLI adds this to every tool, for its own scheduler.
  const { wait_for_previous: _, ...input } = normaliseFields(given, schema, []);
  // A blank is a value to store, unless the value came the other way.
  if (input.value !== undefined && input.value_json !== undefined) {
    if (isBlank(input.value, {})) delete input.value;
    else if (isBlank(input.value_json, {})) delete input.value_json;
  }
  return input;
}

function normaliseFields(given: Arguments, { properties = {}, required }: Schema, path: Path): Arguments {
  const fields = { ...given };
  for (const [name, schema] of Object.entries(properties)) {
    if (fields[name] === undefined) continue;
    refuseSwallowed(fields[name], [...path, name], Object.keys(properties));
    if (name === "value") continue;
    const value = normaliseValue(fields[name], schema, [...path, name]);
    // An assignment needs a title and a description, which may be empty.
    const isMeant = required?.includes(name) || (value === "" && (name === "title" || name === "description"));
    if (isMeant || !isBlank(value, schema, name)) fields[name] = value;
    else delete fields[name];
  }
  return fields;
}

function normaliseValue(sent: unknown, schema: Schema, path: Path): unknown {
  const { type = "string", items } = schema;
  // A model rarely knows the time.
  if (typeof sent === "string" && schema.format === "iso-8601") return timeFromNow(sent);
  if (typeof sent === "string" && schema["x-duration"]) return secondsOf(sent) ?? sent;
  const isEncoded =
    typeof sent === "string" &&
    (type.includes("string")
      ? type.includes("array") && opensContainer.test(sent)
      : opensContainer.test(sent) || literal.test(sent));
  const value = isEncoded ? parseUserJson(sent, formatPath(path)) : sent;
  if (isObject(value)) return normaliseFields(value, schema, path);
  if (!Array.isArray(value) || !items) return value;
  return value
    .map((item, at) => normaliseValue(item, items, [...path, at]))
    .filter(
      (item) =>
        !(isObject(item) ? Object.values(item).every((field) => !field) : isBlank(item, items, String(path.at(-1)))),
    );
}

/** Models that must fill in every field put these in the ones that they do not mean. */
function isBlank(value: unknown, { type, minimum, exclusiveMinimum }: Schema, name = ""): boolean {
  if (typeof value === "string")
    return !value || (placeholder.test(value) && !(type === "string" && verbatim.has(name)));
  if (value === 0) return Number(minimum) > 0 || exclusiveMinimum === 0;
  return value === null || (typeof value === "object" && Object.keys(value).length === 0);
}

/** A model that closes an argument with the wrong tag sends the following arguments as the end of its text. */
function refuseSwallowed(text: unknown, path: Path, fields: string[]): void {
  if (typeof text !== "string" || !text.includes("</")) return;
  const firstTag = new RegExp(`<(/?)(?:\\w+:)?(?:${path.at(-1)}|parameter)[\\s>]`).exec(text);
  // In ordinary markup, the first such tag opens an element.
  if (!firstTag?.[1]) return;
  const tags = text.slice(firstTag.index).matchAll(/<(?:(?:\w+:)?parameter name=["'])?(\w+)["']?>/g);
  const swallowed = new Set(Array.from(tags, ([, name]) => name as string).filter((name) => fields.includes(name)));
  if (swallowed.size === 0) return;
  const message = `${formatPath(path)} ends in the markup of ${[...swallowed].join(", ")}. Send each as an argument of its own.`;
  throw invalid("Nothing was done", [{ path: formatPath(path), message }]);
}
