import { limits } from "../../../limits.js";
import { raised } from "../failures.js";
import { functionName } from "../format.js";

/**
 * For the functions that clients call. Their plans are made once per connection, often while the tables are still
 * tiny, so the planner is left no choice but the indexes. Taking the path from the session that creates them keeps
 * the schema's name out of their text.
 */
export const ENTRY_POINT = `LANGUAGE plpgsql SET search_path FROM CURRENT SET plan_cache_mode = force_generic_plan
  SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off`;

export const WRITING_ENTRY_POINT = `${ENTRY_POINT} SET lock_timeout = ${limits.lockWaitMs}`;

export const REFUSE_IF_MOVED = `IF head.moved_to IS NOT NULL THEN RAISE SQLSTATE '${raised.moved}' USING DETAIL = head.moved_to; END IF;`;

export const headFunctions = `
CREATE OR REPLACE FUNCTION clock(clock_offset bigint) RETURNS bigint LANGUAGE sql
RETURN floor(date_part('epoch', clock_timestamp()) * 1000)::bigint + clock_offset;

CREATE OR REPLACE FUNCTION logged_bytes(key text, value text) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN octet_length(key) + coalesce(octet_length(value), 0);

CREATE OR REPLACE FUNCTION home_schema() RETURNS text STABLE ${ENTRY_POINT} AS $$
BEGIN
  RETURN current_schema;
END $$;

CREATE OR REPLACE FUNCTION current_head() RETURNS store_head LANGUAGE plpgsql STABLE AS $$
DECLARE
  head store_head;
BEGIN
  SELECT * INTO STRICT head FROM store_head WHERE one;
  ${REFUSE_IF_MOVED}
  RETURN head;
END $$;

-- Takes the write lock, and decides whether this transaction waits for the disk, whatever the server's default.
CREATE OR REPLACE FUNCTION locked_head(durable boolean, refuse_moved boolean = true) RETURNS store_head LANGUAGE plpgsql AS $$
DECLARE
  head store_head;
  setting text;
BEGIN
  -- Those who queue for a row wake and queue again at each of its updates. Here each is woken once.
  PERFORM pg_advisory_xact_lock(channel() + (1::bigint << 32));
  SELECT * INTO STRICT head FROM store_head WHERE one FOR NO KEY UPDATE;
  IF refuse_moved THEN ${REFUSE_IF_MOVED} END IF;
  IF durable = (current_setting('synchronous_commit') = 'off') THEN
    setting := set_config('synchronous_commit', CASE WHEN durable THEN 'on' ELSE 'off' END, true);
  END IF;
  RETURN head;
END $$;

-- Names the store's channel, and the advisory lock that its listeners share.
CREATE OR REPLACE FUNCTION channel() RETURNS bigint LANGUAGE sql STABLE
RETURN (x'6d73796e'::bigint << 32) + 'store_head'::regclass::oid::bigint;

CREATE OR REPLACE FUNCTION ${functionName("save_head")}(head store_head) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE store_head SET revision = head.revision, floor = head.floor, last_change = head.last_change,
    log_rows = head.log_rows, log_bytes = head.log_bytes, swept_at = head.swept_at,
    dead_entries = head.dead_entries, dead_changes = head.dead_changes
  WHERE one;
  -- Commits that notify take turns across the whole server, so it is done only while somebody listens.
  IF NOT pg_try_advisory_xact_lock(channel()) THEN PERFORM pg_notify('memory_sync_' || channel(), ''); END IF;
END $$;
`;
