import { isDeepStrictEqual } from "node:util";
import { type Issue, invalid, MemorySyncError, messageOf } from "../../errors.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import { explain } from "../explain.js";
import { checkedFormats } from "../formats.js";
import { bounded, clip, issueAt, mismatch, type Path, placeOf, show } from "../issues.js";
import { nearest } from "../nearest.js";
import { toRegExp } from "../pattern-syntax.js";
import type { JsonSchema } from "../record-type.js";
import { besides, link, mapSchemasIn, type Node, reach, referencesIn, schemasIn } from "../schema-graph.js";
import { keywordsByType, otherKeywords, ruleKeywords } from "./keywords.js";

const keywords = { ...ruleKeywords, ...otherKeywords };
const drafts = /^https?:\/\/json-schema\.org\/(draft-0[67]|draft\/(2019-09|2020-12))\/schema#?$/;

/** Formats that generators emit as labels. No standard says how to check them. */
const labelFormats =
  /^(path|(file|directory)-path|password|binary|byte|base64(url)?|jwt|uuid\d|int(32|64)|float|double|color|fraction|zoneinfo|name-email|multi-host-uri|json-string|ipv(any|4|6)(address|interface|network)?)$/;

const needsBeside = [
  ["then", "if"],
  ["else", "if"],
  ["minContains", "contains"],
  ["maxContains", "contains"],
] as const;

/**
 * Throws `invalid` unless every rule in the document will be enforced, since a misspelt keyword is otherwise a
 * rule that lets everything through. Returns warnings.
 */
export function checkSchema(document: JsonSchema): string[] {
  const places = placesIn(document);
  const targetOf = referencesIn(document);
  const issues: Issue[] = [];
  const warnings: string[] = [];
  const ids = new Map<unknown, JsonSchema>();
  for (const [schema, path] of places) {
    for (const [keyword, value] of Object.entries(schema)) {
      if (Object.hasOwn(keywords, keyword))
        issues.push(...explain(keywords[keyword] as JsonSchema, value, [...path, keyword]));
    }
    issues.push(...idleKeywords(schema, path), ...badPatterns(schema, path));
    checkFormat(schema, path, issues, warnings);
    if (typeof schema.$schema === "string" && !drafts.test(schema.$schema)) {
      issues.push(mismatch([...path, "$schema"], "the address of draft-07 or 2020-12", schema.$schema));
    }
    if (typeof schema.$ref === "string" && targetOf(schema) === undefined) {
      const tail = `${show(schema.$ref)} names nothing in this document, and no other is ever fetched. Put the schema under "$defs" and refer to "#/$defs/Name".`;
      issues.push(issueAt([...path, "$ref"], tail));
    }
    if (schema.$id !== undefined && !isDeepStrictEqual(ids.get(schema.$id) ?? schema, schema)) {
      issues.push(issueAt([...path, "$id"], `${show(schema.$id)} names two different schemas. Rename one.`));
    }
    ids.set(schema.$id, schema);
  }
  if (issues.length === 0) issues.push(...faultsOfGraph(link(document)));
  if (issues.length > 0) throw invalid("The schema cannot be registered", bounded(issues));
  return warnings;
}

function placesIn(document: JsonSchema): [JsonSchema, Path][] {
  const places: [JsonSchema, Path][] = [[document, ["schema"]]];
  for (const [schema, path] of places) {
    for (const keyword in schema) {
      mapSchemasIn(
        keyword,
        schema[keyword],
        (each, steps) => isObject(each) && places.push([each, [...path, ...steps]]),
      );
    }
    if (places.length > limits.schemaParts) {
      throw new MemorySyncError(
        "too_large",
        `The schema has more than ${limits.schemaParts} parts. Split the record type.`,
      );
    }
  }
  return places;
}

