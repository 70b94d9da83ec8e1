/**
 * The storage contract: an ordered key-value store with a change log. Values are JSON text that a backend
 * never interprets. Times are milliseconds since 1970 on the store's own clock. Every failure is a
 * `MemorySyncError`. `test/storage/conformance` holds each backend to what is promised here.
 */
export interface Backend extends KeyValueLog, Upkeep {}

/** What calls are built on. */
export interface KeyValueLog {
  /** Live entries from one snapshot, in the order asked. An expired entry is absent, swept or not. */
  get(keys: readonly string[]): Promise<Read>;

  /** As `get`, for a listing: it stops after the entry with which the values pass `limits.pageBytes`. */
  getPage(keys: readonly string[]): Promise<Read>;

  /** Live entries in a range, from one snapshot, in the order of their keys' UTF-8 bytes. */
  scan(range: Range): Promise<Page>;

  /**
   * Applies a group of commits in order, in one transaction with one fsync. Each is all or nothing and sees
   * those before it. One whose check fails changes nothing and leaves the others alone. When this resolves
   * the group is on disk (unless durability is "process"). The caller sends one group at a time.
   */
  commit(group: readonly Commit[]): Promise<CommitResult[]>;

  /**
   * For a backend whose clients are far apart: the head of a queue and what it leads to, in the round trip of the reads
   * that are asked for with it. It is only a hint. Undefined when the store cannot give one.
   */
  pick?(request: PickRequest): Promise<Picked | undefined>;

  /** For a backend whose reads cost enough to be worth guessing: its time, if it can tell without a read. */
  estimateTime?(): number | undefined;

  /** Logged changes after a revision, oldest first, none skipped. Throws `trimmedCursor` below the log's floor. */
  changes(query: ChangeQuery): Promise<ChangePage>;

  /** What the log still holds for one user key, across deletes, newest first. It also ends at `limits.pageBytes`. */
  history(key: string, query: { before?: number; limit: number }): Promise<{ changes: Change[]; more: boolean }>;

  /**
   * A hint that another process may have committed: it may fire for nothing, and a slow poll backs it up.
   * It never keeps the process alive. Returns the function that ends it.
   */
  subscribe(listener: () => void): () => void;

  /** The head of the log and the store's clock. Cheap enough to poll. */
  head(): Promise<Head>;
}

/** Counting, moving, tidying and checking a store as a whole. */
export interface Upkeep {
  /** Totals, in time that does not grow with the number of live keys. */
  summary(): Promise<Summary>;

  /** Adds to agents' read counts, without an fsync. It may throw where the store cannot be written. */
  countReads(reads: readonly ReadCount[]): Promise<void>;

  /** Everything as of one revision, expired entries too, in bounded pages, while writers carry on. */
  snapshot(): Snapshot;

  /**
   * Fills an empty store (one with no entry and no change; otherwise `conflict`), keeping revisions. All or
   * nothing: `verify` sees what was loaded before it is committed, and may throw to undo it.
   */
  load(snapshot: Snapshot, verify?: (loaded: Snapshot) => Promise<void>): Promise<void>;

  /**
   * Takes the write lock, hands `copy` a snapshot and, if that resolves, records for good that the store has
   * moved to `target`. If it throws or the process dies, the store is as it was. Once sealed, every other
   * method of every process throws `MovedStoreError`, so no write lands and no stale value is read.
   */
  seal(target: Pointer, copy: (snapshot: Snapshot) => Promise<void>): Promise<void>;

  /** Undoes `seal`, for a migration whose copy was never committed. The only method that a sealed store takes. */
  unseal(): Promise<void>;

  /**
   * Deletes expired entries, logging an "expire" for each logged one. Resolves to how many were user keys.
   * An `unasked` sweep leaves alone a store that it would have to upgrade.
   */
  sweep(options?: { unasked: boolean }): Promise<number>;

  /** Gives unused space back to the file system. */
  compact(): Promise<void>;

  /** Reads the whole store for damage or an unsafe setting. Resolves to one sentence for each problem. */
  inspect(): Promise<string[]>;

  close(): Promise<void>;
}

/** What a backend's folder exports. */
export interface Driver<Where extends Location = Location> {
  /**
   * Resolves to undefined, creating nothing, when there is no store and `create` is false. An older format is
   * brought up to date by the first write, or by `create` if it is memory_sync.py's. A newer format is refused.
   */
  open(location: Where, options: BackendOptions, create: boolean): Promise<Backend | undefined>;
}

export type BackendName = Location["backend"];
export type Location = LocalLocation | PostgresLocation;

/** `path` is the store's folder, absolute. */
export interface LocalLocation {
  backend: "file" | "sqlite";
  path: string;
}

export interface PostgresLocation {
  backend: "postgres";
  url: string;
}

/** What a sealed store records of where it went. Format 1 has only the location. */
export type Pointer = Location & {
  /** When the store was first made, which its copy keeps. */
  created?: number;
  /** Between two folders: the real path of the sealed one, and the way from there to the new one. */
  from?: string;
  relative?: string;
};

export interface BackendOptions {
  durability: "disk" | "process";
  /** The log keeps at least this many revisions, within `limits.historyBytes`, and always the last commit whole. */
  history?: number | undefined;
  /** Added to the store's clock, so that tests pass time without sleeping. */
  clockOffset?: (() => number) | undefined;
  /** For the few things a person must be told, such as an upgrade of the format. */
  notify(message: string): void;
}

