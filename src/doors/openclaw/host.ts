// The part of OpenClaw's plugin API that is used here. Nothing is imported from the host.

export const PLUGIN_ID = "memory-sync";

export interface HostConfig {
  agents?: { entries?: Record<string, unknown> };
  session?: { mainKey?: string };
  plugins?: { entries?: Record<string, { hooks?: { allowConversationAccess?: boolean } }> };
}

/** Who is calling a tool or taking a turn. It comes from the host, never from the model. */
export interface TurnContext {
  agentId?: string;
  sessionKey?: string;
  /** Changes when a person starts the conversation afresh. */
  sessionId?: string;
  messageChannel?: string;
  requesterSenderId?: string;
  senderIsOwner?: boolean;
  conversationReadOrigin?: string;
}

export interface HostTool {
  name: string;
  label: string;
  description: string;
  parameters: object;
  catalogMode: "direct-only";
  /** Runs before the host checks the arguments against `parameters`. */
  prepareArguments(sent: unknown): unknown;
  execute(
    callId: string,
    input: unknown,
    signal?: AbortSignal,
  ): Promise<{ content: { type: "text"; text: string }[]; details: object; isError?: boolean }>;
}

export interface RunOutcome {
  /** Without `endedAt`, a timeout is that of the wait, and the run goes on. */
  status: "ok" | "error" | "timeout" | "pending";
  error?: string;
  endedAt?: number;
  /** The host is still trying another model. */
  pendingError?: boolean;
  /** It waits for agents that it started, and will go on under another run id. */
  yielded?: boolean;
}

export interface SessionMessage {
  timestamp?: number;
  /** On a reply of the model. */
  usage?: { input?: number; output?: number; cacheWrite?: number; cost?: { total?: number } };
}

export interface HostRuntime {
  config: { current(): HostConfig };
  state: { resolveStateDir(): string };
  subagent: {
    run(request: { sessionKey: string; message: string; deliver: false }): Promise<{ runId: string }>;
    waitForRun(request: { runId: string; timeoutMs: number }): Promise<RunOutcome>;
    getSessionMessages(request: { sessionKey: string; limit: number }): Promise<{ messages: SessionMessage[] }>;
    deleteSession(request: { sessionKey: string; deleteTranscript: false }): Promise<void>;
  };
  system: {
    enqueueSystemEvent(text: string, to: { sessionKey: string; agentId: string }): unknown;
    requestHeartbeat(request: Record<"source" | "intent" | "reason" | "sessionKey" | "agentId", string>): void;
  };
}

/** Commander's. */
export interface HostCommand {
  command(name: string): HostCommand;
  description(text: string): HostCommand;
  helpOption(enabled: false): HostCommand;
  allowUnknownOption(): HostCommand;
  passThroughOptions(): HostCommand;
  argument(name: string): HostCommand;
  action(run: (words: string[]) => Promise<void>): HostCommand;
}

export interface Host {
  registrationMode: string;
  config: HostConfig;
  pluginConfig?: unknown;
  runtime: HostRuntime;
  logger: Record<"info" | "warn", (message: string) => void>;
  registerTool(make: (context: TurnContext) => HostTool, options: { name: string }): void;
  registerService(service: { id: string; start(): Promise<void>; stop(): Promise<void> }): void;
  registerCli(add: (context: { program: HostCommand }) => void, options: { descriptors: object[] }): void;
  on(hook: string, handle: (event: { reason?: string }, context: TurnContext) => unknown): void;
}

/** A host with no roster has one agent, `main`. */
export function agentsOf({ runtime }: Host): string[] {
  const entries = runtime.config.current().agents?.entries;
  return entries ? Object.keys(entries).map((id) => id.toLowerCase()) : ["main"];
}

export function mainSessionOf({ runtime }: Host, agent: string): string {
  return `agent:${agent}:${runtime.config.current().session?.mainKey?.trim().toLowerCase() || "main"}`;
}

/** A conversation for one attempt. The random end keeps it new when a task's id is used again. */
export function newRunSession(agent: string, taskId: string): string {
  const name = taskId.slice(0, 40).replace(/\W+/g, "-").toLowerCase();
  return `agent:${agent}:subagent:fleet-${name}-${crypto.randomUUID().slice(0, 8)}`;
}

export const isSubagentSession = (sessionKey = ""): boolean => /^agent:[^:]+:subagent:/.test(sessionKey);
export const isRunSession = (sessionKey = ""): boolean => /^agent:[^:]+:subagent:fleet-/.test(sessionKey);

/**
 * Whether a person, or a schedule of theirs, began this turn. `senderIsOwner` alone does not say so:
 * a heartbeat, which is how a nudge arrives, runs in the name of whoever would get its reply.
 */
export function isAskedFor(turn: TurnContext): boolean {
  if (isSubagentSession(turn.sessionKey)) return false;
  const isScheduled = /^agent:[^:]+:cron:/.test(turn.sessionKey ?? "");
  const isDirect = turn.messageChannel === "webchat" || turn.conversationReadOrigin === "direct-operator";
  return isScheduled || Boolean(turn.requesterSenderId) || (isDirect && turn.senderIsOwner === true);
}
