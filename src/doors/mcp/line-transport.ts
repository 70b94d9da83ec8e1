import type { Readable, Writable } from "node:stream";
import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from "@modelcontextprotocol/server";
import { messageOf } from "../../errors.js";
import { isObject } from "../../json/value.js";
import { decodeText } from "../../text/decode.js";
import {
  failure,
  INVALID_REQUEST,
  idAtEdges,
  idIn,
  MESSAGE_BYTES,
  PARSE_ERROR,
  parseMessage,
  tooLarge,
} from "./messages.js";

const NEWLINE = 0x0a;
const EDGE_BYTES = 256;

/**
 * MCP's stdio framing. The SDK's own transport rounds large integers, passes over a malformed line in silence,
 * hangs up on a long one, and drops the replies that are under way when its input ends.
 */
export class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  /** Resolves when no more messages will come. */
  readonly ended: Promise<void>;
  private parts: Buffer[] = [];
  private size = 0;
  private readonly unanswered = new Set<unknown>();
  private onAnswered: (() => void) | undefined;

  constructor(
    private readonly input: Readable,
    private readonly output: Writable,
  ) {
    this.ended = new Promise((resolve) => {
      const end = () => resolve();
      input
        .on("end", () => this.endLine())
        .on("end", end)
        .on("close", end)
        .on("error", end);
      output.on("error", end);
    });
  }

  async start(): Promise<void> {
    this.input.on("data", (chunk: Buffer) => {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, start)) {
        this.keep(chunk.subarray(start, end));
        this.endLine();
        start = end + 1;
      }
      if (start < chunk.length) this.keep(chunk.subarray(start));
    });
  }

  async send(message: object): Promise<void> {
    // A host that stops reading must not make replies pile up here.
    if (!this.output.write(`${JSON.stringify(message)}\n`) && !this.input.isPaused()) {
      this.input.pause();
      this.output.once("drain", () => this.input.resume());
    }
    if ("id" in message && !("method" in message)) this.settle(message.id);
  }

  /** Resolves once every request so far has had its reply. */
  answered(): Promise<void> {
    return new Promise((resolve) => {
      this.onAnswered = resolve;
      if (this.unanswered.size === 0) resolve();
    });
  }

  async close(): Promise<void> {
    this.input.destroy();
    this.onclose?.();
  }

  private settle(id: unknown): void {
    if (this.unanswered.delete(id) && this.unanswered.size === 0) this.onAnswered?.();
  }

  private keep(part: Buffer): void {
    this.size += part.length;
    // Of a message that is too long, only the edges are kept.
    if (this.size > MESSAGE_BYTES) this.parts.splice(1, this.parts.length - 2);
    this.parts.push(part);
  }

  private endLine(): void {
    const { parts, size } = this;
    this.parts = [];
    this.size = 0;
    if (size > MESSAGE_BYTES) {
      const edges = Buffer.concat(parts);
      const id = idAtEdges(edges.subarray(0, EDGE_BYTES).toString(), edges.subarray(-EDGE_BYTES).toString());
      return void this.send(failure(id, INVALID_REQUEST, tooLarge().message));
    }
    let text = "";
    let message: unknown;
    try {
      text = decodeText(parts.length === 1 ? (parts[0] as Buffer) : Buffer.concat(parts), "The message");
      if (text.trim() === "") return;
      message = parseMessage(text);
    } catch (error) {
      return void this.send(failure(idIn(text), PARSE_ERROR, messageOf(error)));
    }
    this.deliver(message, text);
  }

  private deliver(message: unknown, text: string): void {
    try {
      parseJSONRPCMessage(message);
    } catch {
      return void this.send(failure(idIn(text), INVALID_REQUEST, "The message is not one of JSON-RPC 2.0."));
    }
    const { id, method, params } = message as Record<string, unknown>;
    if (method === "notifications/cancelled" && isObject(params)) this.settle(params.requestId);
    // A subscription has no reply to wait for.
    else if (id !== undefined && method !== undefined && method !== "subscriptions/listen") this.unanswered.add(id);
    this.onmessage?.(message as JSONRPCMessage);
  }
}
