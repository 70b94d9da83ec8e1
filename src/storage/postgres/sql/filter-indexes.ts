/** Reading through this many keys takes about 15 ms, so a smaller store spares its writes the indexes. */
export const INDEXED_FROM_KEYS = 20_000;

/** An index row holds about 2,700 bytes. Only what memory_sync.py or an edited export brought in can be longer. */
const LENGTH = "octet_length(key) + octet_length(agent) + coalesce(octet_length(type), 0)";
const TOO_LONG = `ascii(key) <> 1 AND ${LENGTH} > 2600`;

/** The planner uses a partial index only for a query that repeats its condition. */
export const IS_INDEXED = `ascii(key) <> 1 AND ${LENGTH} <= 2600`;

export const filterIndexFunctions = `
-- Whether the indexes exist and hold every user key.
CREATE OR REPLACE FUNCTION has_filter_indexes() RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  -- Apart, so that the second question is not planned before it has its index.
  IF to_regclass('entries_too_long') IS NULL THEN RETURN false; END IF;
  RETURN NOT EXISTS (SELECT FROM entries WHERE ${TOO_LONG});
END $$;

-- Indexes user keys by agent and by type, once there are many. Call it under the write lock. The order of
-- text_pattern_ops is that of the primary key, but the planner does not know, and so cannot prefer to read through that.
CREATE OR REPLACE FUNCTION index_if_large() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF to_regclass('entries_too_long') IS NOT NULL THEN RETURN; END IF;
  IF (SELECT coalesce(sum(keys), 0) FROM tallies) < ${INDEXED_FROM_KEYS} THEN RETURN; END IF;
  BEGIN
    LOCK entries IN SHARE MODE NOWAIT;
    CREATE INDEX entries_by_agent ON entries (agent, key text_pattern_ops) WHERE ${IS_INDEXED};
    CREATE INDEX entries_by_type ON entries (type, key text_pattern_ops, agent text_pattern_ops)
      WHERE type IS NOT NULL AND ${IS_INDEXED};
    CREATE INDEX entries_too_long ON entries (quiet) WHERE ${TOO_LONG};
  EXCEPTION WHEN lock_not_available OR insufficient_privilege THEN
    -- A vacuum is running, or this writer does not own the table. A later commit tries again.
  END;
END $$;
`;
