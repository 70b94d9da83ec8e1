import type { Socket } from "node:net";
import type { HttpBindings } from "@hono/node-server";

/** Keeps connections within a limit by closing the one with the least claim, so that strangers cannot hold them all. */
export class OpenConnections {
  /** Those on which no request has been admitted, oldest first. */
  private readonly strangers = new Set<Socket>();
  private readonly lastRequests = new Map<Socket, HttpBindings>();

  constructor(private readonly limit: number) {}

  add(socket: Socket): void {
    if (this.strangers.size + this.lastRequests.size >= this.limit) {
      const closed = this.strangers.values().next().value ?? this.findIdle() ?? socket;
      this.forget(closed);
      closed.destroy();
      if (closed === socket) return;
    }
    this.strangers.add(socket);
    socket.once("close", () => this.forget(socket));
  }

  noteAdmitted(request: HttpBindings): void {
    const { socket } = request.incoming;
    if (this.strangers.delete(socket) || this.lastRequests.has(socket)) this.lastRequests.set(socket, request);
  }

  /** One that is between requests, or still sending one. Nothing that it asked for is under way. */
  private findIdle(): Socket | undefined {
    for (const [socket, { incoming, outgoing }] of this.lastRequests) {
      if (outgoing.writableFinished || !incoming.complete) return socket;
    }
    return undefined;
  }

  private forget(socket: Socket): void {
    this.strangers.delete(socket);
    this.lastRequests.delete(socket);
  }
}
