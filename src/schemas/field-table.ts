import { describe, flatten } from "./describe.js";
import { EACH, type FieldPath, formatFieldPath } from "./evolution/field-path.js";
import type { JsonSchema } from "./record-type.js";
import { besides, conjuncts, link, type Node, reach } from "./schema-graph.js";

/** `required` holds whenever the object around the field is there. `type` is in words. */
type FieldRow = { field: string; required: boolean; type: string; description: string };

// Shared definitions can unfold into far more rows than the schema has parts.
const mostRows = 1000;

const tables = new WeakMap<JsonSchema, FieldRow[]>();

/** One row for each field of a schema, nested ones after their parent. A recursive part is listed once. */
export function fieldTable(schema: JsonSchema): FieldRow[] {
  const known = tables.get(schema);
  if (known) return known;
  const rows: FieldRow[] = [];
  const visit = (node: Node, path: FieldPath, above: Node[]) => {
    const nodes = reach([node], besides).filter((each) => !above.includes(each));
    const inside = [...above, ...nodes];
    for (const name of namesIn(nodes)) {
      if (rows.length >= mostRows) return;
      const rules = nodes.flatMap<Node>((each) => each.properties?.[name] ?? []);
      const field = rules.length > 1 ? { anyOf: rules } : (rules[0] ?? ruleOfUndeclared(node));
      const description = rules.map((rule) => flatten(rule).description).find(Boolean) ?? "";
      rows.push({
        field: formatFieldPath([...path, name]),
        required: requires(node, name),
        type: describe(field),
        description,
      });
      visit(field, [...path, name], inside);
    }
    for (const { items, additionalProperties } of nodes) {
      if (items) visit(items, [...path, EACH], inside);
      if (additionalProperties) visit(additionalProperties, [...path, "*"], inside);
    }
  };
  visit(link(schema), [], []);
  tables.set(schema, rows);
  return rows;
}

/** A field may be named only where it is required. */
function namesIn(nodes: Node[]): Set<string> {
  const declared = nodes.flatMap((each) => Object.keys(each.properties ?? {}));
  const required = nodes.flatMap((each) => [each.required ?? [], Object.entries(each.dependentRequired ?? {})].flat(3));
  return new Set([...declared, ...required]);
}

const ruleOfUndeclared = (holder: Node): Node => ({
  allOf: conjuncts(holder).flatMap<Node>((each) => each.additionalProperties ?? []),
});

function requires(node: Node, name: string): boolean {
  return conjuncts(node).some((each) => {
    const objects = (each.anyOf ?? each.oneOf)?.filter((branch) => flatten(branch).type?.includes("object") ?? true);
    return each.required?.includes(name) || (objects?.length && objects.every((branch) => requires(branch, name)));
  });
}
