import * as out from "../../schemas/output.js";
import type { JsonSchema, Upgrade } from "../../schemas/record-type.js";

export const TypeSummary = out.object({
  name: out.string,
  version: out.string,
  versions: out.strings,
  built_in: out.boolean,
  description: out.string,
});

export const TypeView = out.extend(TypeSummary, {
  fields: out.array(
    out.object({ field: out.string, required: out.boolean, type: out.string, description: out.string }),
  ),
  example: out.noted(out.nullable(out.record(out.json)), "A valid bare record, if one could be made"),
  schema: out.typed<JsonSchema>({ type: "object" }),
  upgrade: out.optional(out.typed<Upgrade>({ type: "object", description: "From the major before" })),
});
export type TypeView = out.Type<typeof TypeView>;

export const Registration = out.object({
  name: out.string,
  version: out.noted(out.string, 'As in "2.0"'),
  major: out.integer,
  bump: out.noted(out.literal("new", "none", "minor", "major"), '"none" when this schema was registered already'),
  registered: out.noted(out.boolean, "Whether this call changed the store"),
  breaking: out.noted(out.strings, "One sentence for each change that makes it a major"),
  changes: out.noted(out.strings, "One sentence for each other change"),
  records_checked: out.integer,
  problems: out.noted(out.strings, "Why a dry run would be refused"),
  warnings: out.strings,
});
export type Registration = out.Type<typeof Registration>;
