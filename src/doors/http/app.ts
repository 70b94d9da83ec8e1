import { Hono } from "hono";
import { MemorySyncError } from "../../errors.js";
import { operations } from "../../operations/table.js";
import { VERSION } from "../../version.js";
import { parseBody } from "./bodies.js";
import { serveDashboard } from "./dashboard.js";
import { streamEvents } from "./events.js";
import { addMcpRoute } from "./mcp-route.js";
import { openApiDocument } from "./openapi.js";
import { addOriginalRoutes } from "./original-routes.js";
import { type App, errorReply, HttpRefusal, jsonReply, replyHeaders } from "./reply.js";
import { checkServed, requestIdOf, type Service } from "./service.js";

const getOnly = new Set(["events", "whoami"]);

const wrongMethod = (allow: string, path: string) =>
  new HttpRefusal("usage", `Use ${allow} for ${path}.`, 405, { allow });

/** The routes. Each request has passed the browser guard; a route that calls `service.admit` also needs a token. */
export function createApp(service: Service): App {
  const app: App = new Hono({ strict: false });

  app.post("/v1/:operation", async ({ env, req }) => {
    const request = await service.admit(env);
    const name = req.param("operation");
    if (getOnly.has(name)) throw wrongMethod("GET", req.path);
    checkServed(name);
    if (env.incoming.url?.includes("?")) {
      throw new MemorySyncError("usage", "An operation takes its input as a JSON body, not in the query.");
    }
    const input = parseBody(await service.readBody(request));
    const output = await service.run(request, name, input, requestIdOf(request));
    const reply = service.reply(request, output, operations[name].access === "read");
    await service.replies.together();
    return reply;
  });

  app.get("/v1/events", (exchange) => streamEvents(service, exchange));

  app.get("/v1/whoami", async ({ env }) => {
    const { agent = null, access, proven } = (await service.admit(env)).caller;
    return jsonReply({ agent, access, proven, version: VERSION });
  });

  app.get("/health", async () => {
    const { store } = service.engine;
    try {
      service.checkRunning();
      await store.head();
      return jsonReply({ status: "ok", backend: store.location.backend });
    } catch (error) {
      const { code, message } = service.shown(error, undefined);
      return jsonReply({ status: code, backend: store.location.backend, error: message }, 503);
    }
  });

  app.get("/metrics", async ({ env }) => {
    const stats = await service.run(await service.admit(env), "stats", {}).catch(() => undefined);
    return new Response(service.metrics.exposition(stats), { headers: replyHeaders("text/plain; version=0.0.4") });
  });

  app.get("/openapi.json", async ({ env }) => {
    await service.admit(env);
    return jsonReply(openApiDocument());
  });

  addOriginalRoutes(app, service);
  addMcpRoute(app, service);
  serveDashboard(app);

  app.notFound(async ({ env, req }) => {
    await service.admit(env);
    if (["/health", "/metrics", "/openapi.json"].includes(req.path)) throw wrongMethod("GET", req.path);
    if (!req.path.startsWith("/v1/")) return jsonReply({ error: `Not found: ${req.path}` }, 404);
    const name = req.path.slice("/v1/".length);
    if (!getOnly.has(name)) checkServed(name);
    throw wrongMethod(getOnly.has(name) ? "GET" : "POST", req.path);
  });

  app.onError((error) => errorReply(error instanceof MemorySyncError ? error : service.shown(error, undefined)));
  return app;
}
