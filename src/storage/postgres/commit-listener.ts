import type { Socket } from "node:net";
import pg from "pg";
import { type Database, ignore } from "./database.js";
import { ownsSession } from "./prepared.js";

const POLL_MS = 100;
const RECONNECT_MS = 500;

/** What `pg` keeps on a client without declaring it. */
type Client = pg.Client & { connection: { stream: Socket } };

/**
 * Tells subscribers of other processes' commits, on a connection of its own that never keeps the process alive:
 * by LISTEN, or by polling the head where LISTEN cannot work.
 */
export class CommitListener {
  private readonly listeners = new Set<{ listener: () => void }>();
  private client: Client | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly database: Database) {}

  subscribe(listener: () => void): () => void {
    const subscription = { listener };
    this.listeners.add(subscription);
    // The connection outlasts the subscription, because a worker waits again as soon as its task is done.
    if (!this.client && !this.timer) void this.connect();
    return () => void this.listeners.delete(subscription);
  }

  /** The channel is named after the store's tables, so new ones have another. */
  readonly listenAnew = (): void => this.client && this.lose(this.client);

  close(): void {
    const { client } = this;
    this.client = undefined;
    this.listeners.clear();
    clearTimeout(this.timer);
    client?.end().catch(ignore);
  }

  private async connect(): Promise<void> {
    try {
      const client = new pg.Client(this.database.settings) as Client;
      this.client = client;
      client.on("error", () => this.lose(client)).on("notification", () => this.tell());
      await this.follow(client).catch(() => this.lose(client));
    } catch {
      // A certificate's file could not be read.
      this.reconnectLater();
    }
  }

  private async follow(client: Client): Promise<void> {
    const connecting = client.connect();
    client.connection.stream.unref();
    await connecting;
    if (await this.listen(client)) this.tell();
    else await this.poll(client, undefined);
  }

  private async listen(client: Client): Promise<boolean> {
    const { rows } = await client.query(
      `SELECT ${this.database.address.quotedSchema}.channel()::text, pg_backend_pid(), pg_is_in_recovery()`,
    );
    const [{ channel, pg_backend_pid: pid, pg_is_in_recovery: isStandby }] = rows;
    // A pooler would accept LISTEN, and then lose it.
    if (!ownsSession(client, pid) || isStandby) return false;
    await client.query(`LISTEN ${pg.escapeIdentifier(`memory_sync_${channel}`)}`);
    // Writers notify while this lock is held. Getting it waits for a commit that had decided not to.
    await client.query("SELECT pg_advisory_lock_shared($1)", [channel]);
    return true;
  }

  private async poll(client: Client, seen: string | undefined): Promise<void> {
    if (this.listeners.size === 0 || this.client !== client) return this.lose(client);
    const { rows } = await client.query(
      `SELECT concat(id, revision, moved_to) AS state FROM ${this.database.address.quotedSchema}.store_head WHERE one`,
    );
    const [{ state }] = rows;
    if (state !== seen) this.tell();
    if (this.client === client) this.later(POLL_MS, () => this.poll(client, state).catch(() => this.lose(client)));
  }

  private lose(client: Client): void {
    if (this.client !== client) return;
    this.client = undefined;
    client.end().catch(ignore);
    this.reconnectLater();
  }

  private reconnectLater(): void {
    this.later(RECONNECT_MS, () => this.listeners.size > 0 && this.connect());
  }

  private later(milliseconds: number, action: () => unknown): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.timer = undefined;
      action();
    }, milliseconds).unref();
  }

  private tell(): void {
    for (const { listener } of this.listeners) listener();
  }
}
