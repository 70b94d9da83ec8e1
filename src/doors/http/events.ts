import { once } from "node:events";
import { RESPONSE_ALREADY_SENT } from "@hono/node-server/utils/response";
import { MemorySyncError } from "../../errors.js";
import { stringifyJson } from "../../json/stringify.js";
import type { OutputOf } from "../../operations/table.js";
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
  const first = await service.run(request, "changes", { ...query, ...from });
  if (service.metrics.streams >= service.options.limits.streams)
    throw tryLater("Too many streams are open. Try again.");

  const { outgoing, incoming } = request;
  outgoing.writeHead(200, { ...replyHeaders("text/event-stream"), "x-accel-buffering": "no", connection: "close" });
  if (incoming.method === "HEAD") outgoing.end();
  else {
    const start = from.after ?? (first.changes[0] ? first.changes[0].revision - 1 : first.cursor);
    outgoing.write(`retry: 1000\nid: ${start}\nevent: ready\ndata: {"cursor":${start}}\n\n`);
    await follow(service, request, query, first);
  }
  return RESPONSE_ALREADY_SENT;
}

async function follow(
  service: Service,
  request: AdmittedRequest,
  query: object,
  first: OutputOf<"changes">,
): Promise<void> {
  const { outgoing } = request;
  const wait = Math.min(HEARTBEAT_SECONDS, service.options.limits.waitSeconds);
  service.metrics.streams++;
  try {
    for (let page = first; !service.isStopping && !outgoing.destroyed; ) {
      if (page.changes.length === 0) await send(service, request, `id: ${page.cursor}\n\n`);
      for (const change of page.changes) {
        await send(service, request, `id: ${change.revision}\nevent: change\ndata: ${stringifyJson(change)}\n\n`);
      }
      page = await service.run(request, "changes", { ...query, after: page.cursor, wait });
    }
    outgoing.end();
  } catch (error) {
    if (outgoing.destroyed) return;
    outgoing.end(
      `event: failure\ndata: ${stringifyJson({ error: service.shown(error, request.caller).toJSON() })}\n\n`,
    );
  } finally {
    service.metrics.streams--;
  }
}

async function send(service: Service, request: AdmittedRequest, text: string): Promise<void> {
  const { outgoing } = request;
  if (outgoing.write(text)) return;
  const gone = new AbortController();
  const onClose = () => gone.abort();
  if (outgoing.destroyed) onClose();
  outgoing.on("close", onClose);
  const timer = setTimeout(() => {
    service.metrics.droppedStreams++;
    outgoing.destroy();
  }, service.options.limits.slowReaderMs);
  try {
    await once(outgoing, "drain", { signal: gone.signal });
  } finally {
    clearTimeout(timer);
    outgoing.off("close", onClose);
  }
  await service.confirm(request);
}
