import type { Static } from "typebox";
import { invalid, MemorySyncError } from "../../errors.js";
import { isObject } from "../../json/value.js";
import type { CallOptions } from "../../memory/calls/call.js";
import type { ReadValue } from "../../memory/keys/read-keys.js";
import type { Registration } from "../../memory/record-types/results.js";
import type { InputOf, OutputOf } from "../../operations/table.js";
import { envelopeTypeOf } from "../../schemas/check-record.js";
import { bounded, issueAt, show } from "../../schemas/issues.js";

type Verdict = { readonly issues?: readonly { message: string; path?: readonly unknown[] | undefined }[] | undefined };

/** The part of Standard Schema and Standard JSON Schema (standardschema.dev) that is used here. */
interface Standard<Data = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly input: Data } | undefined;
    readonly validate?: (value: unknown) => Verdict | Promise<Verdict>;
    readonly jsonSchema?: {
      readonly input: (options: {
        target: "draft-2020-12";
        libraryOptions?: Record<string, unknown>;
      }) => Record<string, unknown>;
    };
  };
}

/** The input type, since a record is stored as written: no default or transform of the schema's is applied. */
type DataOf<Schema> =
  Schema extends Standard<infer Data> ? Data : Schema extends { type: "object" } ? Static<Schema> : unknown;

declare const data: unique symbol;

/** What `schema.register` returns. As the `schema` of a `write` or `read`, it gives the record's type and major. */
export type RegisteredType<Data = unknown> = Registration & { readonly [data]?: { value: Data } };

export type Register = <const Schema extends object>(
  input: Omit<InputOf<"schema.register">, "schema"> & { schema: Schema },
  options?: CallOptions,
) => Promise<RegisteredType<DataOf<Schema>>>;

export type TypedWrite<Data> = Omit<InputOf<"write">, "schema" | "version" | "value" | "value_json"> & {
  schema: RegisteredType<Data>;
  value: NoInfer<Data>;
};

export type TypedRead<Data> = Omit<InputOf<"read">, "version"> & { schema: RegisteredType<Data> };

type Method<Output> = (input?: Record<string, unknown>, options?: CallOptions) => Promise<Output>;

interface Methods {
  write: Method<OutputOf<"write">>;
  read: Method<ReadValue<unknown>>;
  schema: { register: Method<Registration> };
}

const standards = new WeakMap<object, Standard>();

/** Lets `schema.register` take a Standard Schema, and `write` and `read` take what it returns. */
export function addTypedRecords(untyped: Record<string, unknown>): void {
  const methods = untyped as unknown as Methods;
  const { write, read } = methods;
  const { register } = methods.schema;
  methods.schema.register = async (input, options) => {
    const standard = input?.schema;
    if (!isStandard(standard)) return register(input, options);
    const registration = await register({ ...input, schema: jsonSchemaOf(standard) }, options);
    standards.set(registration, standard);
    return registration;
  };
  methods.write = (input, options) =>
    isRegistered(input?.schema) ? writeTyped(write, input, input.schema, options) : write(input, options);
  methods.read = (input, options) =>
    isRegistered(input?.schema) ? readTyped(read, input, input.schema, options) : read(input, options);
}

// Zod's own JSON Schema output carries "~standard" too, and is taken as the document that it is.
const isStandard = (schema: unknown): schema is Standard =>
  Object(schema) === schema && "~standard" in (schema as object) && !Object.hasOwn(schema as object, "$schema");

const isRegistered = (schema: unknown): schema is Registration => isObject(schema) && typeof schema.major === "number";

function jsonSchemaOf({ "~standard": { vendor, jsonSchema } }: Standard): Record<string, unknown> {
  const refusal = (why: string) =>
    invalid("The schema cannot be registered", [issueAt(["schema"], `cannot be written as JSON Schema: ${why}`)]);
  if (!jsonSchema) throw refusal(`this ${vendor} schema lacks Standard JSON Schema. Convert it, and pass the result.`);
  try {
    return jsonSchema.input({
      target: "draft-2020-12",
      ...(vendor === "zod" && { libraryOptions: { override: keepFlags } }),
    });
  } catch (error) {
    throw refusal(`${(error as Error).message}. Use only what JSON can hold.`);
  }
}

type ZodPart = { _zod: { def: { pattern?: unknown; checks?: ZodPart[] } } };
type Emitted = { pattern?: string; allOf?: Emitted[] };

/** Zod writes /yes/i as "yes", which would refuse "YES". */
function keepFlags({ zodSchema, jsonSchema }: { zodSchema: ZodPart; jsonSchema: Emitted }): void {
  for (const { _zod } of [zodSchema, ...(zodSchema._zod.def.checks ?? [])]) {
    const { pattern } = _zod.def;
    if (!(pattern instanceof RegExp)) continue;
    const flags = pattern.flags.replace(/[^ims]/g, "");
    const holder = [jsonSchema, ...(jsonSchema.allOf ?? [])].find((each) => each.pattern === pattern.source);
    if (holder && flags) holder.pattern = `(?${flags})${pattern.source}`;
  }
}

async function writeTyped(
  write: Methods["write"],
  input: Record<string, unknown>,
  type: Registration,
  options?: CallOptions,
) {
  // Refinements are code, which JSON Schema cannot carry to the store. This process at least has them.
  const checking = standards.get(type)?.["~standard"].validate?.(input.value);
  const { issues } = (checking instanceof Promise ? await checking : checking) ?? {};
  if (issues) {
    const stepOf = (step: unknown) => (isObject(step) ? step.key : step) as string | number;
    const found = issues.map(({ message, path = [] }) => issueAt(path.map(stepOf), `is refused: ${message}`));
    throw invalid(`Not a valid ${type.name}`, bounded(found));
  }
  return write({ ...input, schema: type.name, version: type.major }, options);
}

/** The value is the record's fields at the registered major, out of its envelope if it has one. */
async function readTyped(
  read: Methods["read"],
  input: Record<string, unknown>,
  type: Registration,
  options?: CallOptions,
) {
  const entry = await read({ ...input, schema: undefined, version: type.major }, options);
  if (entry.schema !== type.name) {
    const message = `${show(entry.key)} holds a ${entry.schema}, not a ${type.name}. Read it with no schema.`;
    throw new MemorySyncError("invalid", message, { issues: [{ path: "schema", message }] });
  }
  return envelopeTypeOf(entry.value) === type.name
    ? { ...entry, value: (entry.value as { data: unknown }).data }
    : entry;
}
