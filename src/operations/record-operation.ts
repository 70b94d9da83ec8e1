import { invalid } from "../errors.js";
import { isSameRecord } from "../fleet/same-record.js";
import { encodeValue } from "../json/stringify.js";
import { copyJson, isObject, setField } from "../json/value.js";
import type { Call } from "../memory/calls/call.js";
import type { Transaction } from "../memory/calls/transaction.js";
import { checkAgentName } from "../memory/keys/names.js";
import { checkTyped } from "../memory/record-types/typed-value.js";
import { type CheckedRecord, envelopeTypeOf } from "../schemas/check-record.js";
import type { Schema } from "../schemas/output.js";
import { type RecordName, type Records, recordSchemas } from "../schemas/records.js";
import type { FieldSchema, Handler, InputSchema, Operation } from "./operation.js";

/** A record as its operation takes it: the fields that get filled in may be left out, and extra ones are kept. */
export type RecordInput<Name extends RecordName, Filled extends keyof Records[Name]> = Omit<Records[Name], Filled> &
  Partial<Pick<Records[Name], Filled>> & { [extra: string]: unknown };

export function recordInput(name: RecordName, filled: string[], more: Record<string, FieldSchema> = {}): InputSchema {
  const { properties, required } = recordSchemas[name];
  const stillRequired = (required as readonly string[]).filter((field) => !filled.includes(field));
  return {
    type: "object",
    required: stillRequired,
    properties: { ...properties, ...more },
    additionalProperties: true,
  };
}

export function recordOperation<Output, Run extends Handler<never, Output>>(
  definition: Omit<Operation, "access" | "output" | "run"> & { output: Schema<Output>; run: Run },
): Operation<Parameters<Run>[1], Output> {
  return { ...definition, access: "agent", checksOwnInput: true };
}

/** A record that its caller can no longer change, with the size of its text. */
export interface Draft {
  value: Record<string, unknown>;
  fields: Record<string, unknown>;
  size: number;
}

/** Takes the fields, bare or in an envelope. */
export function draftRecord(input: unknown): Draft {
  if (!isObject(input)) throw invalid("The input is not valid", [{ path: "", message: "It must be an object." }]);
  const text = encodeValue(input);
  const value = copyJson(input);
  const isEnvelope = envelopeTypeOf(value) !== undefined && isObject(value.data);
  return { value, fields: isEnvelope ? foldIntoData(value) : value, size: text.length };
}

/** Only the data is acted on, so a field beside it, such as `attempt` from a flag, would otherwise be ignored. */
function foldIntoData(envelope: Record<string, unknown>): Record<string, unknown> {
  const data = envelope.data as Record<string, unknown>;
  for (const [field, value] of Object.entries(envelope)) {
    if (field === "type" || field === "version" || field === "data") continue;
    if (Object.hasOwn(data, field) && !isSameRecord(data[field], value)) {
      const message = `${field} is given both in data and beside it, with different values. Keep one.`;
      throw invalid("The input is not valid", [{ path: field, message }]);
    }
    setField(data, field, value);
    delete envelope[field];
  }
  return data;
}

/** Sets a field that the caller left out. A null stays, to be refused by name. */
export function fill({ fields }: Draft, field: string, make: () => unknown): void {
  if (fields[field] === undefined) fields[field] = make();
}

/** With no agent named, the record's own author is the one credited. */
export function actingAgent({ caller }: Call, author: unknown): string | undefined {
  if (typeof author !== "string" || author === "") return caller.agent;
  checkAgentName(author);
  return caller.agent ?? author;
}

export const newId = (): string => crypto.randomUUID();

export async function checkDraft<Name extends RecordName>(call: Call, tx: Transaction, schema: Name, { value }: Draft) {
  const { data, warnings } = (await checkTyped(call, tx, value, { schema })) as CheckedRecord;
  return { record: data as Records[Name], warnings };
}
