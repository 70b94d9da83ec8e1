import { MemorySyncError } from "../../../errors.js";
import { isObject } from "../../../json/value.js";
import type { FieldSchema } from "../../../operations/operation.js";
import { envelopeTypeOf } from "../../../schemas/check-record.js";
import type { Command } from "../command.js";
import type { Terminal } from "../terminal.js";
import { fieldValue, jsonFrom, jsonTextOf, listValue } from "./field-values.js";
import { isGlobal } from "./global-flags.js";
import { flagOf, shownWord } from "./words.js";

type Input = Record<string, unknown>;

/** A command's input, from `--input`, then its flags and bare words, which win. */
export async function buildInput(command: Command, flags: Map<string, string[]>, bare: string[], terminal: Terminal) {
  const { properties, required = [] } = command.input;
  const whole = flags.get("input")?.[0];
  const input = whole === undefined ? {} : await wholeInput(command, whole, terminal);
  const isEnvelope = command.input.additionalProperties && envelopeTypeOf(input) && isObject(input.data);
  const fields = isEnvelope ? (input.data as Input) : input;

  const set = async (field: string, words: string[]) => {
    const schema = properties[field] as FieldSchema;
    const [word] = words as [string];
    const asWritten = schema["x-as-written"] as string | undefined;
    if (asWritten) {
      if (flags.has(asWritten)) throw new MemorySyncError("usage", `Give ${field} or ${flagOf(asWritten)}, not both.`);
      delete fields[field];
      fields[asWritten] = await jsonTextOf(word, terminal);
    } else if (schema.type?.includes("array")) fields[field] = await listValue(words, schema, flagOf(field), terminal);
    else fields[field] = await fieldValue(word, schema, flagOf(field), terminal);
  };

  // A field may share the name of --agent. The other global flags always mean the store.
  const flagged = [...flags].filter(
    ([field]) => Object.hasOwn(properties, field) && (!isGlobal(field) || field === "agent"),
  );
  for (const [field, words] of flagged) await set(field, words);

  const rest = [...bare];
  for (const field of command.positional ?? []) {
    if (rest.length === 0 || flagged.some(([name]) => name === field)) continue;
    const schema = properties[field] as FieldSchema;
    if (schema.type === "array") fields[field] = rest.splice(0);
    // `task cancel a b c` and `mail ack a b c`.
    else if (rest.length > 1 && properties[`${field}s`])
      fields[`${field}s`] = [...((fields[`${field}s`] ?? []) as string[]), ...rest.splice(0)];
    else await set(field, rest.splice(0, 1));
  }
  if (rest.length > 0) {
    const message = `${shownWord(rest[0] as string)} is one argument too many. Put quotes around text with spaces, and repeat a flag for each item of a list.`;
    throw new MemorySyncError("usage", message);
  }
  const missing =
    whole === undefined && command.positional?.find((field) => required.includes(field) && !(field in fields));
  if (missing) throw new MemorySyncError("usage", `${missing.toUpperCase()} is missing. --help shows the arguments.`);
  return input;
}

async function wholeInput({ input: { properties } }: Command, word: string, terminal: Terminal): Promise<Input> {
  const value = await jsonFrom(word, "--input", terminal);
  if (isObject(value)) return value;
  if (Array.isArray(value) && properties.tasks) return { tasks: value };
  throw new MemorySyncError("invalid", "--input must be a JSON object with the command's fields.");
}
