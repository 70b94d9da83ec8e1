import type { Static } from "typebox";
import { limits } from "../limits.js";
import type { Access, Call } from "../memory/calls/call.js";
import type { Schema } from "../schemas/output.js";

export interface FieldSchema {
  readonly description?: string;
  readonly type?: string | readonly string[];
  /** The field is in seconds, and the command line also takes `90s`, `30m` or `7d` for it. */
  readonly "x-duration"?: true;
  readonly [keyword: string]: unknown;
}

export type InputSchema = {
  readonly type: "object";
  readonly properties: Readonly<Record<string, FieldSchema>>;
  readonly required?: readonly string[];
  /** Unknown fields are refused unless this is true. */
  readonly additionalProperties?: true;
};

export interface Operation<Input = never, Output = unknown> {
  summary: string;
  input: InputSchema;
  output: Schema<Output>;
  /** The least that a caller needs. An operation with "read" changes nothing but read counts. */
  access: Access;
  /** Fields that the command line also takes by position. */
  positional?: readonly string[];
  /** It names paths on this machine or manages access, so no network door offers it. */
  local?: true;
  /** Its input is a record, which is validated once its defaults are filled in. */
  checksOwnInput?: true;
  run(call: Call, input: Input): Promise<Output>;
}

export type Handler<Input, Output> = (call: Call, input: Input) => Promise<Output>;

/** Derives the handler's input and return types from the schemas. `Run` stands apart so that it cannot widen `Output`. */
export function operation<const Input extends InputSchema, Output, Run extends Handler<Static<Input>, Output>>(
  definition: Omit<Operation, "input" | "output" | "run"> & { input: Input; output: Schema<Output>; run: Run },
): Operation<Static<Input>, Output> {
  return definition;
}

export const noInput = { type: "object", properties: {} } as const;

export const text = (description: string) => ({ type: "string", description }) as const;
export const name = (description: string) => ({ type: "string", minLength: 1, description }) as const;
export const flag = (description: string) => ({ type: "boolean", description }) as const;

export const integer = (description: string, minimum: number) =>
  ({ type: "integer", minimum, maximum: Number.MAX_SAFE_INTEGER, description }) as const;

const seconds = { type: "number", maximum: limits.durationSeconds, "x-duration": true } as const;
export const duration = (description: string) => ({ ...seconds, minimum: 0, description }) as const;
export const positiveDuration = (description: string) => ({ ...seconds, exclusiveMinimum: 0, description }) as const;

export const limit = (byDefault: number) =>
  ({ type: "integer", minimum: 1, maximum: limits.pageRows, description: `Most rows (default ${byDefault})` }) as const;

export const cursor = text("From the page before");
export const wait = duration("Seconds to wait for something to arrive");