function* idleKeywords(schema: JsonSchema, path: Path): Generator<Issue> {
  const idle = (keyword: string, why: string, suggestion?: string) =>
    issueAt([...path, keyword], `would be ignored: ${why}`, { suggestion });
  for (const keyword in schema) {
    if (Object.hasOwn(keywords, keyword) || keyword.startsWith("x-")) continue;
    if (keyword === "nullable") yield idle(keyword, 'add "null" to "type" instead.');
    else if (/^\$(dynamic|recursive)/.test(keyword)) yield idle(keyword, 'use "$ref" instead.');
    else {
      const why =
        'it is not a JSON Schema keyword. Fields go under "properties", and notes of your own start with "x-".';
      yield idle(keyword, why, nearest(keyword, Object.keys(keywords)));
    }
  }
  for (const [keyword, partner] of needsBeside) {
    if (keyword in schema && !(partner in schema)) yield idle(keyword, `it needs "${partner}" beside it.`);
  }
  if (Array.isArray(schema.items) ? "prefixItems" in schema : "additionalItems" in schema) {
    const keyword = Array.isArray(schema.items) ? "prefixItems" : "additionalItems";
    yield idle(keyword, 'write a tuple as "prefixItems", with one schema in "items" for the rest.');
  }
  const types = [schema.type].flat().map((type) => (type === "integer" ? "number" : type));
  if (!types.every((type) => typeof type === "string" && /^(object|array|string|number|boolean|null)$/.test(type)))
    return;
  for (const [type, itsKeywords] of Object.entries(keywordsByType)) {
    for (const keyword of types.includes(type) ? [] : Object.keys(itsKeywords)) {
      if (keyword in schema) yield idle(keyword, `it applies only where "type" is "${type}".`);
    }
  }
}

function* badPatterns(schema: JsonSchema, path: Path): Generator<Issue> {
  const patterns = Object.keys(schema.patternProperties ?? {}).map((pattern) => ["patternProperties", pattern]);
  if (typeof schema.pattern === "string") patterns.push(["pattern", schema.pattern]);
  for (const [keyword = "", pattern = ""] of patterns) {
    try {
      if (toRegExp(pattern).flags !== "u" && keyword !== "pattern") throw new Error('Flags work only in "pattern"');
    } catch (error) {
      const reason = clip(messageOf(error).split(": ").at(-1) ?? "");
      yield issueAt(
        [...path, keyword],
        `${show(pattern)} cannot be enforced: ${reason}. Write it as a JavaScript regular expression.`,
      );
    }
  }
}

function checkFormat(schema: JsonSchema, path: Path, issues: Issue[], warnings: string[]): void {
  const { format } = schema;
  if (typeof format !== "string" || checkedFormats.includes(format)) return;
  // Zod names its own formats, and spells each out as a pattern.
  if ([schema, schema.allOf].flat().some((each) => isObject(each) && each.pattern !== undefined)) return;
  const place = [...path, "format"];
  if (labelFormats.test(format)) {
    warnings.push(
      `${placeOf(place)} ${show(format)} is a label, and is not checked. Add a rule such as "pattern" to check it.`,
    );
  } else {
    const tail = `${show(format)} would be ignored: it is not a known format. Use "pattern", or leave it out.`;
    issues.push(issueAt(place, tail, { suggestion: nearest(format, checkedFormats) }));
  }
}

function faultsOfGraph(root: Node): Issue[] {
  const depths = new Map([[root, 0]]);
  for (const [node, depth] of depths) {
    for (const each of schemasIn(node)) if (!depths.has(each)) depths.set(each, depth + 1);
    if (depth > limits.nesting) {
      throw new MemorySyncError("too_large", `The schema nests deeper than ${limits.nesting} levels. Flatten it.`);
    }
  }
  // How many schemas one value meets. A loop of references has no end, and neither would its check.
  const costs = new Map<Node, number>();
  const costOf = (node: Node, depth: number): number => {
    if (depth > 16) return Number.POSITIVE_INFINITY;
    if (!costs.has(node)) {
      costs.set(node, Number.POSITIVE_INFINITY);
      costs.set(
        node,
        besides(node)
          .concat(node.not ?? [])
          .reduce((sum, each) => sum + costOf(each, depth + 1), 1),
      );
    }
    return costs.get(node) as number;
  };
  if ([...depths.keys()].some((node) => costOf(node, 0) > limits.schemaParts)) {
    const tail =
      'has "$ref"s that go round in a loop, or through too many steps, without entering a field or an item. Refer to the schema itself.';
    return [issueAt(["schema"], tail)];
  }
  const isRecord =
    root.type?.includes("object") ??
    reach([root], besides).some((node) => node.properties ?? node.type?.includes("object"));
  return isRecord ? [] : [issueAt(["schema"], 'must describe an object: give it "type": "object" and "properties".')];
}
