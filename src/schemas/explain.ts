import { setImmediate } from "node:timers/promises";
import type { Issue } from "../errors.js";
import { isObject } from "../json/value.js";
import { limits } from "../limits.js";
import { describe, flatten } from "./describe.js";
import { issueAt, listOf, mismatch, mostIssues, type Path, show } from "./issues.js";
import { nearest, nearestChoice } from "./nearest.js";
import type { JsonSchema } from "./record-type.js";
import { anything, besides, conjuncts, link, type Node, nothing, reach, schemasIn } from "./schema-graph.js";
import { withinTimeLimit } from "./time-limit.js";
import { absentFrom } from "./unknown-fields.js";
import { accepts, asStored, matcherOf } from "./validator.js";

/**
 * Why `schema` refuses `value`; empty when it does not. The validator gives every verdict. Its own list of errors
 * stops at eight and names each failed branch of a union, so this walks down to the fields at fault instead.
 */
export function explain(schema: JsonSchema, value: unknown, path: Path = []): Issue[] {
  const issues: Issue[] = [];
  const stored = asStored(value);
  const size = sizeOf(stored);
  const work = () => blame(link(schema), stored, path, issues);
  if (size <= quickSizeOf(schema)) work();
  else withinTimeLimit("Checking the record", size, work);
  return issues;
}

let busyMs = 0;

/** As `explain`, but gives way now and then, so that thousands of slow records keep no server from its other callers. */
export async function explainInTurn(schema: JsonSchema, value: unknown, path: Path): Promise<Issue[]> {
  while (busyMs > 50) busyMs = await setImmediate(0);
  const started = performance.now();
  try {
    return explain(schema, value, path);
  } finally {
    busyMs += performance.now() - started;
  }
}

/** Roughly the work of reading a value through, in characters. */
function sizeOf(value: unknown, depth = 0): number {
  if (typeof value === "string") return 16 + value.length;
  if (typeof value !== "object" || value === null || depth > limits.nesting + 8) return 16;
  let size = 16;
  if (isObject(value)) for (const name in value) size += name.length + sizeOf(value[name], depth + 1);
  else for (const item of value as unknown[]) size += sizeOf(item, depth + 1);
  return size;
}

const quickSizes = new WeakMap<JsonSchema, number>();

/** The largest value that is sure to be checked quickly. Starting the clock costs more than such a check. */
function quickSizeOf(schema: JsonSchema): number {
  if (!quickSizes.has(schema)) {
    const canBacktrack = reach([link(schema)], schemasIn).some(
      ({ pattern, patternProperties }) => patternProperties ?? (pattern !== undefined && !matcherOf(pattern).isLinear),
    );
    quickSizes.set(schema, canBacktrack ? 0 : Math.min(10_000, 2e7 / sizeOf(schema)));
  }
  return quickSizes.get(schema) as number;
}

function blame(node: Node, value: unknown, path: Path, issues: Issue[]): void {
  if (issues.length > mostIssues || accepts(node, value)) return;
  const before = issues.length;
  if (!accepts(ownRules(node), value)) issues.push(wrongValue(node, value, path));
  if (typeof value === "object" && value !== null && accepts({ type: node.type }, value)) {
    for (const each of conjuncts(node)) blameParts(each, value, path, issues);
  } else if (issues.length === before && !conjuncts(node).some((each) => each.not ?? each.if ?? each.oneOf)) {
    issues.push(wrongValue(node, value, path));
  }
  if (issues.length === before) issues.push(brokenRule(node, value, path));
}

const aboutTheValueItself =
  "type enum format pattern minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems uniqueItems minProperties maxProperties".split(
    " ",
  );

const ownRules = (node: Node): Node => ({
  allOf: conjuncts(node).map((each) =>
    each === nothing ? each : Object.fromEntries(aboutTheValueItself.map((keyword) => [keyword, each[keyword]])),
  ),
});

function wrongValue(node: Node, value: unknown, path: Path): Issue {
  const choices = reach([node], besides).flatMap((each) => each.enum?.filter((one) => typeof one === "string") ?? []);
  const suggestion = typeof value === "string" ? nearestChoice(value, choices) : undefined;
  return mismatch(path, describe(node), value, suggestion === value ? undefined : suggestion);
}

/** For the keywords that have no plain words, such as `not` and `contains`. */
function brokenRule(node: Node, value: unknown, path: Path): Issue {
  for (const each of conjuncts(node)) {
    const fits = each.oneOf?.filter((branch) => accepts(branch, value)).length ?? 0;
    if (fits > 1) return issueAt(path, `fits ${fits} of the schema's "oneOf" choices. It must fit exactly one.`);
    if (each.not && accepts(each.not, value)) {
      return mismatch(path, `something that the schema's "not" allows (it rules out ${describe(each.not)})`, value);
    }
    if (each.contains && !accepts({ ...each, allOf: undefined, items: undefined }, value)) {
      const count = each.maxContains === undefined ? "or more" : `to ${each.maxContains}`;
      const expected = `an array in which ${each.minContains ?? 1} ${count} items are ${describe(each.contains as Node)}`;
      return mismatch(path, expected, value);
    }
    const branch = each.if && (accepts(each.if, value) ? each.then : each.else);
    if (branch && !accepts(branch, value))
      return wrongValue({ type: flatten(node).type, allOf: [branch] }, value, path);
  }
  return wrongValue(node, value, path);
}

