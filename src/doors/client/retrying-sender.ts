import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { backOff } from "../../time/back-off.js";
import { REQUEST_ID_HEADER } from "../http/protocol.js";
import type { Endpoint, Reply, Request } from "./endpoint.js";

/** A repeat must be done with while the server still knows the first, even if it waits for the store's lock. */
const SAFE_TO_REPEAT_MS = limits.receiptMs - 2 * limits.lockWaitMs;

const neverSent = new Set(["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"]);
const cutOff = new Set(["ECONNRESET", "EPIPE", "ETIMEDOUT", "EHOSTUNREACH", "ENETUNREACH"]);

/** A store's own outage is not among these: it has no Retry-After, and is an answer like any other. */
function isTemporary({ status, headers }: Reply): boolean {
  if (status === 503) return "retry-after" in headers || headers["content-type"] !== "application/json";
  return status === 502 || status === 504;
}

/** Sends a request, repeating it through lost replies and restarts for as long as that cannot apply it twice. */
export class RetryingSender {
  /** Until a server has answered once, finding none is more likely a wrong URL than a restart. */
  private hasReached = false;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly retryMs: number,
  ) {}

  async send(request: Request, mayRepeat = true): Promise<Reply> {
    const safeUntil = Date.now() + SAFE_TO_REPEAT_MS;
    let giveUpAt: number | undefined;
    let mayHaveArrived = false;
    for (let failures = 0; ; failures++) {
      request.signal?.throwIfAborted();
      let problem: string;
      let isWorthRepeating = true;
      try {
        const reply = await (failures === 0 ? this.endpoint.post(request) : this.postBy(safeUntil, request));
        this.hasReached = true;
        if (!isTemporary(reply)) return reply;
        mayHaveArrived ||= !("retry-after" in reply.headers);
        problem = `HTTP status ${reply.status}`;
      } catch (error) {
        request.signal?.throwIfAborted();
        const { code = "", message } = error as NodeJS.ErrnoException;
        mayHaveArrived ||= cutOff.has(code);
        isWorthRepeating = cutOff.has(code) || (neverSent.has(code) && (this.hasReached || mayHaveArrived));
        problem = message.trim() || code;
      }
      giveUpAt ??= Math.min(Date.now() + this.retryMs, safeUntil);
      if (mayRepeat && isWorthRepeating) await backOff(failures + 1, { firstMs: 15, longestMs: 750 }, request.signal);
      if (mayRepeat && isWorthRepeating && Date.now() < giveUpAt) continue;
      const isInDoubt = mayHaveArrived && REQUEST_ID_HEADER in request.headers;
      const doubt = isInDoubt
        ? ` The ${request.operation} may or may not have been applied: look before repeating it.`
        : "";
      const message = `No answer from ${this.endpoint.url} (${problem}). Check the URL, and that memory-sync serve runs there.`;
      throw new MemorySyncError("unavailable", message + doubt);
    }
  }

  /** A repeat may queue for a connection, and must not go out once its time has passed. */
  private async postBy(deadline: number, request: Request): Promise<Reply> {
    const late = new AbortController();
    const abort = () => late.abort();
    const timer = setTimeout(abort, deadline - Date.now());
    request.signal?.addEventListener("abort", abort);
    try {
      return await this.endpoint.post({ ...request, signal: late.signal });
    } finally {
      clearTimeout(timer);
      request.signal?.removeEventListener("abort", abort);
    }
  }
}
