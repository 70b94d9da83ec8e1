import { relative } from "node:path";
import { type FindOptions, findStore, isServerUrl, type Surroundings } from "../../config/find-store.js";
import { MemorySyncError } from "../../errors.js";
import { Engine } from "../../memory/calls/engine.js";
import { type Connection, localConnection, OWNER, type Trust } from "../../operations/connection.js";
import { refuseUnexpanded } from "../../text/unexpanded-variable.js";

export interface OpenOptions extends FindOptions {
  /** For a server that requires one. */
  token?: string | undefined;
  /** Gets the few things that a person must be told, such as that the store has moved. They go to stderr otherwise. */
  onNotice?: ((message: string) => void) | undefined;
  /** Milliseconds added to the store's clock, so that tests can pass time without sleeping. */
  clockOffset?: (() => number) | undefined;
}

const printNotice = (message: string) => void process.stderr.write(`memory-sync: ${message}\n`);

/** Finds the store and connects to it. The store itself is opened by the first call. */
export async function connect(options: OpenOptions, surroundings: Surroundings, given?: Trust): Promise<Connection> {
  const { token, onNotice = printNotice, clockOffset, ...where } = options;
  // A worker sets this for its program, whose calls are then under an agent's limits.
  const trust = surroundings.env.MEMORY_SYNC_ATTEMPT ? { ...(given ?? OWNER), limited: true } : given;
  const found = await findStore(where, surroundings);
  const { path, url, backend } = found.settings;
  refuseUnexpanded(path && relative(surroundings.cwd, path), "The store's path");
  refuseUnexpanded(url, "The store's URL");
  if (isServerUrl(url)) {
    if (backend) throw new MemorySyncError("usage", "A server has its own backend. Leave out the backend.");
    const unused = (["durability", "history", "reviewBy", "budget", "limits"] as const).filter(
      (name) => name in found.settings,
    );
    if (unused.length > 0)
      onNotice(`A server goes by its own config, so this has no effect here: ${unused.join(", ")}.`);
    const { RemoteConnection } = await import("../client/remote-connection.js");
    const secret = token ?? (surroundings.env.MEMORY_SYNC_TOKEN || undefined);
    refuseUnexpanded(secret, "The token");
    return new RemoteConnection({ url, token: secret, trust });
  }
  return localConnection(new Engine(found, { notify: onNotice, clockOffset }), trust);
}
