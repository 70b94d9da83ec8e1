// Builders for what operations return. Each gives plain JSON Schema that also carries its TypeScript type, so that a
// result is written once, for the compiler, OpenAPI and the tests. TypeBox's own builders take too long to load.
import type { Json } from "../json/value.js";

export interface Schema<Value = unknown> {
  /** Only for the compiler. */
  readonly "~type"?: Value;
  readonly [keyword: string]: unknown;
}

export type Type<Of extends Schema> = Of extends Schema<infer Value> ? Value : never;

class Optional<Value> {
  constructor(readonly schema: Schema<Value>) {}
}

type Fields = Record<string, Schema | Optional<unknown>>;
type Flat<Value> = { [Name in keyof Value]: Value[Name] } & {};
type ValueOf<Field> = Field extends Optional<infer Value> | Schema<infer Value> ? Value : never;
type ObjectOf<Of extends Fields> = Flat<
  { [Name in keyof Of as Of[Name] extends Optional<unknown> ? never : Name]: ValueOf<Of[Name]> } & {
    [Name in keyof Of as Of[Name] extends Optional<unknown> ? Name : never]?: ValueOf<Of[Name]>;
  }
>;

export const string: Schema<string> = { type: "string" };
export const time: Schema<string> = { type: "string", format: "date-time" };
export const integer: Schema<number> = { type: "integer" };
export const number: Schema<number> = { type: "number" };
export const boolean: Schema<boolean> = { type: "boolean" };
export const json: Schema<Json> = {};
export const strings: Schema<string[]> = { type: "array", items: string };

/** Gives a type to a schema that was written by hand, such as a record's. */
export const typed = <Value>(schema: object) => schema as Schema<Value>;

export const literal = <const Value extends string | boolean>(...values: readonly Value[]): Schema<Value> => ({
  type: typeof values[0],
  enum: values,
});

export const array = <Value>(items: Schema<Value>): Schema<Value[]> => ({ type: "array", items });

export const record = <Value>(values: Schema<Value>): Schema<Record<string, Value>> => ({
  type: "object",
  additionalProperties: values,
});

export const union = <Of extends Schema[]>(...anyOf: Of): Schema<Type<Of[number]>> => ({ anyOf });

export const nullable = <Value>(schema: Schema<Value>): Schema<Value | null> => ({ anyOf: [schema, { type: "null" }] });

/** A field of an object that may be absent. */
export const optional = <Value>(schema: Schema<Value>) => new Optional(schema);

/** Fields that have one schema. */
export const each = <const Name extends string, Field>(names: readonly Name[], field: Field) =>
  Object.fromEntries(names.map((name) => [name, field])) as Record<Name, Field>;

/** Adds the sentence that OpenAPI shows. */
export const noted = <Value>(schema: Schema<Value>, description: string): Schema<Value> => ({ ...schema, description });

/** The `title` of an object that several operations return names its class in generated clients. */
export function object<Of extends Fields>(fields: Of, title?: string): Schema<ObjectOf<Of>> {
  const properties: Record<string, Schema> = {};
  const required: string[] = [];
  for (const [name, field] of Object.entries(fields)) {
    properties[name] = field instanceof Optional ? field.schema : field;
    if (!(field instanceof Optional)) required.push(name);
  }
  return { ...(title && { title }), type: "object", required, properties };
}

export function extend<Base, Of extends Fields>(
  { title: _, ...base }: Schema<Base>,
  fields: Of,
  title?: string,
): Schema<Flat<Base & ObjectOf<Of>>> {
  const more = object(fields, title);
  const required = [base.required, more.required].flat();
  const properties = Object.assign({}, base.properties, more.properties);
  return typed({ ...base, ...more, required, properties });
}

/** An object that also holds whatever fields its author added. */
export const open = <Value>(schema: Schema<Value>): Schema<Value & { [extra: string]: unknown }> =>
  typed({ ...schema, additionalProperties: true });

/** Rows, with the cursor of the next page if there is one. */
export const page = <Of extends Fields>(rows: Of) => extend(object(rows), { cursor: nullable(string) });
