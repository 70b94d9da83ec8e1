import type { Caller, CallOptions } from "../memory/calls/call.js";
import type { Engine } from "../memory/calls/engine.js";
import { scopedId } from "../memory/calls/request-id.js";
import { execute } from "./execute.js";
import type { InputOf, OperationName, OutputOf } from "./table.js";

export interface ConnectionCallOptions extends CallOptions {
  agent?: string | undefined;
  /** The call is made for a worker's program, so the `limits` setting binds it. */
  limited?: boolean | undefined;
}

/** A way to run operations, in this process or on a server. Doors built on it work with either. */
export interface Connection {
  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: ConnectionCallOptions,
  ): Promise<OutputOf<Name>>;
  /** Ends waits as if they had timed out, lets other calls finish, and saves read counts. */
  close(): Promise<void>;
  readonly closed: boolean;
  /** Only when the store is open in this process. */
  readonly engine?: Engine;
}

export type Trust = Omit<Caller, "agent">;

/** Whoever can open a store can do anything to it, and says who they are. */
export const OWNER: Trust = { access: "admin", proven: false };

function requestIdFor(id: string, name: string, input: unknown): string | undefined {
  try {
    return scopedId(id, name, input);
  } catch {
    // The input is not JSON, which the operation refuses in better words.
    return undefined;
  }
}

export function localConnection(engine: Engine, trust: Trust = OWNER): Connection {
  return {
    engine,
    call(name, input, { agent, limited = trust.limited, signal, requestId: id, onProgress } = {}) {
      const requestId = id === undefined ? undefined : requestIdFor(id, name, input);
      return execute(name, input, {
        engine,
        caller: { agent, access: trust.access, proven: trust.proven, limited },
        signal,
        requestId,
        onProgress,
      });
    },
    close: () => engine.close(),
    get closed() {
      return engine.isClosing;
    },
  };
}
