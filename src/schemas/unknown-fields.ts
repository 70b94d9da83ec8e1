import { isObject } from "../json/value.js";
import type { Path } from "./issues.js";
import type { JsonSchema } from "./record-type.js";
import { besides, link, type Node, reach } from "./schema-graph.js";

/** The field names that any of some schemas declare at one place. Children are made on demand: schemas can recurse. */
class Shape {
  readonly fields = new Set<string>();
  /** Other names are expected here, as in a dictionary, or are for the validator to judge. */
  readonly isOpen: boolean;
  readonly #nodes: Node[];
  readonly #inner = new Map<string | number, Shape>();

  /** `known` holds one shape for each set of schemas, so that recursive ones do not grow with the values that come. */
  constructor(
    nodes: Node[],
    private readonly known = { numbers: new Map<Node, number>(), shapes: new Map<string, Shape>() },
  ) {
    this.#nodes = reach(nodes, besides);
    for (const node of this.#nodes) for (const name in node.properties) this.fields.add(name);
    this.isOpen =
      this.fields.size === 0 ||
      this.#nodes.some((node) => node.additionalProperties ?? node.patternProperties ?? node.unevaluatedProperties);
  }

  field(name: string): Shape {
    if (!this.fields.has(name)) return this.#child(-1, (node) => node.additionalProperties);
    return this.#child(name, (node) => node.properties?.[name]);
  }

  item(): Shape {
    return this.#child(0, (node) => (node.prefixItems ?? []).concat(node.items ?? []));
  }

  get isBlank(): boolean {
    return this.#nodes.length === 0;
  }

  #child(step: string | number, pick: (node: Node) => Node | Node[] | undefined): Shape {
    let shape = this.#inner.get(step);
    if (!shape) {
      const { numbers, shapes } = this.known;
      const nodes = this.#nodes.flatMap<Node>((node) => pick(node) ?? []);
      for (const node of nodes) if (!numbers.has(node)) numbers.set(node, numbers.size);
      const id = nodes
        .map((node) => numbers.get(node))
        .sort()
        .join();
      shape = shapes.get(id) ?? new Shape(nodes, this.known);
      shapes.set(id, shape);
      this.#inner.set(step, shape);
    }
    return shape;
  }
}

export interface UnknownField {
  /** Of the object that holds it. The walk goes on to change this array. */
  within: Path;
  name: string;
  /** The declared fields that this object lacks, one of which it may be a slip for. */
  absent(): string[];
}

const shapes = new WeakMap<JsonSchema, Shape>();

function shapeOf(schema: JsonSchema): Shape {
  let shape = shapes.get(schema);
  if (!shape) {
    shape = new Shape([link(schema)]);
    shapes.set(schema, shape);
  }
  return shape;
}

/** The fields that the schema names in the object at `within`, and whether it expects others. */
export function fieldsAt(schema: JsonSchema, within: Path): { fields: ReadonlySet<string>; isOpen: boolean } {
  const step = (shape: Shape, at: string | number) => (typeof at === "number" ? shape.item() : shape.field(at));
  return within.reduce(step, shapeOf(schema));
}

export const declares = (schema: JsonSchema, within: Path, name: string) => fieldsAt(schema, within).fields.has(name);

/** Calls `found` for each field of `value`, at any depth, that the schema does not speak of. */
export function findUnknownFields(schema: JsonSchema, value: object, found: (field: UnknownField) => void): void {
  visit(shapeOf(schema), value, [], found);
}

function visit(shape: Shape, value: object, path: (string | number)[], found: (field: UnknownField) => void): void {
  if (shape.isBlank) return;
  if (!isObject(value)) {
    const items = value as unknown[];
    for (let at = 0; at < items.length; at++) {
      const item = items[at];
      if (typeof item !== "object" || item === null) continue;
      path.push(at);
      visit(shape.item(), item, path, found);
      path.pop();
    }
    return;
  }
  let absent: string[] | undefined;
  for (const name in value) {
    const child = value[name];
    if (child === undefined) continue;
    if (!shape.isOpen && !shape.fields.has(name)) {
      found({ within: path, name, absent: () => (absent ??= absentFrom(value, shape.fields)) });
    } else if (typeof child === "object" && child !== null) {
      path.push(name);
      visit(shape.field(name), child, path, found);
      path.pop();
    }
  }
}

export const absentFrom = (value: Record<string, unknown>, names: Iterable<string>) =>
  [...names].filter((name) => !Object.hasOwn(value, name) || value[name] === undefined);
