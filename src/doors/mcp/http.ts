import { createMcpHandler } from "@modelcontextprotocol/server";
import { messageOf } from "../../errors.js";
import { isObject } from "../../json/value.js";
import type { Connection } from "../../operations/connection.js";
import { decodeText } from "../../text/decode.js";
import { Conversation } from "../tools/conversation.js";
import { failure, INVALID_REQUEST, idIn, MESSAGE_BYTES, PARSE_ERROR, parseMessage, tooLarge } from "./messages.js";
import { type CallTool, toolServer } from "./server.js";
import { newSession, type Session, Sessions } from "./sessions.js";

export interface McpCaller {
  /** With the trust of this request's token. It is not kept, so a session never outlasts or outranks a token. */
  connection: Connection;
  agent: string;
  /** Ends this request's waits, as when its token is revoked. */
  signal?: AbortSignal | undefined;
}

const SESSION_HEADER = "mcp-session-id";

const refusal = (status: number, message: string, code = INVALID_REQUEST, id: string | number | null = null) =>
  Response.json(failure(id, code, message), { status });

/** As bytes, since the SDK's reader replaces what is not UTF-8. Undefined past the limit. */
async function bodyOf({ body }: Request): Promise<Buffer | undefined> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of body ?? []) {
    size += part.length;
    if (size > MESSAGE_BYTES) return undefined;
    parts.push(part);
  }
  return Buffer.concat(parts);
}

function callsIn(session: Session, conversation: Conversation, callerGone: AbortSignal | undefined): CallTool {
  return async (name, input, { id, signal: requestGone }) => {
    const call = new AbortController();
    const stop = () => call.abort();
    const causes = callerGone ? [requestGone, callerGone] : [requestGone];
    for (const cause of causes) cause.aborted ? stop() : cause.addEventListener("abort", stop);
    session.running.set(id, call);
    try {
      return await conversation.call(name, input, { signal: call.signal });
    } finally {
      session.running.delete(id);
      for (const cause of causes) cause.removeEventListener("abort", stop);
    }
  };
}

/**
 * Streamable HTTP, for one server's `/mcp`. Whoever mounts it checks Host, Origin and the token first.
 * The SDK serves each request by itself; a session adds only remembered attempts and cancellation. Callers with
 * none (the 2026 protocol has none) name their `attempt`, and cancel by hanging up.
 */
export class McpEndpoint {
  private readonly sessions = new Sessions();

  async fetch(request: Request, caller: McpCaller): Promise<Response> {
    const { agent } = caller;
    const id = request.headers.get(SESSION_HEADER);
    const session = id === null ? newSession(agent) : this.sessions.find(id, agent);
    if (!session) return refusal(404, "This session has ended, or is another agent's. Initialize a new one.");
    if (request.method === "DELETE" && id !== null) {
      this.sessions.end(id);
      return new Response(null, { status: 204 });
    }
    if (request.method !== "POST") {
      const response = refusal(405, "Send MCP messages by POST. This server starts no stream of its own.");
      response.headers.set("allow", "POST, DELETE");
      return response;
    }

    const body = await bodyOf(request);
    if (!body) return refusal(413, tooLarge().message);
    let text = "";
    let parsedBody: unknown;
    try {
      text = decodeText(body, "The message");
      parsedBody = parseMessage(text);
    } catch (error) {
      return refusal(400, messageOf(error), PARSE_ERROR, idIn(text));
    }
    const { method, params } = isObject(parsedBody) ? parsedBody : ({} as Record<string, unknown>);
    if (method === "notifications/cancelled" && isObject(params)) session.running.get(params.requestId)?.abort();

    const conversation = new Conversation(caller.connection, agent, session.attempts);
    // A stream has keep-alives. Hosts and proxies give up on a request that stays silent.
    const waits = isObject(params) && isObject(params.arguments) && params.arguments.wait;
    const handler = createMcpHandler(() => toolServer(conversation, callsIn(session, conversation, caller.signal)), {
      responseMode: waits ? "sse" : "auto",
    });
    const response = await handler.fetch(request, { parsedBody });
    if (method === "initialize" && response.ok) response.headers.set(SESSION_HEADER, this.sessions.open(agent));
    return response;
  }
}
