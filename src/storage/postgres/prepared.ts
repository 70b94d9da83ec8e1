import type pg from "pg";

export type Statement = pg.QueryArrayConfig & { query_timeout?: number };

/** Finding out whether there is a pooler takes a round trip, which a short command would not win back. */
const STATEMENTS_BEFORE_PREPARING = 20;

/** A pooler announces a process id of its own making, and may lend the server's session to others at any time. */
export const ownsSession = (client: pg.ClientBase, serverPid: number): boolean =>
  (client as pg.ClientBase & { processID: number }).processID === serverPid;

/** Names the statements of busy connections, so that the server parses them once. Never behind a pooler. */
export class PreparedStatements {
  private readonly names = new Map<string, string>();
  /** For each connection: a count of its statements at first, then whether it is direct. */
  private readonly usage = new WeakMap<pg.ClientBase, number | boolean>();

  async nameFor(client: pg.ClientBase, { text, query_timeout }: Statement): Promise<string | undefined> {
    const usage = this.usage.get(client) ?? 0;
    if (usage === true) {
      if (!this.names.has(text)) this.names.set(text, `memory_sync_${this.names.size}`);
      return this.names.get(text);
    }
    if (usage === false) return undefined;
    if (usage < STATEMENTS_BEFORE_PREPARING) this.usage.set(client, usage + 1);
    else {
      const question = { text: "SELECT pg_backend_pid() AS pid", query_timeout };
      this.usage.set(client, ownsSession(client, (await client.query(question)).rows[0].pid));
    }
    return undefined;
  }
}
