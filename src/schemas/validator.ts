// TypeBox gives the verdicts. It interprets schemas and generates no code.
import { Check } from "typebox/schema";
import { stringifyJson } from "../json/stringify.js";
import { isObject } from "../json/value.js";
import { limits } from "../limits.js";
import { hasFormat } from "./formats.js";
import { linearTest } from "./linear-pattern.js";
import { toRegExp } from "./pattern-syntax.js";
import { besides, conjuncts, mapSchemasIn, type Node } from "./schema-graph.js";

type Test = (value: unknown) => boolean;

/**
 * A copy as it would read back from the store, which is what `accepts` takes. It has no undefined fields and no
 * prototypes, where TypeBox would find a field named `toString`.
 */
export function asStored(value: unknown, depth = 0): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  // From 1e21 a number is written with an exponent, and so reads back as a number.
  if (typeof value === "number" && Math.abs(value) >= 2 ** 53 && Math.abs(value) < 1e21) return BigInt(`${value}`);
  if (typeof value !== "object" || value === null || depth > limits.nesting + 8) return value;
  if (!isObject(value)) return Array.from(value as unknown[], (item) => asStored(item, depth + 1));
  if (value instanceof Date) return value;
  const copy: Record<string, unknown> = Object.create(null);
  for (const name in value) if (value[name] !== undefined) copy[name] = asStored(value[name], depth + 1);
  return copy;
}

export const accepts = (node: Node, stored: unknown): boolean => Check(prepared(node), stored);

const preparedNodes = new WeakMap<Node, object>();
const inPlace = new Set(["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas"]);

/** The schema that TypeBox is given: tests of ours stand in for the keywords that it checks slowly or wrongly. */
function prepared(node: Node): object {
  const known = preparedNodes.get(node);
  if (known) return known;
  const { pattern, format, uniqueItems, multipleOf, ...rest } = node;
  const schema: Record<string, unknown> = {};
  for (const [keyword, value] of Object.entries(rest)) {
    const prepare = inPlace.has(keyword) ? prepared : preparedPart;
    schema[keyword] = mapSchemasIn(keyword, value, (each) => each && prepare(each as Node));
  }
  if (node.enum) schema.enum = asStored(node.enum);
  const tests: Test[] = [];
  if (format !== undefined) {
    const hasPattern = conjuncts(node).some((each) => each.pattern !== undefined);
    tests.push((value) => typeof value !== "string" || hasFormat(format, value, hasPattern));
  }
  if (pattern !== undefined) tests.push((value) => typeof value !== "string" || matcherOf(pattern).test(value));
  if (uniqueItems) tests.push((value) => !Array.isArray(value) || new Set(value.map(canonical)).size === value.length);
  if (multipleOf !== undefined) tests.push((value) => isMultiple(value, multipleOf));
  if (tests.length > 0) Object.assign(schema, testedBy(...tests));
  preparedNodes.set(node, schema);
  return schema;
}

const testedBy = (...tests: Test[]) => ({ "~refine": tests.map((check) => ({ check, error: () => "" })) });

const verdicts = new WeakMap<Node, WeakMap<object, boolean>>();

/** A field's or an item's. Each branch of a recursive union would check it again, doubling the work at each level. */
function preparedPart(node: Node): object {
  if (!node.not && besides(node).length === 0) return prepared(node);
  const known = verdicts.get(node) ?? new WeakMap<object, boolean>();
  verdicts.set(node, known);
  return testedBy((value) => {
    if (typeof value !== "object" || value === null) return accepts(node, value);
    if (!known.has(value)) known.set(value, accepts(node, value));
    return known.get(value) as boolean;
  });
}

/** Emptied when work is stopped midway, which can leave a matcher's tables half written. */
export const matchers = new Map<string, { test(text: string): boolean; isLinear: boolean }>();

export function matcherOf(pattern: string) {
  let matcher = matchers.get(pattern);
  if (!matcher) {
    const native = toRegExp(pattern);
    const linear = linearTest(native);
    matcher = { test: linear ?? ((text) => native.test(text)), isLinear: linear !== undefined };
    if (matchers.size >= limits.schemaParts) matchers.clear();
    matchers.set(pattern, matcher);
  }
  return matcher;
}

/** The same text for equal values, whatever the order of their fields. */
function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical)}]`;
  if (!isObject(value)) return stringifyJson(value === 0 ? 0 : value);
  return `{${Object.keys(value)
    .sort()
    .map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`)}}`;
}

/** TypeBox throws when a bigint meets a fraction. The nearest floats give the answer. */
function isMultiple(value: unknown, multipleOf: unknown): boolean {
  if (typeof value !== "number" && typeof value !== "bigint") return true;
  const areWhole = Number.isInteger(Number(value)) && Number.isInteger(Number(multipleOf));
  return areWhole ? Check({ multipleOf }, value) : Check({ multipleOf: Number(multipleOf) }, Number(value));
}
