import { once } from "node:events";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { MemorySyncError } from "../../errors.js";
import { stringifyJson } from "../../json/stringify.js";
import { backOff } from "../../time/back-off.js";
import { declaring } from "./gate.js";
import { type Exchange, replyHeaders, tryLater } from "./reply.js";
import type { AdmittedRequest, Service } from "./service.js";

/** Often enough that proxies keep the stream open. */
const HEARTBEAT_SECONDS = 15;
const PAGE_ROWS = 200;

/** The change feed as server-sent events. It reads on only when the reader has taken what was sent. */
export async function streamEvents(service: Service, exchange: Exchange): Promise<Response> {
  const request = await service.admit(exchange.env);
  const { agent, after: given, ...filter } = exchange.req.query();
  request.caller = declaring(request.caller, agent);
  const after = exchange.req.header("last-event-id") || given;
  if (after !== undefined && !/^\d{1,15}$/.test(after)) {
    throw new MemorySyncError("usage", "Last-Event-ID and after take the id of an event, which is a whole number.");
  }
  const unknown = Object.keys(filter).find((name) => name !== "prefix" && name !== "kind");
  if (unknown !== undefined) {
    throw new MemorySyncError("usage", `The feed takes after, prefix, kind and agent, not ${JSON.stringify(unknown)}.`);
  }

  const query = { ...filter, limit: PAGE_ROWS };
  const from = after === undefined ? { from_now: true } : { after: Number(after) };
  // Before the headers, so that a bad filter or a trimmed cursor gets its own status.
  const start = await service
    .run(request, "changes", { ...query, ...from, limit: 1 })
    .then(({ changes: [first], cursor }) => from.after ?? (first ? first.revision - 1 : cursor));
  if (service.metrics.streams >= service.options.limits.streams)
    throw tryLater("Too many streams are open. Try again.");

  const { outgoing, incoming } = request;
  outgoing.writeHead(200, { ...replyHeaders("text/event-stream"), "x-accel-buffering": "no", connection: "close" });
  if (incoming.method === "HEAD") outgoing.end();
  else {
    outgoing.write(`retry: 1000\nid: ${start}\nevent: ready\ndata: {"cursor":${start}}\n\n`);
    await follow(service, request, query, start);
  }
  return RESPONSE_ALREADY_SENT;
}

async function follow(service: Service, request: AdmittedRequest, query: object, start: number): Promise<void> {
  const { outgoing } = request;
  const gone = new AbortController();
  outgoing.on("close", () => gone.abort());
  outgoing.on("timeout", () => {
    service.metrics.droppedStreams++;
    outgoing.destroy();
  });
  const { waitSeconds, slowReaderMs } = service.options.limits;
  const wait = Math.min(HEARTBEAT_SECONDS, waitSeconds);
  service.metrics.streams++;
  try {
    for (let after = start, refusals = 0; !service.isStopping && !outgoing.destroyed; ) {
      const sent = await sendPage(service, request, { ...query, after, wait });
      refusals = sent === undefined ? refusals + 1 : 0;
      after = sent ?? after;
      if (refusals > 0) await backOff(refusals, { firstMs: 200, longestMs: 10_000 }, gone.signal);
      if (outgoing.writableNeedDrain) await once(outgoing.setTimeout(slowReaderMs), "drain", { signal: gone.signal });
      outgoing.setTimeout(0);
      service.replies.release(request);
    }
    outgoing.end();
  } catch (error) {
    if (outgoing.destroyed) return;
    const failure = stringifyJson({ error: service.shown(error, request.caller).toJSON() });
    outgoing.setTimeout(slowReaderMs).end(`event: failure\ndata: ${failure}\n\n`);
  } finally {
    service.replies.release(request);
    service.metrics.streams--;
  }
}

/** Gives the next cursor, or undefined if there was no room. The page is not kept while a reader is waited for. */
async function sendPage(service: Service, request: AdmittedRequest, query: object): Promise<number | undefined> {
  const { changes, cursor } = await service.run(request, "changes", query);
  const events = changes.map((change) => `id: ${change.revision}\nevent: change\ndata: ${stringifyJson(change)}\n\n`);
  const body = service.replies.hold(request, events.join("") || `id: ${cursor}\n\n`, true);
  if (body === undefined) return undefined;
  request.outgoing.write(body);
  return cursor;
}
