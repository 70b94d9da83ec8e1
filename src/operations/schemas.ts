import { invalid, MemorySyncError } from "../errors.js";
import { checkValue } from "../json/stringify.js";
import { Registration, TypeSummary, TypeView } from "../memory/record-types/results.js";
import { checkTyped, unknownSchema } from "../memory/record-types/typed-value.js";
import { envelopeTypeOf } from "../schemas/check-record.js";
import * as out from "../schemas/output.js";
import { labelOf, newestOf } from "../schemas/record-type.js";
import { isRecordName } from "../schemas/records.js";
import { flag, integer, name, noInput, operation } from "./operation.js";

const typeName = name("The record type");

export const schemaOperations = {
  "schema.list": operation({
    summary: "List the record types and their versions.",
    access: "read",
    input: noInput,
    output: out.object({ schemas: out.array(TypeSummary) }),
    async run(call) {
      const schemas = (await call.engine.registry.all()).map((type) => ({
        name: type.name,
        version: labelOf(newestOf(type)),
        versions: type.versions.map(labelOf),
        built_in: isRecordName(type.name),
        description: String(newestOf(type).schema.description ?? ""),
      }));
      return { schemas };
    },
  }),

  "schema.show": operation({
    summary: "Show a record type's fields, a valid example and its JSON Schema.",
    access: "read",
    positional: ["name"],
    input: {
      type: "object",
      required: ["name"],
      properties: {
        name: typeName,
        version: { type: ["string", "number"], description: "A major, or major.minor (default: the newest)" },
      },
    },
    output: TypeView,
    async run(call, { name, version }) {
      const { type } = await call.engine.registry.load(name);
      if (!type) throw await unknownSchema(call, name);
      const agents = isRecordName(name) ? [...(await call.engine.roster.agents()).keys()] : [];
      return (await import("../memory/record-types/type-view.js")).viewOf(type, version, agents);
    },
  }),

  "schema.register": operation({
    summary: "Register a record type, or a new version of one, for every agent.",
    access: "admin",
    positional: ["name", "schema"],
    input: {
      type: "object",
      required: ["name", "schema"],
      properties: {
        name: typeName,
        schema: { type: "object", description: "Its JSON Schema (draft-07 or 2020-12)" },
        upgrade: { type: "object", description: "For a major: drop, rename, map and default, for older records" },
        dry_run: flag("Only report what would happen"),
      },
    },
    output: Registration,
    run: async (call, input) => (await import("../memory/record-types/register-type.js")).registerType(call, input),
  }),

  validate: operation({
    summary: "Check a record as write would, without storing it.",
    access: "read",
    positional: ["value"],
    input: {
      type: "object",
      required: ["value"],
      properties: {
        value: { description: "The record, enveloped or bare" },
        schema: name("The record type (default: the envelope's)"),
        name: name("The same as schema"),
        version: integer("The major that a bare record follows", 1),
      },
    },
    output: out.object({ valid: out.boolean, schema: out.string, version: out.integer, warnings: out.strings }),
    async run(call, { value, name, schema = name, version }) {
      if (name !== undefined && name !== schema) throw new MemorySyncError("usage", "Give name or schema, not both.");
      checkValue(value);
      const named = schema ?? envelopeTypeOf(value);
      const record =
        named === undefined ? undefined : await checkTyped(call, undefined, value, { schema: named, version });
      if (record) return { valid: true, schema: record.name, version: record.major, warnings: record.warnings };
      const message = 'The value has no "type" and "data", so name its record type in schema.';
      throw invalid("There is nothing to check it against", [{ path: "schema", message }]);
    },
  }),
};
