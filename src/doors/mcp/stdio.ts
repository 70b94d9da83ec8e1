import type { Readable, Writable } from "node:stream";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Conversation } from "../tools/conversation.js";
import { LineTransport } from "./line-transport.js";
import { type CallTool, toolServer } from "./server.js";

export interface Pipes {
  input: Readable;
  output: Writable;
  /** Stops the server as the end of its input does. */
  signal: AbortSignal;
}

/** Serves one conversation until its input ends. Waits then stop, and every other call is finished and answered. */
export async function serveOverStdio(conversation: Conversation, { input, output, signal }: Pipes): Promise<void> {
  const transport = new LineTransport(input, output);
  const ending = new AbortController();
  const call: CallTool = (name, sent, request) => {
    const waits = (sent as { wait?: unknown } | undefined)?.wait !== undefined;
    return conversation.call(name, sent, {
      signal: waits ? AbortSignal.any([request.signal, ending.signal]) : request.signal,
    });
  };
  const server = serveStdio(() => toolServer(conversation, call), { transport });
  await Promise.race([transport.ended, new Promise((resolve) => signal.addEventListener("abort", resolve))]);
  ending.abort(new Error("The server is stopping."));
  await transport.answered();
  await server.close();
}
