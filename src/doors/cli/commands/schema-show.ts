import { stringifyJson } from "../../../json/stringify.js";
import { flag } from "../../../operations/operation.js";
import { schemaOperations } from "../../../operations/schemas.js";
import type { InputOf } from "../../../operations/table.js";
import type { Command } from "../command.js";
import { commandFor } from "./from-operation.js";

const derived = commandFor("schema.show", schemaOperations["schema.show"]);

export const command: Command<InputOf<"schema.show"> & { json_schema?: boolean }> = {
  ...derived,
  input: {
    ...derived.input,
    properties: { ...derived.input.properties, json_schema: flag("Print only the JSON Schema") },
  },
  async run(invocation, { json_schema, ...input }) {
    if (!json_schema) return invocation.perform("schema.show", input);
    return invocation.print(stringifyJson((await invocation.call("schema.show", input)).schema, 2));
  },
};
