import { isObject } from "../json/value.js";
import { toRegExp, withUnicodeClasses } from "./pattern-syntax.js";
import type { JsonSchema } from "./record-type.js";

/** A schema as `link` leaves it: no references, no booleans below it, and 2020-12's names for draft-07's keywords. */
export interface Node {
  type?: string[];
  enum?: unknown[];
  format?: string;
  pattern?: string;
  description?: string;
  required?: string[];
  properties?: Record<string, Node>;
  patternProperties?: Record<string, Node>;
  dependentSchemas?: Record<string, Node>;
  dependentRequired?: Record<string, string[]>;
  additionalProperties?: Node;
  unevaluatedProperties?: Node;
  propertyNames?: Node;
  items?: Node;
  prefixItems?: Node[];
  allOf?: Node[];
  anyOf?: Node[];
  oneOf?: Node[];
  not?: Node;
  if?: Node;
  then?: Node;
  else?: Node;
  [keyword: string]: unknown;
}

/** What `true` and `false` link to. */
export const anything: Node = {};
export const nothing: Node = { not: anything };

const holdsOne = new Set(
  "additionalProperties unevaluatedProperties propertyNames items additionalItems unevaluatedItems contains not if then else".split(
    " ",
  ),
);
const holdsList = new Set(["allOf", "anyOf", "oneOf", "prefixItems", "items"]);
const holdsMap = new Set([
  "properties",
  "patternProperties",
  "dependentSchemas",
  "dependencies",
  "$defs",
  "definitions",
]);

export const holdsSchemas = (keyword: string) =>
  holdsOne.has(keyword) || holdsList.has(keyword) || holdsMap.has(keyword);

/** A keyword's value with `change` applied to each schema in it. */
export function mapSchemasIn(
  keyword: string,
  value: unknown,
  change: (schema: unknown, steps: (string | number)[]) => unknown,
): unknown {
  if (holdsList.has(keyword) && Array.isArray(value)) return value.map((each, at) => change(each, [keyword, at]));
  if (holdsOne.has(keyword)) return change(value, [keyword]);
  if (!holdsMap.has(keyword) || !isObject(value)) return value;
  const changed: Record<string, unknown> = Object.create(null);
  for (const [name, each] of Object.entries(value)) {
    changed[name] = Array.isArray(each) && keyword === "dependencies" ? each : change(each, [keyword, name]);
  }
  return changed;
}

/** The schemas directly inside a linked one. */
export function schemasIn(node: Node): Node[] {
  const found: Node[] = [];
  for (const keyword in node) mapSchemasIn(keyword, node[keyword], (each) => found.push(each as Node));
  return found;
}

