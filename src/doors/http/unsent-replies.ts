import type { HttpBindings } from "@hono/node-server";
import { SMALL_BYTES } from "./bodies.js";

/** Counts the large replies that their readers have not yet taken, and drops a reader that has stopped. */
export class UnsentReplies {
  private readonly bytesOf = new Map<HttpBindings, number>();
  private burst: Promise<void> | undefined;

  constructor(private readonly limits: { heldReplyBytes: number; slowReaderMs: number }) {}

  /**
   * What to write, or undefined if there is no room for it. Replies that cannot be asked for again have as much room
   * once more, so that stalled readers cannot take it.
   */
  hold(request: HttpBindings, text: string, canRepeat: boolean): string | Buffer | undefined {
    const { outgoing } = request;
    // A pipelined reply has no socket yet, and one connection can queue any number of those.
    if (text.length <= SMALL_BYTES && outgoing.socket) return text;
    let held = 0;
    for (const [other, bytes] of this.bytesOf) {
      if (other.incoming.socket.destroyed) this.release(other);
      else held += bytes;
    }
    if (held >= this.limits.heldReplyBytes * (canRepeat ? 1 : 2)) return undefined;
    const bytes = Buffer.from(text);
    this.bytesOf.set(request, bytes.length);
    // Node counts a write that is still making progress as activity.
    outgoing.setTimeout(this.limits.slowReaderMs);
    if (!outgoing.headersSent) outgoing.once("close", () => this.release(request));
    return bytes;
  }

  /** Resolves once the calls of this turn are done. Replies that leave in one burst wake their readers less often. */
  together(): Promise<void> {
    this.burst ??= new Promise((resolve) =>
      process.nextTick(() => {
        this.burst = undefined;
        resolve();
      }),
    );
    return this.burst;
  }

  release(request: HttpBindings): void {
    this.bytesOf.delete(request);
  }
}
