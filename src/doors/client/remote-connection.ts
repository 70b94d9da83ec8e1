import type { OutgoingHttpHeaders } from "node:http";
import { MemorySyncError } from "../../errors.js";
import { parseJson } from "../../json/parse.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import { checkAgentName } from "../../memory/keys/names.js";
import type { Connection, ConnectionCallOptions, Trust } from "../../operations/connection.js";
import type { Operation } from "../../operations/operation.js";
import { type InputOf, type OperationName, type OutputOf, operations } from "../../operations/table.js";
import {
  ACCESS_HEADER,
  AGENT_HEADER,
  LIMITED_HEADER,
  PINNED_HEADER,
  REQUEST_ID_HEADER,
  TIMED_OUT_HEADER,
} from "../http/protocol.js";
import { checkSendable, encodeInput } from "./encode-input.js";
import { Endpoint, type Request } from "./endpoint.js";
import { readReply } from "./read-reply.js";
import { RetryingSender } from "./retrying-sender.js";

export interface RemoteOptions {
  url: string;
  token?: string | undefined;
  /** The server then allows no more than this, whatever the token would. */
  trust?: Trust | undefined;
  /** How long a request is repeated for once it has failed. */
  retryMs?: number | undefined;
  /** The longest single wait, which is under the 30 seconds that proxies commonly allow. */
  sliceSeconds?: number | undefined;
}

/** How long an abort may wait for the server. */
const UNDO_MS = 2000;

/** The same operations, run by a server. */
export class RemoteConnection implements Connection {
  private readonly endpoint: Endpoint;
  private readonly sender: RetryingSender;
  private readonly sliceSeconds: number;
  // Truly private, so that printing a connection does not print its token.
  readonly #headers: OutgoingHttpHeaders;
  private readonly running = new Set<Promise<unknown>>();
  private readonly waits = new Set<AbortController>();
  private fixingNow: Promise<unknown> | undefined;
  private closing: Promise<void> | undefined;

