import { createRequire } from "node:module";
import { join } from "node:path";
import { serveStatic } from "@hono/node-server/serve-static";
import type { MiddlewareHandler } from "hono";
import type { App } from "./reply.js";

/** Found through the package's own name, since this file lies at one depth as source and at another in a bundle. */
const root = () => join(createRequire(import.meta.url).resolve("memory-sync/package.json"), "../dist/dashboard");

/** Nothing inline, nothing from elsewhere, and no way for a script to turn text into markup. */
const policy = [
  "default-src 'none'",
  ...["script", "style", "img", "font", "connect"].map((kind) => `${kind}-src 'self'`),
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

const headers = {
  "content-security-policy": policy,
  "x-content-type-options": "nosniff",
  // Under no-referrer, some browsers send the page's own requests with the Origin "null".
  "referrer-policy": "same-origin",
  "cache-control": "no-cache",
};

const addHeaders: MiddlewareHandler = (exchange, next) => {
  for (const [name, value] of Object.entries(headers)) exchange.header(name, value);
  return next();
};

/** The files hold nothing from the store, so they need no token: the page asks for one. */
export function serveDashboard(app: App): void {
  app.on("GET", ["/", "/assets/:file{[a-z]+\\.[a-z0-9]+}"], addHeaders, serveStatic({ root: root() }));
}
