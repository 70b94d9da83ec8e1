import pg from "pg";
import { MemorySyncError } from "../../errors.js";
import { limits } from "../../limits.js";
import { backOff } from "../../time/back-off.js";
import type { Address } from "./address.js";
import {
  explain,
  isBeingRestored,
  isBusy,
  isDisconnection,
  isMissingFunction,
  isReadOnly,
  isTlsRefused,
  outcomeUnknown,
} from "./failures.js";
import { FORMAT, functionName } from "./format.js";
import { PreparedStatements } from "./prepared.js";

/** Runs one statement and resolves to its rows, each an array of columns. */
export type Query = <Row extends unknown[]>(text: string, values?: unknown[]) => Promise<Row[]>;

/** As a function, it is asked for again at each attempt. */
type Sql = string | (() => string);

export interface Timeouts {
  /** How long a call waits for a server that has answered before. */
  outageMs: number;
  /** The same for one that never has, where a mistyped URL is likelier than a restart. */
  firstContactMs: number;
  /** How long a first write waits for a standby to give way to the primary, and any call for a restore. */
  standbyMs: number;
  /** A connection that is silent for this long is taken for dead. It must outlast a wait for the store's lock. */
  silenceMs: number;
}

const defaultTimeouts: Timeouts = {
  outageMs: 60_000,
  firstContactMs: 1000,
  standbyMs: 5000,
  silenceMs: limits.lockWaitMs + 15_000,
};

export interface CallOptions {
  /** "repeatable" may be sent again after a lost reply, as the server applies it once. "once" may not. */
  write?: "repeatable" | "once";
  /** It takes as long as the store is large, so silence is no sign of a dead connection. */
  slow?: boolean;
}

/** One connection, held for a transaction. Its statements are never retried. */
export interface Session {
  query: Query;
  /** Rolls back whatever was not committed. */
  end(): Promise<void>;
}

const { BOOL, INT4, INT8, NUMERIC } = pg.types.builtins;
const asText = (text: string) => text;
// Set per connection, because `pg`'s own table of parsers is shared with the program that hosts this one.
const parsers: Record<number, (text: string) => unknown> = {
  [BOOL]: (text) => text === "t",
  [INT4]: Number,
  [INT8]: Number,
  [NUMERIC]: Number,
};

function parameterList(arity: number, skipped: number): string {
  let list = "";
  for (let number = skipped + 1; number <= skipped + arity; number++) list += list ? `,$${number}` : `$${number}`;
  return list;
}

export const ignore = (): void => {};

/**
 * The connections to one store. Behind a pooler, statements are unnamed and leave no state in the session, as its
 * transaction mode needs. Their plans are still cached, inside the store's functions.
 */
export class Database {
  /** The store's, as last seen. */
  format = FORMAT;
  /** How many times a connection has been lost. */
  disconnections = 0;
  hasWritten = false;
  readonly settings: pg.ClientConfig;
  private readonly pool: pg.Pool;
  private readonly sessions = new Set<Session>();
  private readonly prepared = new PreparedStatements();
  /** Emptied when one of them turns out to lead to a standby, as the others may too, and would read old data. */
  private readonly connections = new Set<pg.PoolClient>();
  private hasReached = false;
  private closing: Promise<void> | undefined;

  constructor(
    readonly address: Address,
    private readonly timeouts = defaultTimeouts,
  ) {
    this.settings = {
      connectionString: address.connectionString,
      fallback_application_name: "memory-sync",
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      types: { getTypeParser: (type: number) => parsers[type] ?? asText } as pg.CustomTypesConfig,
    };
    this.pool = new pg.Pool({ ...this.settings, max: 8, idleTimeoutMillis: 30_000, allowExitOnIdle: true });
    // A broken connection fails its statement or leaves the pool. Unheard, its event would end the process.
    this.pool.on("error", () => this.disconnections++).on("connect", (client) => client.on("error", ignore));
    this.pool
      .on("connect", (client) => this.connections.add(client))
      .on("remove", (client) => this.connections.delete(client));
  }

  /** The statement that calls one of the store's functions, with the parameters that follow the first `skipped`. */
  callOf(name: string, arity: number, skipped = 0): string {
    const parameters = parameterList(arity, skipped);
    return `SELECT * FROM ${this.address.quotedSchema}.${functionName(name, this.format)}(${parameters})`;
  }

  call<Row extends unknown[]>(name: string, values: unknown[] = [], options?: CallOptions): Promise<Row[]> {
    return this.query(() => this.callOf(name, values.length), values, options);
  }

  /** Runs one statement as its own transaction, waiting out a restart or a dropped connection. */
  async query<Row extends unknown[]>(sql: Sql, values: unknown[] = [], options: CallOptions = {}): Promise<Row[]> {
    const [client, rows] = await this.runWithRetries(sql, values, options);
    client.release();
    return rows as Row[];
  }

