import { MemorySyncError } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";

/** A value at its limit, escaped once more as the text of an argument, and room for the rest. */
export const MESSAGE_BYTES = 2 * limits.valueBytes + 65_536;

export const tooLarge = (): MemorySyncError =>
  new MemorySyncError("too_large", `An MCP message is at most ${MESSAGE_BYTES} bytes. Store a file's path instead.`);

/** In place of the SDK's `JSON.parse`, which rounds integers past 2^53 and drops a repeated field. */
export function parseMessage(text: string): unknown {
  const message = parseUserJson(text, "The message");
  const params: unknown = isObject(message) && message.method === "tools/call" ? message.params : undefined;
  // Some hosts pass on a model's arguments as the text that it wrote, which the SDK would refuse.
  if (isObject(params) && typeof params.arguments === "string") {
    params.arguments = parseUserJson(params.arguments || "{}", "The arguments' text");
  }
  return message;
}

/** So that a request that was refused unread is still answered, and its caller does not wait for ever. */
export function idIn(text: string): string | number | null {
  try {
    const { id } = JSON.parse(text);
    return typeof id === "string" || typeof id === "number" ? id : null;
  } catch {
    return null;
  }
}

/** The same for a message too long to keep. Clients put the id before its parameters, or last of all. */
export function idAtEdges(start: string, end: string): string | number | null {
  const id = String.raw`"id"\s*:\s*(\d+|"[^"\\]*")`;
  const found = new RegExp(`^\\s*\\{[^{]*?${id}`).exec(start) ?? new RegExp(`${id}[^{}]*\\}\\s*$`).exec(end);
  return found ? idIn(`{"id":${found[1]}}`) : null;
}

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;

export const failure = (id: string | number | null, code: number, message: string) =>
  ({ jsonrpc: "2.0", id, error: { code, message } }) as const;
