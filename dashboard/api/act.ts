import { hasCode } from "../../src/errors.js";
import type { InputOf, OperationName, OutputOf } from "../../src/operations/table.js";
import { announce } from "./feed.js";
import { call } from "./request.js";

/** `randomUUID` is missing from pages that are served over plain HTTP. */
export const randomId = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** The ids of requests that the server may or may not have applied. */
const unanswered = new Map<string, string>();

/** Calls an operation that changes the store. Repeating one whose reply was lost applies it only once. */
export async function act<Name extends OperationName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
  const request = name + JSON.stringify(input);
  const id = unanswered.get(request) ?? randomId();
  unanswered.delete(request);
  try {
    return await call(name, input, null, id);
  } catch (error) {
    if (hasCode(error, "unavailable")) unanswered.set(request, id);
    throw error;
  } finally {
    announce();
  }
}
