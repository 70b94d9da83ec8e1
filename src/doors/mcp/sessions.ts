import { HeldAttempts } from "../tools/held-attempts.js";

export const MOST_SESSIONS = 4096;
/** So that one agent's sessions cannot push out everyone else's. */
export const MOST_SESSIONS_EACH = 256;

export interface Session {
  agent: string;
  attempts: HeldAttempts;
  /** Calls under way, by request id, for a cancellation to find. */
  running: Map<unknown, AbortController>;
}

export const newSession = (agent: string): Session => ({ agent, attempts: new HeldAttempts(), running: new Map() });

/** The conversations of an HTTP endpoint. Past a limit, the one unused for longest ends. */
export class Sessions {
  /** In order of last use. */
  private readonly byId = new Map<string, Session>();

  open(agent: string): string {
    const own: string[] = [];
    this.byId.forEach((session, id) => void (session.agent === agent && own.push(id)));
    if (own.length >= MOST_SESSIONS_EACH) this.end(own[0] as string);
    else if (this.byId.size >= MOST_SESSIONS) this.end(this.byId.keys().next().value as string);
    const id = crypto.randomUUID();
    this.byId.set(id, newSession(agent));
    return id;
  }

  /** Another agent's session is as good as absent. */
  find(id: string, agent: string): Session | undefined {
    const session = this.byId.get(id);
    if (session?.agent !== agent) return undefined;
    this.byId.delete(id);
    this.byId.set(id, session);
    return session;
  }

  end(id: string): void {
    for (const call of this.byId.get(id)?.running.values() ?? []) call.abort();
    this.byId.delete(id);
  }
}
