import { type ErrorBody, errorCodes, MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { isObject } from "../../json/value.js";
import type { Reply } from "./endpoint.js";

/** The operation's output, or its error thrown. Any other reply is described but not quoted: it may echo the token. */
export function readReply({ status, headers, body }: Reply, url: string): unknown {
  const answer = headers["content-type"]?.startsWith("application/json") ? parsed(body) : undefined;
  if (status === 200 && isObject(answer)) return answer;
  if (isObject(answer) && isErrorBody(answer.error)) {
    const { code, message, ...details } = answer.error;
    throw new MemorySyncError(code, message, details);
  }
  if (status === 413)
    throw new MemorySyncError("too_large", `A proxy at ${url} finds the request too large. Raise its limit.`);
  const what = status >= 300 && status < 400 ? "a redirect, which is not followed" : "not a memory-sync reply";
  throw new MemorySyncError("unavailable", `${url} answered with HTTP status ${status}: ${what}. Check the URL.`);
}

function parsed(body: string): unknown {
  try {
    return parseJson(body);
  } catch {
    return undefined;
  }
}

function isErrorBody(error: unknown): error is ErrorBody {
  return isObject(error) && typeof error.message === "string" && errorCodes.some((code) => code === error.code);
}
