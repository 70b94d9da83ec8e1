import type { IncomingMessage, ServerResponse } from "node:http";
import { isIP } from "node:net";
import { MemorySyncError } from "../../errors.js";
import { TIMED_OUT_HEADER } from "./protocol.js";
import { replyHeaders } from "./reply.js";

// Only names that no DNS server can point somewhere else.
const loopbackName = /^(localhost|127(\.\d{1,3}){3}|\[::1\])$/;

export interface GuardOptions {
  /** Names besides loopback's that the server goes by; "any" where it never serves without tokens. */
  hosts: readonly string[] | "any";
  /** For a server beyond loopback, which a load balancer's checks call by its address. */
  anyAddress: boolean;
  origins: readonly string[];
}

/**
 * Keeps web pages from using the server through a visitor's browser. The function that it returns gives true
 * when the request may go on, and has otherwise answered it.
 */
export function browserGuard(options: GuardOptions): (request: IncomingMessage, response: ServerResponse) => boolean {
  const hosts = options.hosts === "any" ? undefined : new Set(options.hosts.map(hostNameOf));
  const origins = new Set(options.origins.map(originOf));
  let lastGoodHost: string | undefined;

  return (request, response) => {
    const { host = "", origin } = request.headers;
    if (hosts && host !== lastGoodHost) {
      const name = host.replace(/:\d*$/, "").toLowerCase();
      const isAddress = options.anyAddress && isIP(name.replace(/^\[|\]$/g, "")) !== 0;
      if (!loopbackName.test(name) && !hosts.has(name) && !isAddress) {
        return refuse(response, "The Host header is not a name of this server. Add a name with serve --allow-host.");
      }
      lastGoodHost = host;
    }
    if (origin !== undefined && origins.has(origin)) return allowOrigin(request, response, origin);
    if (!isFromAnotherSite(request)) return true;
    return refuse(response, "Pages of other origins may not use this server. Allow one with serve --allow-origin.");
  };
}

function isFromAnotherSite({ headers, method, url }: IncomingMessage): boolean {
  if (headers.origin !== undefined) return URL.parse(headers.origin)?.host !== headers.host?.toLowerCase();
  // An image or a script tag sends no Origin.
  const site = headers["sec-fetch-site"];
  if (site === undefined || site === "same-origin" || site === "none") return false;
  const isLinkToDashboard = method === "GET" && url?.split("?")[0] === "/" && headers["sec-fetch-dest"] === "document";
  return !isLinkToDashboard;
}

function allowOrigin({ method, headers }: IncomingMessage, response: ServerResponse, origin: string): boolean {
  response.setHeader("access-control-allow-origin", origin);
  response.setHeader("access-control-expose-headers", `${TIMED_OUT_HEADER}, retry-after, www-authenticate`);
  response.setHeader("vary", "origin");
  if (method !== "OPTIONS") return true;
  response.writeHead(204, {
    "access-control-allow-methods": "GET, POST, DELETE",
    "access-control-allow-headers": headers["access-control-request-headers"] ?? "",
    "access-control-max-age": "600",
  });
  response.end();
  return false;
}

function refuse(response: ServerResponse, message: string): false {
  response.writeHead(403, { ...replyHeaders(), connection: "close" });
  response.end(JSON.stringify({ error: new MemorySyncError("forbidden", message) }));
  return false;
}

function hostNameOf(given: string): string {
  const url = /[/*@]/.test(given) ? null : URL.parse(`http://${given}`);
  if (url) return url.hostname;
  throw new MemorySyncError(
    "usage",
    `${JSON.stringify(given)} is not a host name. Give one such as memory.example.com.`,
  );
}

function originOf(given: string): string {
  const url = given.includes("*") ? null : URL.parse(given);
  if (url && url.href === `${url.origin}/`) return url.origin;
  const message = `${JSON.stringify(given)} is not an origin. Name each one in full, as in https://app.example.com.`;
  throw new MemorySyncError("usage", message);
}
