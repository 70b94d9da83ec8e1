import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { type AddressInfo, BlockList } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { MemorySyncError, messageOf } from "../../errors.js";
import { limits } from "../../limits.js";
import type { Engine } from "../../memory/calls/engine.js";
import type { Connection } from "../../operations/connection.js";
import type { Location } from "../../storage/backend.js";
import { shellWords } from "../../text/shell-words.js";
import { createApp } from "./app.js";
import { browserGuard } from "./browser-guard.js";
import { MAKE_A_TOKEN } from "./gate.js";
import { errorReply } from "./reply.js";
import { type ServerLimits, Service } from "./service.js";

export interface ServerOptions {
  /** 0 takes any free port. */
  port: number;
  host?: string | undefined;
  /** Names that a proxy or DNS gives this server. With any, tokens are needed. */
  allowHosts?: readonly string[] | undefined;
  /** Web pages that may call it. */
  allowOrigins?: readonly string[] | undefined;
  /** A token that is never stored, with the access of whoever opens the store. With it, tokens are needed. */
  secret?: string | undefined;
  limits?: Partial<ServerLimits> | undefined;
  sweepMs?: number | undefined;
  log(message: string): void;
}

export interface RunningServer {
  url: string;
  location: Location;
  needsTokens: boolean;
  /** Ends waits and streams, lets requests finish, and closes the connection that it was given. */
  close(): Promise<void>;
}

export async function startServer(connection: Connection, options: ServerOptions): Promise<RunningServer> {
  const { engine } = connection;
  if (!engine) throw new MemorySyncError("usage", "A server needs a store: give a path or a postgres:// URL.");
  const { host = "127.0.0.1", port, allowHosts = [], allowOrigins = [], secret, log } = options;
  const { address, isLoopback } = await resolveHost(host);
  const isReachable = !isLoopback || allowHosts.length > 0;
  const hosts = isLoopback ? [...allowHosts, ...(host.includes(":") ? [] : [host])] : allowHosts;
  const guard = browserGuard({
    hosts: hosts.length > 0 || isLoopback ? hosts : "any",
    anyAddress: !isLoopback,
    origins: allowOrigins,
  });

  const serverLimits = { ...limits.server, ...options.limits };
  const service = new Service(engine, {
    needsTokens: isReachable || secret !== undefined,
    secret,
    limits: serverLimits,
    log,
  });
  const tokens = await service.gate.tokens();
  if (isReachable && tokens?.size === 0) {
    const where = isLoopback ? `as ${allowHosts[0]}` : `on ${host}`;
    const message = `Other machines can reach a server ${where}, so it needs tokens. Make one first: ${MAKE_A_TOKEN} ${flagsFor(engine.store.location)}`;
    throw new MemorySyncError("usage", message);
  }

  const route = getRequestListener(createApp(service).fetch, {
    errorHandler: (error) => errorReply(new MemorySyncError("usage", `The request is malformed: ${messageOf(error)}.`)),
  });
  const timeouts = { headersTimeout: 20_000, keepAliveTimeout: 75_000, connectionsCheckingInterval: 5000 };
  const server = createServer({ ...timeouts, keepAlive: true, keepAliveInitialDelay: 15_000 }, (request, response) => {
    if (guard(request, response)) void route(request, response);
  });
  server.on("connection", (socket) => service.connections.add(socket));
  // For a connection that is silent for longer than any wait.
  server.timeout = 2 * limits.server.waitSeconds * 1000;
  await listen(server, address, port);
  server.on("error", (error) => service.logOnce(error.message));

  const sweeper = setInterval(() => sweep(engine, service), options.sweepMs ?? 60_000).unref();
  let closing: Promise<void> | undefined;
  const shutDown = async () => {
    clearInterval(sweeper);
    service.isStopping = true;
    engine.store.wakeUps.close();
    await drain(server, serverLimits.shutdownMs);
    await connection.close();
  };
  const shownHost = address.includes(":") ? `[${address}]` : address;
  return {
    url: `http://${shownHost}:${(server.address() as AddressInfo).port}`,
    location: engine.store.location,
    needsTokens: tokens !== undefined,
    close: () => (closing ??= shutDown()),
  };
}

/** A database's URL may hold a password. */
const flagsFor = (location: Location) =>
  location.backend === "postgres"
    ? "--url DATABASE_URL"
    : shellWords(["--backend", location.backend, "--path", location.path]);

async function resolveHost(host: string): Promise<{ address: string; isLoopback: boolean }> {
  const found = host === "" ? undefined : await lookup(host.replace(/^\[(.*)\]$/, "$1")).catch(() => undefined);
  if (!found) throw new MemorySyncError("usage", `${JSON.stringify(host)} is not an address or a known host name.`);
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  return { address: found.address, isLoopback: loopback.check(found.address, found.family === 6 ? "ipv6" : "ipv4") };
}

async function listen(server: Server, host: string, port: number): Promise<void> {
  try {
    await once(server.listen({ host, port, backlog: limits.server.connections }), "listening");
  } catch (error) {
    const message = `Cannot listen on ${host} port ${port} (${messageOf(error)}). Choose another --port or --host.`;
    throw new MemorySyncError("unavailable", message);
  }
}

async function sweep(engine: Engine, service: Service): Promise<void> {
  engine.enter();
  try {
    await engine.store.read((backend) => backend.sweep({ unasked: true }));
  } catch (error) {
    service.logOnce(`Expired keys were not removed: ${messageOf(error)}`);
  } finally {
    engine.leave();
  }
}

async function drain(server: Server, graceMs: number): Promise<void> {
  // A connection whose reply has just gone out would otherwise be kept alive.
  const closeIdle = setInterval(() => server.closeIdleConnections(), 10);
  const giveUp = setTimeout(() => server.closeAllConnections(), graceMs);
  await once(server.close(), "close");
  clearInterval(closeIdle);
  clearTimeout(giveUp);
}
