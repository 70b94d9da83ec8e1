import { toolName } from "../../briefing/tool-calls.js";
import type { FieldSchema, Operation } from "../../operations/operation.js";
import { operations } from "../../operations/table.js";
import { catalog, fieldWording, manageActions, type ToolEntry } from "./catalog.js";

export type ToolSchema = { type: "object"; properties: Record<string, FieldSchema>; required?: string[] };

export interface ToolDefinition {
  name: string;
  description: string;
  /** Plain JSON Schema, in the few keywords that every model provider takes. */
  inputSchema: ToolSchema;
  readOnly: boolean;
  destructive: boolean;
}

/** Ranges and formats are left to the operation, whose errors state them. */
function trim(field: FieldSchema, name = ""): FieldSchema {
  const { items, properties, required } = field as Partial<ToolSchema> & { items?: FieldSchema };
  const description = fieldWording[name] ?? field.description;
  const type = [field.type].flat()[0];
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

function define({ id, description, fields, paged, destructive }: ToolEntry): ToolDefinition {
  const properties: ToolSchema["properties"] = {};
  const behind = Object.entries(fields).map(([name, shown]) => {
    const operation = (operations as Record<string, Operation>)[name] as Operation;
    for (const field of shown.split(" ")) {
      properties[field] ??= trim(operation.input.properties[field] as FieldSchema, field);
    }
    return operation;
  });
  const required = Object.keys(properties).filter((name) =>
    behind.every(({ input }) => input.required?.includes(name)),
  );
  if (id === "task.manage") {
    properties.action = { type: "string", enum: manageActions };
    required.push("action");
  }
  if (paged) properties.offset = { type: "integer", description: "To go on with a reply that was cut" };
  return {
    name: toolName(id),
    description: description ?? (behind[0] as Operation).summary,
    inputSchema: { type: "object", properties, ...(required.length > 0 && { required }) },
    readOnly: behind.every(({ access }) => access === "read"),
    destructive: destructive ?? false,
  };
}

/** The tools that the MCP server and the OpenClaw plugin offer. A `Conversation` runs them. */
export const toolDefinitions: ToolDefinition[] = catalog.map(define);
