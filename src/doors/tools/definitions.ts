import { toolName } from "../../briefing/tool-calls.js";
import type { FieldSchema, InputSchema, Operation } from "../../operations/operation.js";
import { type OperationName, operations } from "../../operations/table.js";
import { nearest } from "../../schemas/nearest.js";
import { actionOf, catalog, fieldWording, type ToolEntry } from "./catalog.js";
import { fencedOperations, type Pin } from "./pin.js";

export type ToolSchema = { type: "object"; properties: Record<string, FieldSchema>; required?: string[] };

export interface ToolDefinition {
  name: string;
  description: string;
  /** Plain JSON Schema, in the few keywords that every model provider takes. */
  inputSchema: ToolSchema;
  readOnly: boolean;
  destructive: boolean;
  entry: ToolEntry;
  /** The operations that it may run. */
  offers: OperationName[];
  /** Every field that it takes, shown or not, with its full schema. */
  accepts: InputSchema;
}

/** Ranges and formats are left to the operation, whose errors state them. */
function trim(field: FieldSchema, name = ""): FieldSchema {
  const { items, properties, required } = field as Partial<ToolSchema> & { items?: FieldSchema };
  const description = fieldWording[name] ?? field.description;
  const types = [field.type].flat();
  const type = types.includes("array") ? "array" : types[0];
  return {
    ...(type && { type }),
    ...(field.enum !== undefined && { enum: field.enum }),
    ...(description && description !== "The task" && { description }),
    ...(items && { items: trim({ ...items, description: "" }) }),
    ...(properties && {
      properties: Object.fromEntries(Object.entries(properties).map(([name, child]) => [name, trim(child, name)])),
    }),
    ...(required && { required }),
  };
}

function define(entry: ToolEntry, offers: OperationName[], pin?: Pin): ToolDefinition {
  const { id, description, fields, own, paged, destructive = false } = entry;
  const behind = offers.map((name): Operation => operations[name]);
  const added: Record<string, FieldSchema> = {
    ...(entry.byAction && { action: { type: "string", enum: offers.map(actionOf) } }),
    ...(offers.length > 1 && own),
    ...(paged && { offset: { type: "integer" } }),
  };
  const shownBy = (name: OperationName) =>
    (fields[name] ?? []).map((field: string) => [field, (operations[name] as Operation).input.properties[field]]);
  // Where two operations take one field, the one that shows it has the say.
  const all: Record<string, FieldSchema> = Object.assign(
    {},
    ...behind.map(({ input }) => input.properties),
    Object.fromEntries(offers.flatMap(shownBy).reverse()),
  );
  // Each of a graph's tasks has the fields of an assignment.
  const graph = all.tasks && { tasks: { type: "array", items: { type: "object", properties: { ...all } } } };

  const isFilledIn = (name: string) =>
    pin && (name === "attempt" || (name === "task_id" && (id === "brief" || fencedOperations.has(id))));
  const shown = offers.flatMap((name): readonly string[] => fields[name] ?? []).filter((name) => !isFilledIn(name));
  const properties = Object.fromEntries(shown.map((name) => [name, trim(all[name] as FieldSchema, name)]));
  const required = Object.keys(properties).filter(
    (name) => behind.every(({ input }) => input.required?.includes(name)) && !(pin && name === "task_id"),
  );
  if (entry.byAction) required.push("action");
  return {
    name: toolName(id),
    description: (entry.byAction && offers.length === 1 ? undefined : description) ?? (behind[0] as Operation).summary,
    inputSchema: { type: "object", properties: { ...properties, ...added }, ...(required.length > 0 && { required }) },
    readOnly: behind.every(({ access }) => access === "read"),
    destructive,
    entry,
    offers,
    accepts: { type: "object", properties: { ...all, ...graph, ...added }, required },
  };
}

const operationsOf = ({ fields }: ToolEntry) => Object.keys(fields) as OperationName[];

/** The tools that the MCP server and the OpenClaw plugin offer. A `Conversation` runs them. */
export const toolDefinitions: ToolDefinition[] = catalog.map((entry) => define(entry, operationsOf(entry)));

const notForWork = new Set(["task.claim", "task.audit"]);
const forReview = new Set("brief read keys search task.show task.list task.audit task.note mail.send".split(" "));

/** Only the tools that one run needs. */
export function pinnedTools(pin: Pin): ToolDefinition[] {
  return catalog.flatMap((entry) => {
    const offers = operationsOf(entry).filter((name) => (pin.review ? forReview.has(name) : !notForWork.has(name)));
    return offers.length > 0 ? define(entry, offers, pin) : [];
  });
}

export function noSuchTool(tool: string, tools: readonly ToolDefinition[]): string {
  const names = tools.map(({ name }) => name);
  const guess = nearest(tool, names) ?? nearest(toolName(tool), names);
  const hint = guess ? `Did you mean ${guess}?` : `The tools are ${names.join(", ")}.`;
  return `There is no tool ${JSON.stringify(tool.slice(0, 100))}. ${hint}`;
}
