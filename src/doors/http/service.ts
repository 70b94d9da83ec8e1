import type { HttpBindings } from "@hono/node-server";
import { asMemorySyncError, httpStatusOf, MemorySyncError } from "../../errors.js";
import { stringifyJson } from "../../json/stringify.js";
import { isObject } from "../../json/value.js";
import { limits } from "../../limits.js";
import type { Call, Caller, CallOptions, WaitHooks } from "../../memory/calls/call.js";
import type { Engine } from "../../memory/calls/engine.js";
import { scopedId } from "../../memory/calls/request-id.js";
import { execute } from "../../operations/execute.js";
import { isOperationName, type OperationName, type OutputOf, operations } from "../../operations/table.js";
import { describeLocation } from "../../storage/location.js";
import { Bodies, hasSmallBody } from "./bodies.js";
import { Gate, identify } from "./gate.js";
import { Metrics } from "./metrics.js";
import { OpenConnections } from "./open-connections.js";
import { REQUEST_ID_HEADER, TIMED_OUT_HEADER } from "./protocol.js";
import { ReadSlots } from "./read-slots.js";
import { HttpRefusal, replyHeaders, tryLater } from "./reply.js";
import { UnsentReplies } from "./unsent-replies.js";

export type ServerLimits = Record<keyof typeof limits.server, number>;

export interface ServiceOptions {
  needsTokens: boolean;
  secret?: string | undefined;
  limits: ServerLimits;
  log(message: string): void;
}

/** A request that the gate has let in. */
export interface AdmittedRequest extends HttpBindings {
  caller: Caller;
  body: Buffer | undefined;
}

const STORE_FAILURE = "The server cannot use its store. Its log says why.";
const HIDDEN_PLACE = "(the server's store)";

/** These can take long and give little, so they must not keep other reads waiting. */
const slowReads = new Set(["search", "brief", "doctor"]);

/** What every route shares: who is calling, and running an operation for someone across a network. */
export class Service {
  readonly gate: Gate;
  readonly bodies: Bodies;
  readonly replies: UnsentReplies;
  readonly connections: OpenConnections;
  readonly metrics = new Metrics();
  isStopping = false;
  private readonly reads: ReadSlots;
  private lastLogged = { message: "", at: 0 };

  constructor(
    readonly engine: Engine,
    readonly options: ServiceOptions,
  ) {
    this.gate = new Gate(engine.store, options.needsTokens, options.secret);
    this.bodies = new Bodies(options.limits);
    this.replies = new UnsentReplies(options.limits);
    this.connections = new OpenConnections(options.limits.connections);
    // A local store reads without waiting, so more at once would gain nothing.
    this.reads = new ReadSlots(engine.store.location.backend === "postgres" ? 16 : 4);
  }

  /** A small body is awaited first, so that one look at the tokens does for the whole request. */
  async admit(bindings: HttpBindings): Promise<AdmittedRequest> {
    const { incoming, outgoing } = bindings;
    try {
      this.checkRunning();
      const body = hasSmallBody(incoming) ? await this.bodies.read(bindings) : undefined;
      const caller = identify(incoming, await this.gate.tokens());
      this.connections.noteAdmitted(bindings);
      return { incoming, outgoing, body, caller };
    } catch (error) {
      if (error instanceof HttpRefusal && error.status === 401) this.metrics.unauthorized++;
      throw this.shown(error, undefined);
    }
  }

  checkRunning(): void {
    if (this.isStopping) throw tryLater("The server is shutting down. Try again.");
  }

  /** Throws once the request's token is revoked, or one has come to be needed. */
  async confirm({ incoming, caller }: AdmittedRequest): Promise<void> {
    try {
      identify(incoming, await this.gate.tokens());
    } catch (error) {
      throw this.shown(error, caller);
    }
  }

  /** A large body can take minutes to arrive, in which time its token may be revoked. */
  async readBody(request: AdmittedRequest): Promise<Buffer> {
    if (request.body) return request.body;
    const hasArrived = request.incoming.complete;
    const body = await this.bodies.read(request);
    if (!hasArrived) await this.confirm(request);
    return body;
  }