  /** A reader sees one snapshot. Names in the session's statements are looked up in the store's schema. */
  async begin(purpose: "read" | "write"): Promise<Session> {
    // With the keepalives the server notices a vanished host within a minute, and frees the locks that it held.
    // transaction_timeout came with PostgreSQL 17. A standby refuses a transaction id, while a retry is still safe.
    const text = `BEGIN ISOLATION LEVEL ${purpose === "read" ? "REPEATABLE READ READ ONLY" : "READ COMMITTED"};
      SET LOCAL search_path = ${this.address.quotedSchema}, pg_temp; SET LOCAL statement_timeout = 0;
      SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL lock_timeout = ${limits.lockWaitMs};
      SET LOCAL tcp_keepalives_idle = 20; SET LOCAL tcp_keepalives_interval = 5; SET LOCAL tcp_keepalives_count = 4;
      SELECT set_config('transaction_timeout', '0', true) WHERE current_setting('transaction_timeout', true) IS NOT NULL;
      ${purpose === "write" ? "SELECT pg_current_xact_id()" : ""}`;
    const [client] = await this.runWithRetries(text, [], { slow: true });
    const session: Session = {
      query: async <Row extends unknown[]>(text: string, values: unknown[] = []) => {
        if (!this.sessions.has(session)) throw this.closed();
        try {
          return (await client.query({ text, values, rowMode: "array" })).rows as Row[];
        } catch (error) {
          throw explain(error, this.address.shown);
        }
      },
      end: async () => {
        if (!this.sessions.delete(session)) return;
        client.release(await client.query("ROLLBACK").then(() => false, Boolean));
      },
    };
    this.sessions.add(session);
    return session;
  }

  close(): Promise<void> {
    this.closing ??= Promise.all([this.pool.end(), ...[...this.sessions].map(({ end }) => end())]).then(ignore);
    return this.closing;
  }

  private async runWithRetries(sql: Sql, values: unknown[], { write, slow }: CallOptions) {
    const { outageMs, silenceMs } = this.timeouts;
    const started = Date.now();
    let failingSince: number | undefined;
    let inDoubt = false;
    for (let failures = 1; ; failures++) {
      const { format } = this;
      const { connectionString } = this.settings;
      let client: pg.PoolClient | undefined;
      try {
        client = await this.connect();
        const text = typeof sql === "string" ? sql : sql();
        const statement = { text, values, rowMode: "array", query_timeout: slow ? 0 : silenceMs } as const;
        const name = values.length > 0 ? await this.prepared.nameFor(client, statement) : undefined;
        const { rows } = await client.query({ name, ...statement });
        this.hasReached = true;
        this.hasWritten ||= write !== undefined;
        return [client, rows] as const;
      } catch (error) {
        const disconnected = isDisconnection(error);
        if (disconnected) this.disconnections++;
        if (isReadOnly(error)) this.connections.clear();
        client?.release(disconnected || isReadOnly(error));
        if (format < FORMAT && isMissingFunction(error)) {
          // Another process has upgraded the store.
          this.format = FORMAT;
          continue;
        }
        // A dump of an older format may have been restored, which the next call then goes by.
        if (isMissingFunction(error) && typeof sql !== "string") await this.readFormat().catch(ignore);
        const { unencrypted } = this.address;
        if (unencrypted && connectionString !== unencrypted && !this.hasReached && isTlsRefused(error)) {
          this.settings.connectionString = this.pool.options.connectionString = unencrypted;
          continue;
        }
        inDoubt ||= write !== undefined && client !== undefined && disconnected;
        failingSince ??= Date.now();
        // A process that was suspended must not repeat a write after the server has dropped its receipt.
        const deadline = Math.min(failingSince + this.retryMs(error), started + silenceMs + outageMs);
        const mayRepeat = !(write === "once" && (inDoubt || isReadOnly(error))) && !this.closing;
        if (mayRepeat && Date.now() < deadline) await backOff(failures, { firstMs: 5, longestMs: 250 });
        if (mayRepeat && Date.now() < deadline) continue;
        const failure = this.closing && disconnected ? this.closed() : explain(error, this.address.shown);
        throw inDoubt && !failure.details.moved_to ? outcomeUnknown(failure) : failure;
      }
    }
  }

  private async readFormat(): Promise<void> {
    const [row] = await this.query<[number]>(`SELECT format FROM ${this.address.quotedSchema}.store_head`);
    this.format = Math.min(row?.[0] ?? FORMAT, FORMAT);
  }

  private retryMs(error: unknown): number {
    const { outageMs, firstContactMs, standbyMs } = this.timeouts;
    if (isReadOnly(error)) return this.hasWritten ? outageMs : standbyMs;
    if (isDisconnection(error)) return this.hasReached ? outageMs : firstContactMs;
    if (isBeingRestored(error)) return this.hasReached ? standbyMs : Number.NEGATIVE_INFINITY;
    return isBusy(error) ? outageMs : Number.NEGATIVE_INFINITY;
  }

  private async connect(): Promise<pg.PoolClient> {
    for (;;) {
      const client = await this.pool.connect();
      if (this.connections.has(client)) return client;
      client.release(true);
    }
  }

  private closed(): MemorySyncError {
    return new MemorySyncError("unavailable", `The store at ${this.address.shown} was closed. Open it again.`);
  }
}
