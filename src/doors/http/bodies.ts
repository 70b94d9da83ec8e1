import { isUtf8 } from "node:buffer";
import type { IncomingMessage } from "node:http";
import type { HttpBindings } from "@hono/node-server";
import { MemorySyncError } from "../../errors.js";
import { parseUserJson } from "../../json/parse.js";
import type { Json } from "../../json/value.js";
import { decodeText } from "../../text/decode.js";
import { tryLater } from "./reply.js";

/** Bodies up to this size are bounded well enough by the limit on connections. */
export const SMALL_BYTES = 64 * 1024;

export const hasSmallBody = ({ headers }: IncomingMessage): boolean => Number(headers["content-length"]) <= SMALL_BYTES;

/** Reads requests' bodies, within a limit for each and one for all together. */
export class Bodies {
  private heldBytes = 0;

  constructor(private readonly limits: { bodyBytes: number; heldBodyBytes: number }) {}

  read({ incoming, outgoing }: HttpBindings): Promise<Buffer> {
    return new Promise((resolve, reject) => {
      const cutShort = () => reject(new MemorySyncError("usage", "The request ended before its body did."));
      if (incoming.destroyed) return cutShort();
      if (Number(incoming.headers["content-length"]) > this.limits.bodyBytes) return reject(this.tooLarge());
      const chunks: Buffer[] = [];
      let size = 0;
      let held = 0;
      const onData = (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > SMALL_BYTES) {
          if (held === 0) outgoing.once("close", () => (this.heldBytes -= held));
          this.heldBytes += size - held;
          held = size;
        }
        if (size <= this.limits.bodyBytes && (held === 0 || this.heldBytes <= this.limits.heldBodyBytes)) return;
        incoming.off("data", onData);
        this.heldBytes -= held;
        held = chunks.length = 0;
        reject(
          size > this.limits.bodyBytes ? this.tooLarge() : tryLater("Too many large requests at once. Try again."),
        );
      };
      incoming.on("data", onData).on("error", cutShort);
      incoming.on("end", () => resolve(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks)));
    });
  }

  private tooLarge(): MemorySyncError {
    return new MemorySyncError("too_large", `A request's body is at most ${this.limits.bodyBytes} bytes. Split it up.`);
  }
}

/** No body is an empty input. */
export function parseBody(body: Buffer): Json {
  if (body.length === 0) return {};
  return parseUserJson(isUtf8(body) ? body.toString() : decodeText(body, "The body"), "The body");
}