function blameParts(node: Node, value: object, path: Path, issues: Issue[]): void {
  if (isObject(value)) blameFields(node, value, path, issues);
  else {
    (value as unknown[]).forEach((item, at) => {
      const rule = node.prefixItems?.[at] ?? node.items;
      if (rule && issues.length <= mostIssues) blame(rule, item, [...path, at], issues);
    });
  }
  for (const branches of [node.anyOf, node.oneOf]) {
    if (branches && !branches.some((branch) => accepts(branch, value))) blameUnion(branches, value, path, issues);
  }
  const branch = node.if && (accepts(node.if, value) ? node.then : node.else);
  if (branch) blame(branch, value, path, issues);
}

function blameFields(node: Node, value: Record<string, unknown>, path: Path, issues: Issue[]): void {
  const declared = node.properties ?? Object.create(null);
  const needed = Object.entries(node.dependentRequired ?? {}).flatMap(([name, needs]) => (name in value ? needs : []));
  for (const name of absentFrom(value, [...(node.required ?? []), ...needed])) {
    issues.push(mismatch([...path, name], describe(declared[name] ?? anything), undefined));
  }
  const patterns = Object.entries(node.patternProperties ?? {});
  const nearby = node.unevaluatedProperties ? reach([node], besides) : [];
  for (const name in value) {
    if (issues.length > mostIssues) return;
    const rules = patterns.filter(([pattern]) => new RegExp(pattern, "u").test(name)).map(([, rule]) => rule);
    if (declared[name]) rules.push(declared[name]);
    const isEvaluated = nearby.some((each) => each.properties?.[name] ?? each.patternProperties);
    const rest = node.additionalProperties ?? (isEvaluated ? undefined : node.unevaluatedProperties);
    if (rules.length === 0 && rest && flatten(rest).not && !accepts(rest, value[name])) {
      issues.push(
        unknownField(
          path,
          name,
          value,
          [node, ...nearby].flatMap((each) => Object.keys(each.properties ?? {})),
        ),
      );
    } else
      for (const rule of rules.length === 0 && rest ? [rest] : rules) blame(rule, value[name], [...path, name], issues);
    if (node.propertyNames && !accepts(node.propertyNames, name)) {
      const expected = describe({ type: ["string"], allOf: [node.propertyNames] });
      issues.push(issueAt([...path, name], `has a name that is not ${expected}.`, { expected, received: show(name) }));
    }
  }
  for (const [name, rule] of Object.entries(node.dependentSchemas ?? {})) {
    if (name in value) blame(rule, value, path, issues);
  }
}

export function unknownField(path: Path, name: string, holder: Record<string, unknown>, declared: string[]): Issue {
  const suggestion = nearest(name, absentFrom(holder, declared));
  const expected = declared.length === 0 ? "no fields" : `only ${listOf([...new Set(declared)], "and")}`;
  const tail =
    suggestion === undefined ? `is not a field here. Leave it out: this takes ${expected}.` : "is not a field here.";
  return issueAt([...path, name], tail, { expected, received: show(name), suggestion });
}

/** In a recursive union, each branch leads to the same inner values. */
const triedBranches = new WeakMap<object, Map<Node, Issue[]>>();

/** Speaks of the branch that the writer most likely meant: the one that a tag field picks, else the closest. */
function blameUnion(branches: Node[], value: object, path: Path, issues: Issue[]): void {
  let likely = branches.filter((branch) => accepts({ type: flatten(branch).type }, value));
  if (likely.length === 0) return void issues.push(wrongValue({ anyOf: branches }, value, path));
  const fields = likely.map((branch) => flatten(branch).properties ?? {});
  const tag = Object.keys(fields[0] ?? {}).find((name) => fields.every((each) => each[name]?.enum));
  if (tag !== undefined && likely.length > 1 && isObject(value)) {
    const tags = fields.map((each) => each[tag] as Node);
    likely = likely.filter((_, at) => accepts(tags[at] as Node, value[tag]));
    if (likely.length === 0) return void issues.push(wrongValue({ anyOf: tags }, value[tag], [...path, tag]));
  }
  const tried = triedBranches.get(value) ?? new Map<Node, Issue[]>();
  triedBranches.set(value, tried);
  const attempts = likely.map((branch) => {
    const found = tried.get(branch) ?? [];
    if (!tried.has(branch)) blame(branch, value, path, found);
    tried.set(branch, found);
    return found;
  });
  issues.push(...attempts.reduce((best, each) => (each.length < best.length ? each : best)));
}
