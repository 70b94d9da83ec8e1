import { invalid } from "../errors.js";
import { isObject } from "../json/value.js";
import { bounded, mismatch, mostIssues } from "./issues.js";
import { precompiled } from "./precompiled.js";
import type { JsonSchema } from "./record-type.js";

/** Undefined, at once, for a valid input to an operation. Otherwise a promise that rejects with all its problems. */
export function checkInput(operation: string, schema: JsonSchema, input: unknown): undefined | Promise<never> {
  const check = precompiled[`input:${operation}`];
  const isValid =
    isObject(input) && hasOnlyItsFields(schema, input) && (check?.(input) || check?.(withoutBigints(input)));
  return isValid ? undefined : refuse(operation, schema, input);
}

function hasOnlyItsFields(schema: JsonSchema, input: Record<string, unknown>): boolean {
  for (const name of (schema.required as string[] | undefined) ?? []) if (input[name] === undefined) return false;
  for (const name in input) if (isUnknown(schema, input, name) || hasHoles(name, input[name])) return false;
  return true;
}

/** The precompiled checks step over the holes of a sparse array. A value is checked where it is encoded. */
const hasHoles = (name: string, field: unknown) =>
  name !== "value" && Array.isArray(field) && field.includes(undefined);

const isUnknown = (schema: JsonSchema, input: Record<string, unknown>, name: string) =>
  !Object.hasOwn(schema.properties ?? {}, name) && input[name] !== undefined && schema.additionalProperties !== true;

/** The precompiled checks know no bigint. Only one past 2^53 counts, as handlers do arithmetic on smaller numbers. */
function withoutBigints(value: unknown, depth = 0): unknown {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? value : Number(value);
  // No input's schema looks deeper than this.
  if (typeof value !== "object" || value === null || depth > 3) return value;
  if (Array.isArray(value)) return value.map((item) => withoutBigints(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([name, child]) => [name, withoutBigints(child, depth + 1)]));
}

async function refuse(operation: string, schema: JsonSchema, input: unknown): Promise<never> {
  const { explain, unknownField } = await import("./explain.js");
  const issues = explain(schema, input);
  if (isObject(input)) {
    for (const name in input) {
      if (issues.length > mostIssues || !isUnknown(schema, input, name)) continue;
      issues.push(unknownField([], name, input, Object.keys(schema.properties ?? {})));
    }
  }
  if (issues.length === 0) issues.push(mismatch([], "plain JSON, with a bigint only for an integer past 2^53", input));
  throw invalid(`The input to ${operation} is not valid`, bounded(issues));
}
