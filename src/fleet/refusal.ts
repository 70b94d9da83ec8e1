import { type ErrorDetails, MemorySyncError } from "../errors.js";

/**
 * The fleet cannot act on a valid record. Its own operations fail with this; a `write` stores the record
 * and reports the reason. It is thrown before anything is added to the transaction.
 */
export class Refusal extends MemorySyncError {}

/** An id or a name inside a message. */
export const quoted = (text: string): string => JSON.stringify(shortened(text, 120));

/** `problem` follows the field's name. */
export function refuseField(path: string, problem: string, details: ErrorDetails = {}): Refusal {
  const message = `${path} ${problem}`;
  return new Refusal("invalid", message, { ...details, issues: [{ path, message }] });
}

/** The start of a text, for a listing or a notice. A copy, since V8 keeps a whole string alive for a slice of it. */
export const shortened = (text: string, length: number): string =>
  text.length > length ? `${Array.from(text.slice(0, length).toWellFormed()).join("")}...` : text;
