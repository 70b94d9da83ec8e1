import type { FieldSchema } from "../../operations/operation.js";
import type { Command, CommandList } from "./command.js";
import { originalFields } from "./original/flags.js";
import { typesOf } from "./parse/field-values.js";
import { globalFields, isGlobal } from "./parse/global-flags.js";
import { type Fields, flagOf } from "./parse/words.js";
import { indent, table } from "./render/layout.js";

const spoken = (name: string) => name.replaceAll(".", " ");

function placeholderOf(schema: FieldSchema): string {
  const types = typesOf(schema);
  const [type] = types;
  if (typeof schema["x-placeholder"] === "string") return schema["x-placeholder"];
  if (schema["x-duration"]) return type === "string" ? "CRON|DURATION" : "DURATION";
  if (schema.format === "iso-8601") return "TIME|DURATION";
  if (types.includes("array")) return `${placeholderOf((schema.items ?? {}) as FieldSchema)}...`;
  return { string: "TEXT", integer: "N", number: "N", boolean: "", object: "JSON" }[type ?? ""] ?? "VALUE";
}

export function flagTable(fields: Fields, required: readonly string[] = []): string {
  const rows = Object.entries(fields).map(([field, schema]) => {
    const choices = Array.isArray(schema.enum) ? ` (${schema.enum.join(", ")})` : "";
    const about = `${schema.description ?? ""}${choices}${required.includes(field) ? " (required)" : ""}`;
    return [`${flagOf(field)} ${placeholderOf(schema)}`.trimEnd(), about];
  });
  return indent(table(rows));
}

export function commandHelp(name: string, { summary, input, positional = [], examples }: Command, program: string) {
  const words = positional.map((field) => {
    const word =
      field.toUpperCase() + (input.properties[field]?.type === "array" || input.properties[`${field}s`] ? "..." : "");
    return input.required?.includes(field) ? word : `[${word}]`;
  });
  const own = Object.entries(input.properties).filter(([field]) => !isGlobal(field) || field === "agent");
  return [
    `Usage: ${[program, spoken(name), ...words, "[flags]"].join(" ")}`,
    summary,
    ...(own.length > 0 ? [`Flags:\n${flagTable(Object.fromEntries(own), input.required)}`] : []),
    ...(examples ? [`Examples:\n${examples.map((example) => `  ${program} ${example}`).join("\n")}`] : []),
    `Everywhere:\n${flagTable(globalFields)}`,
  ].join("\n\n");
}

/** Every command, or those of one group such as `task`. */
export async function overview(commands: CommandList, program: string, group?: string): Promise<string> {
  const listed = Object.entries(commands).filter(([name]) => group === undefined || name.startsWith(`${group}.`));
  // A group's commands stand together, wherever in the table each was added.
  const firstWords = listed.map(([name]) => name.split(".")[0]);
  const placeOf = (name: string) => firstWords.indexOf(name.split(".")[0]);
  listed.sort(([a], [b]) => placeOf(a) - placeOf(b));
  const rows = await Promise.all(listed.map(async ([name, load]) => [spoken(name), (await load()).command.summary]));
  return [
    `Usage: ${program} ${group ? `${group} ` : ""}COMMAND [flags]`,
    ...(group ? [] : ["Typed shared memory and coordination for fleets of AI agents."]),
    `Commands:\n${indent(table(rows))}`,
    `Everywhere:\n${flagTable(globalFields)}`,
    ...(group ? [] : [`The flags of memory_sync.py, in place of a command:\n${flagTable(originalFields)}`]),
    `${program} ${group ? `${group} ` : ""}COMMAND --help shows a command's own flags.`,
  ].join("\n\n");
}
