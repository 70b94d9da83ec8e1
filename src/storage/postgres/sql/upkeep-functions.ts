import { functionName } from "../format.js";
import { ENTRY_POINT, WRITING_ENTRY_POINT } from "./head-functions.js";

/** Most entries that one transaction sweeps, so that writers never wait long behind it. */
const SWEEP_STEP = 5000;

export const upkeepFunctions = `
CREATE OR REPLACE FUNCTION disown(former_owners text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO tallies AS t (agent, keys) SELECT owner, -count(*) FROM unnest(former_owners) owner GROUP BY owner
  ON CONFLICT (agent) DO UPDATE SET keys = t.keys + excluded.keys;
END $$;

-- Trims the log in steps, and never past kept_from, where the last commit starts.
CREATE OR REPLACE FUNCTION trimmed(head store_head, kept_from bigint, history bigint, history_bytes bigint) RETURNS store_head
LANGUAGE plpgsql AS $$
DECLARE
  cut bigint := head.floor;
  excess bigint;
  oldest record;
  gone record;
BEGIN
  IF head.revision - head.floor >= history + least(history / 8 + 64, 2000) THEN cut := head.revision - history; END IF;
  IF head.log_bytes > history_bytes THEN
    excess := head.log_bytes - history_bytes + history_bytes / 512;
    FOR oldest IN
      SELECT revision, logged_bytes(key, value) AS bytes FROM changes WHERE revision > head.floor ORDER BY revision
    LOOP
      cut := greatest(cut, oldest.revision);
      excess := excess - oldest.bytes;
      EXIT WHEN excess <= 0;
    END LOOP;
  END IF;
  cut := least(cut, kept_from);
  IF cut <= head.floor THEN RETURN head; END IF;
  WITH removed AS (
    DELETE FROM changes WHERE revision > head.floor AND revision <= cut RETURNING logged_bytes(key, value) AS bytes
  ) SELECT count(*) AS rows, coalesce(sum(bytes), 0) AS bytes INTO gone FROM removed;
  head.floor := cut;
  head.log_rows := head.log_rows - gone.rows;
  head.log_bytes := head.log_bytes - gone.bytes;
  head.dead_changes := head.dead_changes + gone.rows;
  RETURN head;
END $$;

CREATE OR REPLACE FUNCTION without_expired_quiet(head store_head, now bigint) RETURNS store_head LANGUAGE plpgsql AS $$
DECLARE
  gone integer;
BEGIN
  DELETE FROM entries WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM entries WHERE quiet AND expires_at <= now ORDER BY expires_at LIMIT ${SWEEP_STEP}
  ));
  GET DIAGNOSTICS gone = ROW_COUNT;
  head.dead_entries := head.dead_entries + gone;
  head.swept_at := CASE WHEN gone < ${SWEEP_STEP} THEN now ELSE 0 END;
  -- Here, as commits come by once a second.
  PERFORM index_if_large();
  RETURN head;
END $$;

-- A vacuum reads whole indexes, so a larger table waits for more dead rows.
CREATE OR REPLACE FUNCTION worth_vacuuming(relation regclass, dead bigint, share real) RETURNS boolean LANGUAGE sql STABLE
RETURN (SELECT dead >= reltuples * share FROM pg_class WHERE oid = relation);

CREATE OR REPLACE FUNCTION ${functionName("sweep")}(
  clock_offset bigint, durable boolean, history bigint, history_bytes bigint, OUT user_keys integer, OUT more boolean
) ${WRITING_ENTRY_POINT} AS $$
DECLARE
  head store_head := locked_head(durable);
  now bigint := clock(clock_offset);
  kept_from bigint := head.revision;
  gone record;
BEGIN
  WITH removed AS (
    DELETE FROM entries WHERE ctid = ANY (ARRAY(
      SELECT ctid FROM entries WHERE NOT quiet AND expires_at <= now ORDER BY expires_at LIMIT ${SWEEP_STEP}
    )) RETURNING key, agent
  ), logged AS (
    INSERT INTO changes (revision, written_at, op, key, agent)
    SELECT head.revision + row_number() OVER (ORDER BY key), now, 'expire', key, '' FROM removed
  ) SELECT count(*) AS rows, sum(logged_bytes(key, NULL)) AS bytes,
    array_agg(agent) FILTER (WHERE ascii(key) <> 1) AS owners INTO gone FROM removed;
  IF gone.rows > 0 THEN
    PERFORM disown(gone.owners);
    head.revision := head.revision + gone.rows;
    head.last_change := now;
    head.log_rows := head.log_rows + gone.rows;
    head.log_bytes := head.log_bytes + gone.bytes;
    head.dead_entries := head.dead_entries + gone.rows;
    head := trimmed(head, kept_from, history, history_bytes);
  END IF;
  head := without_expired_quiet(head, now);
  PERFORM ${functionName("save_head")}(head);
  user_keys := coalesce(cardinality(gone.owners), 0);
  more := gone.rows = ${SWEEP_STEP} OR head.swept_at = 0;
END $$;

CREATE OR REPLACE FUNCTION count_reads(agents text[], counts bigint[], times bigint[]) RETURNS void ${WRITING_ENTRY_POINT} AS $$
BEGIN
  PERFORM locked_head(false);
  INSERT INTO tallies AS t (agent, reads, first_seen, last_active)
  SELECT r.agent, sum(r.reads), min(r.at), max(r.at) FROM unnest(agents, counts, times) r (agent, reads, at) GROUP BY 1
  ON CONFLICT (agent) DO UPDATE SET reads = t.reads + excluded.reads,
    first_seen = coalesce(t.first_seen, excluded.first_seen), last_active = greatest(t.last_active, excluded.last_active);
END $$;

-- For transactions that the client holds open. It also waits for one whose COMMIT got no reply.
CREATE OR REPLACE FUNCTION ${functionName("lock_store")}() RETURNS text ${WRITING_ENTRY_POINT} AS $$
BEGIN
  RETURN (locked_head(true)).id;
END $$;

CREATE OR REPLACE FUNCTION try_lock_table(name text) RETURNS boolean ${ENTRY_POINT} AS $$
BEGIN
  EXECUTE format('LOCK %I', name);
  RETURN true;
EXCEPTION WHEN lock_not_available THEN
  RETURN false;
END $$;

CREATE OR REPLACE FUNCTION ${functionName("summary")}(clock_offset bigint) RETURNS json STABLE ${ENTRY_POINT} AS $$
DECLARE
  head store_head := current_head();
  now bigint := clock(clock_offset);
BEGIN
  RETURN (
    WITH expired AS (
      SELECT agent, count(*) AS keys FROM entries WHERE NOT quiet AND expires_at <= now AND ascii(key) <> 1 GROUP BY 1
    ), live AS (
      SELECT t.agent, t.writes, t.reads, t.first_seen AS "firstSeen", t.last_active AS "lastActive",
        t.keys - coalesce(expired.keys, 0) AS keys
      FROM tallies t LEFT JOIN expired USING (agent)
    )
    SELECT json_build_object(
      'id', head.id, 'revision', head.revision, 'floor', head.floor, 'now', now, 'created', head.created,
      'lastChange', head.last_change, 'keys', coalesce(sum(keys), 0), 'changes', head.log_rows,
      'bytes', pg_total_relation_size('entries') + pg_total_relation_size('changes'),
      'agents', coalesce(json_agg(live ORDER BY agent) FILTER (WHERE agent <> '' AND "firstSeen" IS NOT NULL), '[]'),
      'counters', (SELECT coalesce(json_object_agg(name, value ORDER BY name), '{}') FROM counters WHERE value <> 0)
    ) FROM live
  );
END $$;
`;
