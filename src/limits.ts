const MiB = 1024 * 1024;

/** Every limit on what callers send and what stores keep. `docs/limits.md` lists them for users. */
export const limits = {
  keyBytes: 1024,
  agentBytes: 256,
  valueBytes: 16 * MiB,
  nesting: 128,
  /** Objects and arrays in one JSON text, each of which takes far more memory than text. No value can hold more. */
  jsonContainers: 8 * MiB,
  /** A registered JSON Schema: its text, and the schemas nested in it. */
  schemaBytes: 1 * MiB,
  schemaParts: 2000,
  /** One check against a schema. It gets a second more for each million characters, or 62,500 values, of the record. */
  validation: { leastMs: 2000, mostMs: 30_000 },
  transactionWrites: 10_000,
  transactionBytes: 64 * MiB,
  /** Tasks in one call of task.assign, within `transactionBytes`. */
  graphTasks: 50_000,
  /** Of a new task's id, and of each id that it names. */
  taskIdBytes: 16 * 1024,
  reviewStages: 20,
  /** Merge conflicts that may send one task back to its builder. */
  mergeConflicts: 10,
  /** Characters of a task's handover, and of each text in it. */
  handover: { whole: 24_000, text: 6000 },
  /** In one report, which keeps every sum exact. */
  usage: { tokens: 1e12, usd: 1e7 },
  /** The defaults of the `limits` setting, which brakes an agent that loops. */
  agent: { openTasks: 500, subtaskDepth: 5, unacknowledgedMail: 200 },
  /** A longer result is left out of its receipt, and read again for a retry. */
  receiptCharacters: 4096,
  /** Most rows in one page of keys, tasks, messages or changes. */
  pageRows: 10_000,
  /** A page ends early, with a cursor, once its values pass this size. */
  pageBytes: 32 * MiB,
  /** Rows in a page of an export, import or migration. Larger pages outlive young garbage, and swell the heap. */
  snapshotRows: 250,
  /** Keys in one finding's `supersedes`. */
  supersededFindings: 100,
  /** One search query. */
  searchCharacters: 2000,
  /** How long an embeddings endpoint may take, and how long a model's download may be silent. */
  embeddingWaitMs: { briefing: 1000, query: 10_000, batch: 120_000, download: 30_000 },
  /** One line of an export. */
  exportLineCharacters: 128 * MiB,
  fileStoreBytes: 256 * MiB,
  /** Changes that the log keeps unless the `history` setting says otherwise. */
  history: { file: 1000, sqlite: 1_000_000, postgres: 1_000_000 },
  historyBytes: { file: 8 * MiB, sqlite: 1024 * MiB, postgres: 1024 * MiB },
  /** Characters from the end of a command's output that `memory-sync work` puts in a report. */
  workerOutput: { stdout: 65_536, stderr: 4096, check: 8192 },
  /** A larger budget for a briefing counts as this. Hosts cut a longer reply from a tool. */
  briefingTokens: { any: 50_000, tool: 25_000 },
  /** One wait of a tool call. Some hosts give up on a call after 60 seconds. */
  toolWaitSeconds: 50,
  /** Of `task.log`: the end of each attempt's output, how many attempts keep theirs, and for how long. */
  taskLog: { characters: 32_768, attempts: { file: 50, sqlite: 5000, postgres: 5000 }, days: 7 },
  /** How long a writer waits for another process's lock. */
  lockWaitMs: 60_000,
  /** How long a commit's id is remembered, which bounds how late a safe retry may come. */
  receiptMs: 300_000,
  /** Longest TTL or lease: 1,000 years, which keeps every time printable in ISO 8601. */
  durationSeconds: 1000 * 365 * 86_400,
  server: {
    /** Room for a whole transaction and the JSON around it. */
    bodyBytes: 80 * MiB,
    /** Of all the requests in hand. */
    heldBodyBytes: 256 * MiB,
    /** Of the replies that their readers have not yet taken. */
    heldReplyBytes: 64 * MiB,
    connections: 2048,
    /** Fewer than the connections, so that some are always left for calls. */
    waits: 2000,
    streams: 256,
    waitSeconds: 300,
    /** How long the reader of a stream or a large reply may take nothing. */
    slowReaderMs: 30_000,
    /** How long requests may take to finish at shutdown. */
    shutdownMs: 10_000,
  },
} as const;
