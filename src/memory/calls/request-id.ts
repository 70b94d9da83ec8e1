import { stringifyJson } from "../../json/stringify.js";
import { isObject } from "../../json/value.js";

/** An id that is used again for a different request must not get that request ignored. */
export function scopedId(id: string, name: string, input: unknown): string {
  const request = isObject(input) && input.wait !== undefined ? { ...input, wait: undefined } : input;
  return process.getBuiltinModule("node:crypto").hash("sha256", stringifyJson([id, name, request]), "base64url");
}
