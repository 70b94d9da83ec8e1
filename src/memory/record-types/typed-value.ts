import { hasCode, invalid, MemorySyncError } from "../../errors.js";
import { type CheckedRecord, checkRecord, envelopeTypeOf } from "../../schemas/check-record.js";
import { nearest } from "../../schemas/nearest.js";
import { authorFields } from "../../schemas/records.js";
import { authorOf, type Call } from "../calls/call.js";
import type { Transaction } from "../calls/transaction.js";

export interface Typing {
  schema?: string | undefined;
  /** The major that a bare record was written for. */
  version?: number | undefined;
}

/** An entry's type label. The major is in it because a bare record does not state its own. */
export const labelOf = (name: string, major: number): string => (major === 1 ? name : `${name}@${major}`);

export function typingOf(label: string | null): Typing {
  if (label === null) return {};
  const at = label.indexOf("@");
  return at < 0 ? { schema: label, version: 1 } : { schema: label.slice(0, at), version: Number(label.slice(at + 1)) };
}

/**
 * Validates a value against the named schema, or against its envelope's if that is a known one. Undefined for
 * a plain value. With `tx`, the commit lands only while the schema is still the one that was used.
 */
export async function checkTyped(
  call: Call,
  tx: Transaction | undefined,
  value: unknown,
  { schema, version }: Typing,
): Promise<CheckedRecord | undefined> {
  const name = schema ?? envelopeTypeOf(value);
  if (name === undefined) return undefined;
  const { registry, roster } = call.engine;
  const knownAgent = (agent: string) =>
    roster.knows(agent, tx) || agent === authorOf(call) ? undefined : roster.describeUnknown(agent);

  let lookup = (tx && registry.assume(name)) ?? (await registry.load(name));
  for (let isSecondLook = false; ; isSecondLook = true) {
    try {
      if (!lookup.type && schema !== undefined) throw await unknownSchema(call, name);
      const options = version === undefined ? { knownAgent } : { knownAgent, major: version };
      const record = lookup.type && (await checkRecord(lookup.type, value, options));
      if (record && call.caller.proven) checkAuthor(call, record);
      tx?.expect(lookup.key, lookup.revision);
      return record;
    } catch (error) {
      // The schema or the agent may have been registered since this process last looked.
      if (!hasCode(error, "invalid") || isSecondLook) throw error;
      [lookup] = await Promise.all([registry.load(name), roster.agents()]);
    }
  }
}

export async function unknownSchema(call: Call, name: string): Promise<MemorySyncError> {
  const names = (await call.engine.registry.all()).map((type) => type.name);
  const suggestion = nearest(name, names);
  const received = JSON.stringify(name.slice(0, 80));
  const hint = suggestion === undefined ? "" : ` Did you mean "${suggestion}"?`;
  const message = `Unknown schema type: ${received}.${hint} Known: ${names.join(", ")}.`;
  const issue = { path: "schema", message, expected: `one of ${names.join(", ")}`, received };
  return invalid("The schema is not known", [suggestion === undefined ? issue : { ...issue, suggestion }]);
}

function checkAuthor({ caller }: Call, { name, data }: CheckedRecord): void {
  const field = Object.hasOwn(authorFields, name) ? authorFields[name] : undefined;
  if (field === undefined || data[field] === caller.agent) return;
  const message = `You are ${caller.agent}, so ${field} cannot be ${JSON.stringify(data[field])}. Use your own name.`;
  throw new MemorySyncError("forbidden", message);
}
