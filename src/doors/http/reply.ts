import type { HttpBindings } from "@hono/node-server";
import type { Context, Hono } from "hono";
import { type ErrorCode, httpStatusOf, MemorySyncError } from "../../errors.js";
import { stringifyJson } from "../../json/stringify.js";

export type App = Hono<{ Bindings: HttpBindings }>;
export type Exchange = Context<{ Bindings: HttpBindings }>;

type HeaderFields = Record<string, string>;

/** A refusal by the server itself, for which HTTP has a more exact status than its code's. */
export class HttpRefusal extends MemorySyncError {
  constructor(
    code: ErrorCode,
    message: string,
    readonly status: number,
    readonly headers: HeaderFields,
  ) {
    super(code, message);
  }
}

/** Nothing was done, so any client may send the request again. */
export const tryLater = (message: string) => new HttpRefusal("unavailable", message, 503, { "retry-after": "1" });

export const replyHeaders = (type = "application/json"): HeaderFields => ({
  "content-type": type,
  "cache-control": "no-store",
  "x-content-type-options": "nosniff",
});

export const jsonReply = (body: unknown, status = 200): Response =>
  new Response(stringifyJson(body), { status, headers: replyHeaders() });

export function errorReply(error: MemorySyncError, body: unknown = { error: error.toJSON() }): Response {
  if (!(error instanceof HttpRefusal)) return jsonReply(body, httpStatusOf(error.code));
  return new Response(stringifyJson(body), { status: error.status, headers: { ...replyHeaders(), ...error.headers } });
}
