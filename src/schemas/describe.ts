import { stringifyJson } from "../json/stringify.js";
import { checkedFormats } from "./formats.js";
import { clip, counted, listOf } from "./issues.js";
import { conjuncts, type Node, nothing } from "./schema-graph.js";

const formats: Record<string, string> = {
  "iso-8601": 'an ISO 8601 date or time that exists (as in "2026-03-01T09:30:00Z")',
  "date-time": 'a date and time (as in "2026-03-01T09:30:00Z")',
  date: 'a date (as in "2026-03-01")',
};

export const literal = (value: unknown) => clip(stringifyJson(value));

/** The keywords of `node` and of all that always applies with it, in one object. The outermost wins. */
export function flatten(node: Node): Node {
  const { allOf: _, ...merged }: Node = Object.assign({}, ...conjuncts(node).reverse());
  return merged;
}

/** What a schema takes, in words that can follow "must be". */
export function describe(node: Node, depth = 0): string {
  if (conjuncts(node).includes(nothing)) return "absent";
  const { anyOf, oneOf, ...own } = flatten(node);
  if (own.enum) return listOf(own.enum.map(literal));
  const branches = anyOf ?? oneOf;
  if (branches && depth < 4) {
    return eitherOf(branches.map((branch) => describe({ ...own, ...flatten(branch) }, depth + 1)));
  }
  const types = own.type?.filter((type) => type !== "bigint") ?? impliedTypes(own);
  return types.length === 0 ? "any value" : eitherOf(types.map((type) => describeType(type, own, depth)));
}

/** Objects come last, where "or null" cannot be read as one of their fields. */
function eitherOf(choices: string[]): string {
  const rank = (choice: string) => Number(choice.startsWith("an object with"));
  return listOf([...new Set(choices)].sort((a, b) => rank(a) - rank(b)));
}

/** For a schema that states rules but no type. */
function impliedTypes(node: Node): string[] {
  const has = (keywords: RegExp) => Object.keys(node).some((keyword) => keywords.test(keyword));
  const signs = {
    string: /Length$|^pattern$/,
    number: /imum$|^multipleOf$/,
    array: /items$/i,
    object: /properties$|^required$/i,
  };
  const types = Object.entries(signs).flatMap(([type, keywords]) => (has(keywords) ? [type] : []));
  return checkedFormats.includes(node.format ?? "") ? ["string", ...types] : types;
}

function describeType(type: string, node: Node, depth: number): string {
  switch (type) {
    case "string":
      return describeText(node);
    case "number":
    case "integer":
      return describeNumber(type, node);
    case "boolean":
      return "true or false";
    case "array": {
      const size = describeSize(node.minItems, node.maxItems, "item");
      const items = node.items && !node.prefixItems && depth < 2 ? ` (each ${describe(node.items, depth + 1)})` : "";
      return `an array${size}${node.uniqueItems ? " with no repeats" : ""}${items}`;
    }
    case "object": {
      const fields = node.required?.length
        ? ` with ${listOf(
            node.required.map((name) => clip(name)),
            "and",
          )}`
        : "";
      return `an object${describeSize(node.minProperties, node.maxProperties, "field")}${fields}`;
    }
    default:
      return type;
  }
}

function describeText({ format, pattern, minLength, maxLength }: Node): string {
  const size = describeSize(minLength, maxLength, "character");
  const matching = pattern === undefined || (format && pattern.length > 60) ? "" : ` matching /${clip(pattern, 100)}/`;
  if (format !== undefined) return `${formats[format] ?? `text in ${format} format`}${size}${matching}`;
  return minLength === 1 && maxLength === undefined ? `non-empty text${matching}` : `text${size}${matching}`;
}

function describeNumber(type: string, node: Node): string {
  // Zod states the safe range on every integer, which tells a reader nothing.
  const bound = (value: unknown) => (Math.abs(Number(value)) === Number.MAX_SAFE_INTEGER ? undefined : value);
  const [minimum, maximum] = [bound(node.minimum), bound(node.maximum)];
  const isRange = minimum !== undefined && maximum !== undefined;
  const rules = Object.entries({
    from: isRange ? `${minimum} to ${maximum}` : undefined,
    "of at least": isRange ? undefined : minimum,
    above: node.exclusiveMinimum,
    "of at most": isRange ? undefined : maximum,
    below: node.exclusiveMaximum,
    "in steps of": node.multipleOf,
  }).flatMap(([words, value]) => (value === undefined ? [] : [` ${words} ${value}`]));
  return `${type === "integer" ? "an integer" : "a number"}${rules.join(" and").replace("and of ", "and ")}`;
}

function describeSize(least: unknown, most: unknown, noun: string): string {
  if (most === undefined) return least ? ` of at least ${counted(Number(least), noun)}` : "";
  const upTo = counted(Number(most), noun);
  if (least === most) return ` of ${upTo}`;
  return least ? ` of ${least} to ${upTo}` : ` of at most ${upTo}`;
}
