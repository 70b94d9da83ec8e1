/** Rows that every commit rewrites. Nearly empty pages are pruned early, which keeps their version chains short. */
const busyRows = "WITH (fillfactor = 20)";

/** The defaults wait for a fifth of a table to die, and may leave the dead in its indexes. */
const promptVacuum = "autovacuum_vacuum_scale_factor = 0.05, vacuum_index_cleanup = on";

export const tables = `
-- Its one row numbers the changes, and its lock is the store's write lock. With a sequence, a reader could
-- pass a number whose commit was still to come.
CREATE TABLE store_head (
  one boolean PRIMARY KEY DEFAULT true CHECK (one),
  format integer NOT NULL,
  id text NOT NULL,
  created bigint NOT NULL,
  revision bigint NOT NULL DEFAULT 0,
  floor bigint NOT NULL DEFAULT 0,
  last_change bigint,
  log_rows bigint NOT NULL DEFAULT 0,
  log_bytes bigint NOT NULL DEFAULT 0,
  swept_at bigint NOT NULL DEFAULT 0,
  dead_entries bigint NOT NULL DEFAULT 0,
  dead_changes bigint NOT NULL DEFAULT 0,
  moved_to text
) ${busyRows};

CREATE TABLE entries (
  revision bigint NOT NULL,
  written_at bigint NOT NULL,
  expires_at bigint,
  quiet boolean NOT NULL,
  key text COLLATE "C" PRIMARY KEY,
  agent text COLLATE "C" NOT NULL,
  type text COLLATE "C",
  value text NOT NULL
) WITH (fillfactor = 85, ${promptVacuum});
CREATE INDEX entries_by_expiry ON entries (quiet, expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE changes (
  revision bigint PRIMARY KEY,
  written_at bigint NOT NULL,
  expires_at bigint,
  op text NOT NULL,
  key text COLLATE "C" NOT NULL,
  agent text COLLATE "C" NOT NULL,
  type text COLLATE "C",
  hash text,
  value text
) WITH (${promptVacuum});
CREATE INDEX changes_by_key ON changes (key, revision) WHERE key >= chr(2);

-- "keys" includes expired entries until they are swept. A row with no first_seen only carries that count.
CREATE TABLE tallies (
  agent text COLLATE "C" PRIMARY KEY,
  writes bigint NOT NULL DEFAULT 0,
  reads bigint NOT NULL DEFAULT 0,
  keys bigint NOT NULL DEFAULT 0,
  first_seen bigint,
  last_active bigint
) ${busyRows};

CREATE TABLE counters (name text COLLATE "C" PRIMARY KEY, value bigint NOT NULL) ${busyRows};

-- Each writer's last group and the reply to it, for when that reply is lost.
CREATE TABLE receipts (
  writer text COLLATE "C" PRIMARY KEY,
  turn bigint NOT NULL,
  hour integer NOT NULL,
  reply text NOT NULL
) ${busyRows};
CREATE INDEX receipts_by_hour ON receipts (hour);
`;

/** With the default method, compressing a large value is most of the time that it takes to write. */
export const fastCompression = `
DO $$ BEGIN
  ALTER TABLE entries ALTER value SET COMPRESSION lz4;
  ALTER TABLE changes ALTER value SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
  -- The server was built without it.
END $$`;
