import { MemorySyncError } from "../../errors.js";
import type { Engine } from "./engine.js";

/** Each level may do all that those before it may. */
export const accessLevels = ["read", "agent", "admin"] as const;
export type Access = (typeof accessLevels)[number];

export interface Caller {
  agent?: string | undefined;
  access: Access;
  /** The door has proved who `agent` is (a token, the plugin's host, a pinned MCP server). Otherwise it is declared. */
  proven: boolean;
  /** It is a worker's program, which the `limits` setting binds whatever its access. */
  limited?: boolean | undefined;
}

export interface Progress {
  step: string;
  done: number;
  total?: number | undefined;
}

export interface CallOptions {
  /** Ends a wait. A commit that is under way still finishes. */
  signal?: AbortSignal | undefined;
  /** Makes a repeat of this call return the first one's result and change nothing. */
  requestId?: string | undefined;
  onProgress?: ((progress: Progress) => void) | undefined;
}

/** One call of one operation. */
export interface Call extends CallOptions {
  engine: Engine;
  caller: Caller;
  waiting?: WaitHooks | undefined;
  /** It was made by `onTheSide`. */
  isSide?: true;
}

/** For a door whose callers can lose their access, or need to be told that a wait found nothing. */
export interface WaitHooks {
  /** Runs after each look that found nothing and before each commit, and throws to end the wait. */
  confirmAccess(): Promise<unknown>;
  /** Runs each look, for a door that limits how many run at once. */
  limit?: (<T>(look: () => Promise<T>) => Promise<T>) | undefined;
  onTimeout(): void;
}

/** The author of what is written with no agent named. */
export const OPERATOR = "operator";

/** An admin who has not merely put on an agent's name. */
export const isOperator = ({ access, proven, agent }: Caller): boolean =>
  agent === OPERATOR || (access === "admin" && (proven || agent === undefined));

/** For commits that the fleet makes by itself during a call. They are not what its request id stands for. */
export const onTheSide = ({ engine, signal }: Pick<Call, "engine" | "signal">): Call => ({
  engine,
  signal,
  isSide: true,
  caller: { agent: "", access: "admin", proven: false },
});

export const authorOf = (call: Call): string => call.caller.agent ?? OPERATOR;

/** For operations that mean nothing without an agent. */
export function agentOf({ caller }: Call): string {
  if (caller.agent !== undefined) return caller.agent;
  const message = "Say which agent is calling: --agent NAME or MEMORY_SYNC_AGENT, or memory.as(NAME) in the library.";
  throw new MemorySyncError("usage", message);
}
