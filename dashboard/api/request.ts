import { REQUEST_ID_HEADER } from "../../src/doors/http/protocol.js";
import { type ErrorBody, MemorySyncError } from "../../src/errors.js";
import { parseJson } from "../../src/json/parse.js";
import type { InputOf, OperationName, OutputOf } from "../../src/operations/table.js";
import { Cell } from "./cell.js";

const TOKEN = "memory-sync.token";

/** The token lasts as long as the tab, and travels only in a header. */
export const storedToken = {
  get: () => sessionStorage.getItem(TOKEN),
  set: (token: string) => sessionStorage.setItem(TOKEN, token),
  forget: () => sessionStorage.removeItem(TOKEN),
};

/** Why the server last asked for a token, until it is given one that it accepts. */
export const tokenRefusal = new Cell<string | undefined>(undefined);

const TIME_LIMIT_SECONDS = 30;

function noAnswer(cause: Error): never {
  const when = cause.name === "TimeoutError" ? ` within ${TIME_LIMIT_SECONDS} seconds` : "";
  const message = `The server did not answer${when}. Check that it is running, and try again.`;
  throw new MemorySyncError("unavailable", message, {}, { cause });
}

/** Paths are relative, so that a proxy can serve the dashboard under any prefix. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = storedToken.get();
  const headers = { ...init.headers, ...(token !== null && { authorization: `Bearer ${token}` }) };
  const response = await fetch(`v1/${path}`, { ...init, headers }).catch(noAnswer);
  if (response.ok) return response;
  const body: { error?: ErrorBody } = await response.json().catch(() => ({}));
  const fallback: ErrorBody = { code: "unavailable", message: `The server answered with status ${response.status}.` };
  const { code, message, ...details } = body.error ?? fallback;
  // Only the first refusal of the token in use: a late one would wipe its reason, or sign out a newer token.
  if (response.status === 401 && token === storedToken.get() && tokenRefusal.value === undefined) {
    tokenRefusal.set(message);
  }
  throw new MemorySyncError(code, message, details);
}

export async function call<Name extends OperationName>(
  name: Name,
  input: InputOf<Name>,
  signal: AbortSignal | null,
  requestId?: string,
): Promise<OutputOf<Name>> {
  const headers = { "content-type": "application/json", ...(requestId && { [REQUEST_ID_HEADER]: requestId }) };
  const limited = AbortSignal.any([AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000), ...(signal ? [signal] : [])]);
  const response = await request(name, { method: "POST", headers, body: JSON.stringify(input), signal: limited });
  return parseJson(await response.text().catch(noAnswer));
}