  async run<Name extends OperationName>(
    request: AdmittedRequest,
    name: Name,
    input: unknown,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    const { caller } = request;
    const call: Call = { engine: this.engine, caller, signal: options?.signal };
    let endWait: (() => void) | undefined;
    const started = performance.now();
    let outcome = "ok";
    try {
      checkServed(name);
      if (options?.requestId !== undefined) call.requestId = scopedId(options.requestId, name, input);
      const slots = operations[name].access === "read" && !slowReads.has(name) ? this.reads : undefined;
      if (isObject(input) && input.wait && "wait" in operations[name].input.properties) {
        endWait = this.beginWait(request, call, input.wait, slots?.runLook);
      }
      const perform = () => execute(name, input, call);
      const output = await (slots && !endWait ? slots.run(perform) : perform());
      // What a wait found may have been written after its token was revoked.
      if (endWait && operations[name].access === "read") await this.confirm(request);
      const namesPlace = caller.access !== "admin" && isObject(output) && "location" in output;
      return (namesPlace ? { ...output, location: HIDDEN_PLACE } : output) as OutputOf<Name>;
    } catch (error) {
      const shown = this.shown(error, caller);
      outcome = shown.code;
      throw shown;
    } finally {
      endWait?.();
      this.metrics.countCall(name, outcome, endWait ? undefined : performance.now() - started);
    }
  }

  /** An output as a reply, within the limit on those that are unsent. */
  reply(request: AdmittedRequest, output: unknown, onlyRead: boolean): Response {
    const body = this.replies.hold(request, stringifyJson(output), onlyRead);
    if (body !== undefined) return new Response(body, { headers: replyHeaders() });
    // What was written stands, and a 503 would say that it does not. Its Idempotency-Key fetches the reply again.
    if (!onlyRead) request.incoming.socket.destroy();
    throw tryLater("Too many large replies are waiting for their readers. Try again.");
  }

  /** The error as this caller may see it. Only admins learn where the store is; the log has the rest. */
  shown(thrown: unknown, caller: Caller | undefined): MemorySyncError {
    const error = asMemorySyncError(thrown);
    if (error instanceof HttpRefusal) return error;
    const isFailure = ["unavailable", "corrupt", "internal"].includes(error.code);
    if (isFailure) this.logOnce(error.message);
    if (caller?.access === "admin") return error;
    if (isFailure) return new HttpRefusal(error.code, STORE_FAILURE, httpStatusOf(error.code), {});
    const message = error.message.replaceAll(describeLocation(this.engine.store.location), HIDDEN_PLACE);
    const { moved_to: _place, ...details } = error.details;
    return new MemorySyncError(error.code, message, details);
  }

  /** An outage fails every request in the same words, so those are logged once a minute. */
  logOnce(message: string): void {
    if (message === this.lastLogged.message && performance.now() - this.lastLogged.at < 60_000) return;
    this.lastLogged = { message, at: performance.now() };
    this.options.log(message);
  }

  private beginWait(request: AdmittedRequest, call: Call, seconds: unknown, limit: WaitHooks["limit"]): () => void {
    const { waitSeconds, waits } = this.options.limits;
    // Any other mistake in it is the operation's to word.
    if (typeof seconds === "number" && seconds > waitSeconds && seconds <= limits.durationSeconds) {
      const message = `A request waits at most ${waitSeconds} seconds. Ask again when it returns with nothing.`;
      throw new MemorySyncError("usage", message);
    }
    if (this.metrics.waits >= waits) throw tryLater("Too many requests are waiting. Try again.");
    const { incoming, outgoing } = request;
    const given = call.signal;
    const ending = new AbortController();
    const end = () => ending.abort(new MemorySyncError("usage", "The caller stopped waiting."));
    if (incoming.socket.destroyed || given?.aborted) end();
    outgoing.on("close", end);
    given?.addEventListener("abort", end);
    call.signal = ending.signal;
    call.waiting = {
      limit,
      confirmAccess: () => this.confirm(request).then(() => ending.signal.throwIfAborted()),
      onTimeout: () => outgoing.headersSent || outgoing.setHeader(TIMED_OUT_HEADER, "true"),
    };
    this.metrics.waits++;
    return () => {
      this.metrics.waits--;
      outgoing.off("close", end);
      given?.removeEventListener("abort", end);
    };
  }
}

export function checkServed(name: string): asserts name is OperationName {
  if (!isOperationName(name)) {
    const message = `There is no operation ${JSON.stringify(name.slice(0, 100))}. /openapi.json lists them.`;
    throw new HttpRefusal("usage", message, 404, {});
  }
  if (operations[name].local) {
    throw new HttpRefusal("usage", `A server does not offer ${name}. Run it where the store is.`, 404, {});
  }
}

export const requestIdOf = ({ incoming }: AdmittedRequest): CallOptions => ({
  requestId: (incoming.headers[REQUEST_ID_HEADER] as string | undefined) || undefined,
});
