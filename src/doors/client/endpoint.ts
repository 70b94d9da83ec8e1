import type { Agent, IncomingHttpHeaders, OutgoingHttpHeaders, RequestOptions } from "node:http";
import { urlToHttpOptions } from "node:url";
import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";

export interface Request {
  operation: string;
  headers: OutgoingHttpHeaders;
  body: string;
  /** Waits have connections of their own, so that they never hold up other calls. */
  isWait: boolean;
  signal?: AbortSignal | undefined;
}

export interface Reply {
  status: number;
  headers: IncomingHttpHeaders;
  body: string;
}

/** Longer than a server may need for one slice of a wait, or to get a store's lock. */
const SILENCE_MS = limits.lockWaitMs + 30_000;

/** One server, and single requests to it. It uses node:http, which loads far sooner than fetch and follows no redirect. */
export class Endpoint {
  readonly url: string;
  private readonly http: Pick<typeof import("node:http"), "request" | "Agent">;
  private readonly target: RequestOptions;
  private readonly calls: Agent;
  private readonly waits: Agent;

  constructor(given: string) {
    const url = URL.parse(given);
    if (!url || given.includes("@") || url.search || url.hash) {
      const message =
        "A server's URL is http://HOST:PORT, with no user, password or query. Give a token apart from it.";
      throw new MemorySyncError("usage", message);
    }
    const path = url.pathname.replace(/\/+$/, "");
    const { protocol, hostname, port } = urlToHttpOptions(url);
    this.url = url.origin + path;
    this.target = { protocol, hostname, port, path: `${path}/v1/`, method: "POST" };
    this.http = protocol === "https:" ? process.getBuiltinModule("node:https") : process.getBuiltinModule("node:http");
    this.calls = new this.http.Agent({ keepAlive: true, timeout: SILENCE_MS, maxSockets: 64 });
    this.waits = new this.http.Agent({ keepAlive: true, timeout: SILENCE_MS });
  }

  /** Rejects with Node's own error when no whole reply came. */
  post({ operation, headers, body, isWait, signal }: Request): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const agent = isWait ? this.waits : this.calls;
      // Embedding a large store can take hours.
      const timeout = operation === "index" ? 0 : SILENCE_MS;
      const options = { ...this.target, path: this.target.path + operation, headers, agent, timeout };
      const request = this.http.request(options, (response) => {
        const chunks: Buffer[] = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", reject);
        response.on("end", () => {
          resolve({
            status: response.statusCode ?? 0,
            headers: response.headers,
            body: Buffer.concat(chunks).toString(),
          });
        });
      });
      const giveUp = () => request.destroy(Object.assign(new Error("no answer in time"), { code: "ETIMEDOUT" }));
      if (signal) {
        signal.addEventListener("abort", giveUp);
        request.on("close", () => signal.removeEventListener("abort", giveUp));
      }
      request.on("error", reject).on("timeout", giveUp).end(body);
    });
  }

  close(): void {
    this.calls.destroy();
    this.waits.destroy();
  }
}