/** Finds what a `$ref` names within one document. Nothing is ever fetched. */
export function referencesIn(document: JsonSchema): (holder: JsonSchema) => unknown {
  const named = new Map<string, unknown>();
  const bases = new Map<unknown, string>();
  const absolute = (reference: string, base: string) =>
    URL.canParse(reference, base) ? new URL(reference, base).href.replace(/#$/, "") : reference;
  const visit = (schema: unknown, outerBase: string) => {
    if (!isObject(schema)) return;
    const id = typeof schema.$id === "string" ? absolute(schema.$id, outerBase) : undefined;
    const base = id?.split("#")[0] ?? outerBase;
    bases.set(schema, base);
    if (id !== undefined && !named.has(id)) named.set(id, schema);
    if (typeof schema.$anchor === "string") named.set(`${base}#${schema.$anchor}`, schema);
    for (const keyword in schema) mapSchemasIn(keyword, schema[keyword], (each) => visit(each, base));
  };
  named.set("schema:/document", document);
  visit(document, "schema:/document");
  return (holder) => {
    const address = absolute(String(holder.$ref), bases.get(holder) ?? "schema:/document");
    const [resource = "", pointer] = address.split("#/");
    if (pointer === undefined) return named.get(address);
    let target = named.get(resource);
    for (const step of pointer.split("/")) {
      const name = process
        .getBuiltinModule("node:querystring")
        .unescape(step)
        .replaceAll("~1", "/")
        .replaceAll("~0", "~");
      target =
        typeof target === "object" && target && Object.hasOwn(target, name) ? Reflect.get(target, name) : undefined;
    }
    return typeof target === "boolean" || bases.has(target) ? target : undefined;
  };
}

const namingKeywords = new Set(["$ref", "$id", "$anchor", "$schema", "$defs", "definitions"]);
const linked = new WeakMap<JsonSchema, Node>();

/** The document as a graph, which has cycles where the schema is recursive. A `$ref` becomes one of `allOf`. */
export function link(document: JsonSchema): Node {
  const known = linked.get(document);
  if (known) return known;
  let targetOf: ReturnType<typeof referencesIn> | undefined;
  const nodes = new Map<JsonSchema, Node>();
  const nodeOf = (schema: unknown): Node => {
    if (!isObject(schema)) return schema === true ? anything : nothing;
    if (!nodes.has(schema)) nodes.set(schema, {});
    return nodes.get(schema) as Node;
  };
  const root = nodeOf(document);
  // The loop reaches the nodes that it adds, so a long chain of references needs no deep stack.
  for (const [schema, node] of nodes) {
    for (const [keyword, value] of Object.entries(schema)) {
      if (namingKeywords.has(keyword) || keyword === "__proto__" || value === undefined) continue;
      node[keyword] = mapSchemasIn(keyword, value, nodeOf);
    }
    if (schema.$ref !== undefined) {
      targetOf ??= referencesIn(document);
      node.allOf = [nodeOf(targetOf(schema)), ...(node.allOf ?? [])];
    }
  }
  const isPydantic = document.$schema === undefined && [...nodes.keys()].some(isPydanticModel);
  for (const node of nodes.values()) normalize(node, isPydantic ? withUnicodeClasses : (pattern) => pattern);
  linked.set(document, root);
  return root;
}

/** Pydantic names no dialect, but it titles each model, and gives a field such as `home_town` the title "Home Town". */
function isPydanticModel({ title, properties }: JsonSchema): boolean {
  const titleOf = (name: string) =>
    name
      .replace(/(\p{L})(\p{L}*)/gu, (_, first, rest) => first.toUpperCase() + rest.toLowerCase())
      .replaceAll("_", " ")
      .trim();
  const isTitled = ([name, field]: [string, unknown]) => isObject(field) && field.title === titleOf(name);
  return title !== undefined && isObject(properties) && Object.entries(properties).some(isTitled);
}

function normalize(node: Node, asMeant: (pattern: string) => string): void {
  if (node.pattern !== undefined) node.pattern = asMeant(node.pattern);
  if (node.type) node.type = [node.type].flat();
  // A bigint is an integer, which TypeBox keeps as a type of its own.
  if (node.type?.some((name) => name === "integer" || name === "number")) node.type.push("bigint");
  if (node.patternProperties) {
    const entries = Object.entries(node.patternProperties);
    node.patternProperties = Object.fromEntries(
      entries.map(([pattern, rule]) => [toRegExp(asMeant(pattern)).source, rule]),
    );
  }
  if ("const" in node && !node.enum) {
    node.enum = [node.const];
    delete node.const;
  }
  if (Array.isArray(node.items)) {
    node.prefixItems = node.items;
    if (node.additionalItems) node.items = node.additionalItems as Node;
    else delete node.items;
  }
  for (const [name, needs] of Object.entries(node.dependencies ?? {})) {
    const keyword = Array.isArray(needs) ? "dependentRequired" : "dependentSchemas";
    Object.assign(node, { [keyword]: { ...node[keyword], [name]: needs } });
  }
  delete node.additionalItems;
  delete node.dependencies;
}

/** The schemas that apply to the very value that `node` applies to, always or in some case. */
export const besides = (node: Node): Node[] =>
  [node.allOf, node.anyOf, node.oneOf, node.if, node.then, node.else, Object.values(node.dependentSchemas ?? {})]
    .flat()
    .filter((each) => each !== undefined);

/** `nodes` and all that `next` leads to from them, each once. */
export function reach(nodes: Node[], next: (node: Node) => Node[] | undefined): Node[] {
  const found = new Set(nodes);
  for (const node of found) for (const each of next(node) ?? []) found.add(each);
  return [...found];
}

/** `node` and the schemas that always apply with it. */
export const conjuncts = (node: Node) => reach([node], (each) => each.allOf);
