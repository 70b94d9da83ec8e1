import { MemorySyncError } from "../../errors.js";
import { checkValue, stringifyJson } from "../../json/stringify.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import type { Operation } from "../../operations/operation.js";
import { checkInput } from "../../schemas/check-input.js";

const { bodyBytes } = limits.server;
const TOO_LARGE = `A request to a server is at most ${bodyBytes} bytes (80 MiB). Split it up.`;

/**
 * Undefined when JSON would carry the input unchanged. Otherwise a promise that rejects with the error that the
 * operation gives in a local store, which the server cannot give as it would never see the NaN or the Date.
 */
export function checkSendable(name: string, operation: Operation, input: unknown): undefined | Promise<never> {
  const budget = { bytes: bodyBytes, refusal: TOO_LARGE };
  try {
    for (const part of partsOf(name, operation, input)) if (part !== undefined) checkValue(part, budget);
    return undefined;
  } catch (error) {
    return (operation.checksOwnInput ? undefined : checkInput(name, operation.input, input)) ?? Promise.reject(error);
  }
}

/** Each is checked alone, because an issue's path and the nesting limit count from the value and not from the input. */
function partsOf(name: string, operation: Operation, input: unknown): unknown[] {
  if (name === "task.assign" && isObject(input) && Array.isArray(input.tasks)) {
    const { tasks, ...shared } = input;
    return [shared, ...tasks];
  }
  if (operation.checksOwnInput || !isObject(input) || Object.keys(input).length === 0) return [input];
  if (name !== "transact" || !Array.isArray(input.writes)) return Object.values(input);
  const { writes, ...rest } = input;
  return [rest, ...Array.from(writes).flatMap((write) => (isObject(write) ? Object.values(write) : [write]))];
}

export function encodeInput(input: unknown): string {
  const text = stringifyJson(input ?? null);
  if (text.length * 3 <= bodyBytes || Buffer.byteLength(text) <= bodyBytes) return text;
  throw new MemorySyncError("too_large", TOO_LARGE);
}