  constructor({ url, token, trust, retryMs = 15_000, sliceSeconds = 25 }: RemoteOptions) {
    this.#headers = {
      "content-type": "application/json",
      ...(token !== undefined && { authorization: `Bearer ${checkedToken(token)}` }),
      ...(trust && { [ACCESS_HEADER]: trust.access }),
      ...(trust?.proven && { [PINNED_HEADER]: "true" }),
      ...(trust?.limited && { [LIMITED_HEADER]: "true" }),
    };
    this.endpoint = new Endpoint(url);
    this.sender = new RetryingSender(this.endpoint, retryMs);
    this.sliceSeconds = sliceSeconds;
  }

  get closed(): boolean {
    return this.closing !== undefined;
  }

  call<Name extends OperationName>(name: Name, input: InputOf<Name>, options: ConnectionCallOptions = {}) {
    const result = this.perform(name, input, options);
    const forget = () => void this.running.delete(settled);
    const settled: Promise<void> = result.then(forget, forget);
    this.running.add(settled);
    return result as Promise<OutputOf<Name>>;
  }

  close(): Promise<void> {
    this.closing ??= Promise.all(this.running).then(() => this.endpoint.close());
    for (const wait of this.waits) wait.abort();
    return this.closing;
  }

  private async perform(
    name: OperationName,
    input: unknown,
    { agent, limited, requestId, signal }: ConnectionCallOptions,
  ) {
    const operation: Operation = operations[name];
    if (agent !== undefined) checkAgentName(agent);
    if (this.closing) throw new MemorySyncError("usage", "This memory has been closed. Open it again.");
    if (operation.local) {
      throw new MemorySyncError(
        "usage",
        `A server does not offer ${name}. Run it where the store is, with its path or database URL.`,
      );
    }
    const refusal = checkSendable(name, operation, input);
    if (refusal) await refusal;

    const headers = { ...this.#headers };
    if (agent !== undefined) headers[AGENT_HEADER] = encodeURIComponent(agent);
    if (limited) headers[LIMITED_HEADER] = "true";
    if (operation.access !== "read") {
      headers[REQUEST_ID_HEADER] = encodeURIComponent(requestId?.toWellFormed() || crypto.randomUUID());
    }
    const request = { operation: name, headers, body: encodeInput(input), isWait: false };
    const fields = isObject(input) ? input : {};
    const seconds = "wait" in operation.input.properties ? fields.wait : undefined;
    if (typeof seconds === "number" && seconds > 0 && seconds <= limits.durationSeconds) {
      return this.wait(request, seconds, signal);
    }
    if (name === "changes" && fields.from_now) return this.fixNow(request);
    if (this.fixingNow) await this.fixingNow;
    return readReply(await this.sender.send(request), this.endpoint.url);
  }

  /** Later calls hold back until the server has said when "now" was, so that a watcher misses none of their writes. */
  private async fixNow(request: Request) {
    const reply = this.sender.send(request);
    const fixing = Promise.allSettled([this.fixingNow, reply]).then(() => {
      if (this.fixingNow === fixing) this.fixingNow = undefined;
    });
    this.fixingNow = fixing;
    return readReply(await reply, this.endpoint.url);
  }

  /** Every slice has the same request id, so however many of them reach the server, one task at most is claimed. */
  private async wait(request: Request, seconds: number, signal: AbortSignal | undefined) {
    signal?.throwIfAborted();
    const { url } = this.endpoint;
    const deadline = performance.now() + seconds * 1000;
    let input = parseJson<Record<string, unknown>>(request.body);
    const slice = (wait: number) => ({ ...request, body: encodeInput({ ...input, wait }), isWait: true });
    const continueFrom = (page: unknown) => {
      input = { ...input, from_now: undefined, after: (page as OutputOf<"changes">).cursor };
    };
    const ending = new AbortController();
    const end = () => ending.abort();
    this.waits.add(ending);
    signal?.addEventListener("abort", end);
    try {
      if (this.fixingNow) await this.fixingNow;
      if (input.from_now) {
        // A repeat must not move "now".
        const page = (await this.fixNow(slice(0))) as OutputOf<"changes">;
        if (page.changes.length > 0) return page;
        continueFrom(page);
      }
      for (;;) {
        const left = Math.max(0, deadline - performance.now()) / 1000;
        const reply = await this.sender.send({
          ...slice(Math.min(left, this.sliceSeconds)),
          signal: ending.signal,
        });
        if (!(TIMED_OUT_HEADER in reply.headers) || left === 0 || performance.now() >= deadline)
          return readReply(reply, url);
        if (request.operation === "changes") continueFrom(readReply(reply, url));
      }
    } catch (error) {
      if (signal?.aborted && request.operation === "task.claim") await this.undoClaim(slice(0));
      signal?.throwIfAborted();
      if (error !== ending.signal.reason) throw error;
      // Closed. One last look gives what a timeout would, or the claim that was made as the wait was cut.
      return readReply(await this.sender.send(slice(0), false), url);
    } finally {
      this.waits.delete(ending);
      signal?.removeEventListener("abort", end);
    }
  }

  /** A claim that was made as its wait was aborted must not sit out its lease. A repeat of the request finds it. */
  private async undoClaim(repeat: Request): Promise<void> {
    const signal = AbortSignal.timeout(UNDO_MS);
    const send = async (request: Request) =>
      readReply(await this.endpoint.post({ ...request, signal }), this.endpoint.url);
    try {
      const { task, attempt } = (await send(repeat)) as OutputOf<"task.claim">;
      const body = encodeInput({ task_id: task.task_id, attempt, reason: "The claim was cancelled." });
      await send({ ...repeat, operation: "task.release", body });
    } catch {
      // Nothing was claimed, or the server is away and the lease will end it.
    }
  }
}

/** A token that was read from a file often ends in a line break. */
function checkedToken(token: unknown): string {
  if (typeof token === "string" && /^[!-~]+$/.test(token.trim())) return token.trim();
  throw new MemorySyncError(
    "usage",
    "The token is empty or is not one word of ASCII. Give it as token create printed it.",
  );
}