export interface Entry {
  key: string;
  value: string;
  /** That of its last change, so deleting and recreating a key cannot fool a check. */
  revision: number;
  /** Its last writer. */
  agent: string;
  time: number;
  /** Absent from this instant on; null for never. */
  expiresAt: number | null;
  /** A label from the writer, which scans can filter by. */
  type: string | null;
}

export interface Read {
  entries: (Entry | undefined)[];
  now: number;
}

export interface Range {
  /** Inclusive. */
  start: string;
  /** Exclusive; the end of the store when left out. */
  end?: string | undefined;
  limit: number;
  reverse?: boolean | undefined;
  agent?: string | undefined;
  type?: string | undefined;
  /** Cuts each value to this many code points, for listings. */
  preview?: number | undefined;
}

export interface Page {
  entries: Entry[];
  /** True when the page ended at `limit` or `limits.pageBytes`, so the range may hold more. */
  more: boolean;
  now: number;
}

/**
 * Plain data. Logged writes take the next revisions in order; the last is the commit's revision. Quiet writes
 * all carry the commit's revision. A commit with only quiet writes takes one revision; one with no writes, none.
 */
export interface Commit {
  /** Who writes. The empty string is the program itself, which is never listed among the agents. */
  agent: string;
  checks: readonly Check[];
  /** No key appears twice. */
  writes: readonly Write[];
  /** Amounts to add to named counters. Only given along with writes. */
  counters?: Readonly<Record<string, number>> | undefined;
}

export interface Check {
  key: string;
  /** 0 means that the key must be absent. */
  revision: number;
}

export interface PickRequest {
  /** Their entries are merged in the order of what follows each `start`, and then in the order of the ranges. */
  ranges: readonly { start: string; end: string }[];
  count: number;
  /** Entries that this client is still trying. They are passed over, and stay reserved. */
  kept: readonly Check[];
  /** Passes over what other clients have just reserved, and reserves the choice in place of this client's last. */
  reserve: boolean;
  /** Each of these, with the last part of a chosen key, is a key to read as well. */
  prefixes: readonly string[];
}

/** `entries` are those of `keys`, which the chosen ones lead to. A key with a long value is left out. */
export interface Picked extends Read {
  chosen: Entry[];
  keys: string[];
  /** How many entries other clients have reserved. */
  rivals: number;
}

export interface Write {
  key: string;
  /** Null deletes. A delete of an absent key is logged like any other. */
  value: string | null;
  type?: string | undefined;
  /** Milliseconds from the commit's time until the entry expires. */
  ttl?: number | undefined;
  /** The instant itself, to keep an entry's expiry across a rewrite. Never given with `ttl`. */
  expiresAt?: number | undefined;
  /**
   * Left out of the log: indexes and other bookkeeping. Only reserved keys are quiet, and a key is always quiet
   * or never. A quiet entry reads back with no agent, no type and time 0. Backends sweep expired ones unasked.
   */
  quiet?: boolean | undefined;
}

export type CommitResult =
  | { ok: true; revision: number; time: number }
  /** The first check that failed, and its key's revision (0 when absent). */
  | { ok: false; key: string; revision: number };

export interface Change {
  revision: number;
  /** "read" comes only from the events of `memory_sync.py`. */
  op: "write" | "delete" | "expire" | "read";
  key: string;
  /** Null unless this is a write. Also null for an overwritten write of `memory_sync.py`, which kept only a hash. */
  value: string | null;
  agent: string;
  time: number;
  expiresAt: number | null;
  type: string | null;
  /** The `value_hash` of an event of `memory_sync.py`. */
  hash?: string;
}

export interface ChangeQuery {
  after: number;
  limit: number;
  /** Only keys from `start` (inclusive) to `end` (exclusive). */
  start?: string | undefined;
  end?: string | undefined;
}

export interface ChangePage {
  changes: Change[];
  /** The next `after`. It moves past changes outside the range, and is the head when `more` is false. */
  cursor: number;
  more: boolean;
}

export interface Head {
  /** Random, set when the store is created or loaded: tells apart two stores that stood at one place. */
  id: string;
  /** The last revision taken. */
  revision: number;
  /** Every change after this revision is still in the log. */
  floor: number;
  now: number;
}

export interface Summary extends Head {
  created: number;
  /** The time of the last logged change, or null. */
  lastChange: number | null;
  /** Live user keys. */
  keys: number;
  /** Changes in the log. */
  changes: number;
  bytes: number;
  /** `keys` is how many live user keys the agent wrote last. */
  agents: (Tally & { keys: number })[];
  /** Those that are not zero. */
  counters: Record<string, number>;
}

/** `writes` counts values put under user keys. Any logged write or delete, or counted read, moves `lastActive`. */
export interface Tally {
  agent: string;
  writes: number;
  reads: number;
  firstSeen: number;
  lastActive: number;
}

export interface ReadCount {
  agent: string;
  reads: number;
  lastActive: number;
}

/** In this order: the header, tallies and counters by name, entries by key, changes by revision. */
export type SnapshotItem =
  | { kind: "header"; revision: number; floor: number; created: number }
  | ({ kind: "tally" } & Tally)
  | { kind: "counter"; name: string; value: number }
  | ({ kind: "entry"; quiet: boolean } & Entry)
  | ({ kind: "change" } & Change);

export type Snapshot = AsyncIterable<SnapshotItem[]>;
