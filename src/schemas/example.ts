import RandExp from "randexp";
import { flatten } from "./describe.js";
import { toRegExp, withAsciiClasses } from "./pattern-syntax.js";
import type { JsonSchema } from "./record-type.js";
import { anything, conjuncts, link, type Node } from "./schema-graph.js";
import { accepts, asStored } from "./validator.js";

const formatted = [
  "2026-03-01T09:30:00Z",
  "2026-03-01",
  "09:30:00Z",
  "PT30M",
  "agent@example.com",
  "https://example.com/page",
  "example.com",
  "192.0.2.1",
  "2001:db8::1",
  "3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59",
  "/items/0",
  "#/items/0",
  "0",
];

/**
 * A record that the schema takes, or undefined if none was found. Each part is guessed and put to the validator.
 * The schema's own `examples` and defaults come first.
 */
export function exampleOf(schema: JsonSchema, fields: "all" | "required" = "all"): Record<string, unknown> | undefined {
  const attempt = (optionalDepth: number) => new Guesser(optionalDepth).find(link(schema), "text", 0);
  return ((fields === "all" ? attempt(3) : undefined) ?? attempt(0)) as Record<string, unknown> | undefined;
}

class Guesser {
  /** Bounds the work on a schema that branches or recurses without end. */
  #guessesLeft = 20_000;

  /** Optional fields and items are filled in above `optionalDepth`. */
  constructor(readonly optionalDepth: number) {}

  /** `taken` are values to pass over, for arrays with no repeats. */
  find(node: Node, name: string, depth: number, taken: unknown[] = []): unknown {
    if (depth > 16 || this.#guessesLeft-- <= 0) return undefined;
    for (const guess of this.#guesses(node, name, depth, taken.length)) {
      if (guess !== undefined && !taken.includes(guess) && accepts(node, asStored(guess))) return guess;
    }
    return undefined;
  }

  *#guesses(node: Node, name: string, depth: number, nth: number): Generator<unknown> {
    const flat = flatten(node);
    yield* [...((flat.examples as unknown[]) ?? []), flat.default ?? undefined, ...(flat.enum ?? [])];
    const union = conjuncts(node).find((each) => each.anyOf ?? each.oneOf);
    if (union) {
      const rest = conjuncts(node).map((each) => ({
        ...each,
        allOf: undefined,
        ...(each === union && { anyOf: undefined, oneOf: undefined }),
      }));
      const branches = union.anyOf ?? union.oneOf ?? [];
      const last =
        depth > this.optionalDepth ? branches.filter((branch) => flatten(branch).type?.includes("null")) : [];
      for (const branch of [...last, ...branches]) yield this.find({ allOf: [...rest, branch] }, name, depth);
      return;
    }
    for (const type of flat.type ?? (flat.properties ? ["object"] : ["string", "number", "object"])) {
      if (type === "string") yield* texts(flat, nth === 0 ? name : `${name} ${nth + 1}`, nth);
      else if (type === "number" || type === "integer") yield* numbers(flat, nth);
      else if (type === "boolean") yield* [true, false];
      else if (type === "null") yield null;
      else if (type === "array")
        yield* [this.#array(flat, name, depth, depth <= this.optionalDepth ? 1 : 0), this.#array(flat, name, depth, 0)];
      else if (type === "object") {
        if (depth < this.optionalDepth) yield this.#object(node, depth, true);
        yield this.#object(node, depth, false);
      }
    }
  }

  #array(node: Node, name: string, depth: number, wanted: number): unknown[] | undefined {
    const length = Math.max(Number(node.minItems ?? 0), node.prefixItems?.length ?? 0, node.contains ? 1 : wanted);
    const items: unknown[] = [];
    while (items.length < length) {
      const rule = {
        allOf: [node.prefixItems?.[items.length] ?? node.items ?? anything, (node.contains as Node) ?? anything],
      };
      const item = this.find(rule, name, depth + 1, node.uniqueItems ? items : []);
      if (item === undefined) return undefined;
      items.push(item);
    }
    return items;
  }

  #object(node: Node, depth: number, withOptional: boolean): Record<string, unknown> | undefined {
    const parts = conjuncts(node);
    const required = parts.flatMap((part) => part.required ?? []);
    const declared = parts.flatMap((part) => Object.keys(part.properties ?? {}));
    const names = new Set([...declared.filter((name) => withOptional || required.includes(name)), ...required]);
    for (let spare = 1; names.size < Math.min(Number(flatten(node).minProperties ?? 0), 100); spare++) {
      names.add(declared.find((name) => !names.has(name)) ?? `name${spare}`);
    }
    const fields: [string, unknown][] = [];
    for (const name of names) {
      const rules = parts.flatMap<Node>((part) => part.properties?.[name] ?? part.additionalProperties ?? []);
      const value = this.find({ allOf: rules }, name, depth + 1);
      if (value !== undefined) fields.push([name, value]);
      else if (required.includes(name)) return undefined;
    }
    return Object.fromEntries(fields);
  }
}

function* texts(node: Node, name: string, nth: number): Generator<string> {
  if (node.format === undefined || /^(path|password)$/.test(node.format)) yield name;
  yield* node.format === undefined ? [] : formatted;
  yield name.padEnd(Math.min(Number(node.minLength ?? 0), 10_000), "x").slice(0, Number(node.maxLength ?? 10_000));
  if (node.pattern === undefined) return;
  let seed = 1 + nth;
  for (const longest of [3, 3, 3, 3, 8, 8, 8, 8, 20, 20, 20, 20]) {
    try {
      const generator = Object.assign(new RandExp(toRegExp(withAsciiClasses(node.pattern))), { max: longest });
      let room = 100_000;
      // Seeded, so that a schema always shows the same example.
      generator.randInt = (low, high) => {
        room -= low + 1;
        if (room < 0) throw new RangeError("The pattern asks for too much text.");
        seed = (seed * 48_271) % 2_147_483_647;
        return low + (seed % (high - low + 1));
      };
      yield generator.gen();
    } catch {
      return;
    }
  }
}

function* numbers(node: Node, nth: number): Generator<number> {
  const low = Number(node.minimum ?? node.exclusiveMinimum ?? Number.NaN);
  const high = Number(node.maximum ?? node.exclusiveMaximum ?? Number.NaN);
  const step = Number(node.multipleOf ?? 1);
  const [above, below] = [Math.ceil(low / step) + nth, Math.floor(high / step) - nth];
  yield* [1 + nth, above, above + 1, below, below - 1].map((steps) => steps * step).filter(Number.isFinite);
  yield* [(low + high) / 2, 0].filter(Number.isFinite);
}
