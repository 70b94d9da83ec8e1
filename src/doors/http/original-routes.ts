import { hasCode, MemorySyncError } from "../../errors.js";
import { isObject } from "../../json/value.js";
import type { ListedKey } from "../../memory/keys/read-keys.js";
import { originalStats, originalTime, pythonTypes } from "../../operations/original-shapes.js";
import { operations } from "../../operations/table.js";
import { parseBody } from "./bodies.js";
import { declaring, percentDecoded } from "./gate.js";
import { type App, type Exchange, errorReply, jsonReply } from "./reply.js";
import { type AdmittedRequest, requestIdOf, type Service } from "./service.js";

type Route = (service: Service, request: AdmittedRequest, exchange: Exchange) => Promise<Response>;

/** The routes of memory_sync.py, with its bodies and statuses. */
export function addOriginalRoutes(app: App, service: Service): void {
  const add = (methods: string[], path: string, route: Route) =>
    app.on(methods, path, async (exchange) => {
      try {
        return await route(service, await service.admit(exchange.env), exchange);
      } catch (error) {
        if (!(error instanceof MemorySyncError)) throw error;
        return errorReply(error, { error: error.message });
      }
    });
  add(["GET"], "/keys", listKeys);
  add(["GET"], "/count", countByAgent);
  add(["GET"], "/stats", stats);
  add(["GET"], "/schemas", listSchemas);
  add(["GET"], "/read/*", read);
  add(["POST"], "/write", write);
  add(["POST", "DELETE"], "/cleanup", cleanup);
}

const listKeys: Route = async (service, request, { req }) => {
  const found: ListedKey[] = [];
  let cursor: string | undefined;
  do {
    const page = await service.run(request, "keys", { by: req.query("agent") || undefined, cursor });
    found.push(...page.keys);
    cursor = page.cursor ?? undefined;
  } while (cursor !== undefined);
  found.sort((a, b) => Date.parse(b.timestamp) - Date.parse(a.timestamp) || b.revision - a.revision);
  const keys = found.map(({ key, agent_id, timestamp, expires_at, value_type }) => ({
    key,
    agent_id,
    timestamp: originalTime(timestamp),
    ttl: expires_at === undefined ? null : (Date.parse(expires_at) - Date.parse(timestamp)) / 1000,
    value_type: pythonTypes[value_type],
  }));
  return service.reply(request, { total: keys.length, keys }, true);
};

const countByAgent: Route = async (service, request) => {
  const agents = Object.entries((await service.run(request, "stats", {})).agents);
  return jsonReply(Object.fromEntries(agents.flatMap(([id, { key_count }]) => (key_count ? [[id, key_count]] : []))));
};

const stats: Route = async (service, request) => {
  const all = await service.run(request, "stats", {});
  return jsonReply(originalStats(all, request.caller.access === "admin" ? all.location : undefined));
};

const listSchemas: Route = async (service, request) => {
  const schemas = (await service.run(request, "schema.list", {})).schemas.map(({ name }) => name);
  return jsonReply({ schemas, count: schemas.length });
};

const read: Route = async (service, request) => {
  // From the request line, since a key may hold what a parsed URL would tidy away.
  const parts = /^\/read\/([^/?]+)\/([^?]*[^/?])/.exec(request.incoming.url ?? "");
  if (!parts) throw new MemorySyncError("usage", "Use /read/<agent_id>/<key>");
  const [agent_id, key] = parts.slice(1).map((part) => percentDecoded(part, "The path"));
  request.caller = declaring(request.caller, agent_id);
  try {
    return service.reply(request, { key, agent_id, value: (await service.run(request, "read", { key })).value }, true);
  } catch (error) {
    throw hasCode(error, "not_found") ? new MemorySyncError("not_found", "Key not found or expired") : error;
  }
};

function parseWrite(body: Buffer): Record<string, unknown> & { agent_id: string } {
  let fields: unknown;
  try {
    fields = parseBody(body);
  } catch (error) {
    throw hasCode(error, "invalid") ? new MemorySyncError("usage", "Invalid JSON body") : error;
  }
  if (isObject(fields) && fields.agent_id && fields.key && fields.value !== undefined) return fields as never;
  throw new MemorySyncError("usage", "Missing required fields: agent_id, key, value");
}

const write: Route = async (service, request) => {
  const { agent_id, value, ...rest } = parseWrite(await service.readBody(request));
  request.caller = declaring(request.caller, agent_id);
  const input: Record<string, unknown> = { value };
  const ignored: string[] = [];
  for (const [field, given] of Object.entries(rest)) {
    if (!Object.hasOwn(operations.write.input.properties, field)) ignored.push(field);
    else if (given !== null && given !== "") input[field] = given;
  }
  try {
    const { key, warnings, applied, reason } = await service.run(request, "write", input, requestIdOf(request));
    if (ignored.length > 0) warnings.push(`These fields mean nothing to a write: ${ignored.join(", ")}.`);
    const notes = { ...(warnings.length > 0 && { warnings }), ...(applied === false && { applied, reason }) };
    return jsonReply({ status: "written", key, agent_id, ...notes }, 201);
  } catch (error) {
    if (!hasCode(error, "invalid") || input.schema === undefined) throw error;
    const errors = error.issues.length > 0 ? error.issues.map(({ message }) => message) : [error.message];
    return errorReply(error, { error: "Schema validation failed", schema: input.schema, errors });
  }
};

const cleanup: Route = async (service, request) =>
  jsonReply({ status: "ok", removed: (await service.run(request, "cleanup", {})).removed });
