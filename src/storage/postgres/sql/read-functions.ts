import { limits } from "../../../limits.js";
import { raised } from "../failures.js";
import { functionName } from "../format.js";
import { IS_INDEXED } from "./filter-indexes.js";
import { ENTRY_POINT } from "./head-functions.js";

/** Above every key that an index can hold. A bound that is always there lets one plan serve every range. */
const PAST_ALL_KEYS = "repeat(chr(1114111), 1000)";

const END = `coalesce(ends[s], ${PAST_ALL_KEYS})`;
const IN_INDEX = `${IS_INDEXED} AND e.key ~>=~ starts[s] AND e.key ~<~ ${END}`;

const scanLoop = (condition: string, order: string) => `
      FOR key, value, revision, agent, written_at, expires_at, type IN
        SELECT e.key, CASE WHEN previews[s] IS NULL THEN e.value ELSE substr(e.value, 1, previews[s]) END,
          e.revision, e.agent, e.written_at, e.expires_at, e.type
        FROM entries e WHERE ${condition} AND (e.expires_at <= now) IS NOT TRUE
        ORDER BY e.key ${order} LIMIT row_limits[s]
      LOOP
        RETURN NEXT;
        bytes := bytes + octet_length(value);
        EXIT WHEN bytes > ${limits.pageBytes};
      END LOOP;`;

const scanEitherWay = (condition: string, [forward, backward] = ["ASC", "DESC"]) => `
    IF reversed[s] THEN${scanLoop(condition, backward)}
    ELSE${scanLoop(condition, forward)}
    END IF;`;

const scanIndex = (condition: string) => scanEitherWay(`${condition} AND ${IN_INDEX}`, ["USING ~<~", "USING ~>~"]);

/** A stretch of the log that is quicker to read through than a range of keys is to look up. */
const SHORT_LOG = 20_000;
const FEW_CHANGES = 5000;

/** Returns a page of the changes that `clauses` select, after a first row that carries the head's revision. */
const changeLoop = (clauses: string) => `
  revision := head.revision;
  RETURN NEXT;
  FOR revision, op, key, value, agent, written_at, expires_at, type, hash IN
    SELECT c.revision, c.op, c.key, c.value, c.agent, c.written_at, c.expires_at, c.type, c.hash FROM changes c
    ${clauses} LIMIT row_limit
  LOOP
    RETURN NEXT;
    bytes := bytes + coalesce(octet_length(value), 0);
    EXIT WHEN bytes > ${limits.pageBytes};
  END LOOP;`;

const CHANGE_ROWS = `TABLE (
  revision bigint, op text, key text, value text, agent text, written_at bigint, expires_at bigint, type text, hash text
)`;

/** They are STABLE, so all the statements of one call share a snapshot. */
export const readFunctions = `
CREATE OR REPLACE FUNCTION ${functionName("read_head")}(clock_offset bigint, OUT id text, OUT revision bigint, OUT floor bigint, OUT now bigint)
STABLE ${ENTRY_POINT} AS $$
DECLARE
  head store_head := current_head();
BEGIN
  id := head.id;
  revision := head.revision;
  floor := head.floor;
  now := clock(clock_offset);
END $$;

-- The first row carries the time. Then "asked" is a key's place in the list, or minus the number of a scan.
CREATE OR REPLACE FUNCTION ${functionName("read_entries")}(
  clock_offset bigint, wanted text[], starts text[] = '{}', ends text[] = '{}', row_limits integer[] = '{}',
  reversed boolean[] = '{}', agents text[] = '{}', types text[] = '{}', previews integer[] = '{}'
) RETURNS TABLE (
  asked integer, key text, value text, revision bigint, agent text, written_at bigint, expires_at bigint, type text
) STABLE ${ENTRY_POINT} AS $$
#variable_conflict use_column
DECLARE
  head store_head := current_head();
  now bigint := clock(clock_offset);
  bytes bigint;
BEGIN
  written_at := now;
  RETURN NEXT;
  IF cardinality(wanted) > 0 THEN
    RETURN QUERY SELECT s.n, NULL, e.* FROM (SELECT generate_series(1, cardinality(wanted)) AS n) s, LATERAL (
      SELECT e.value, e.revision, e.agent COLLATE "default", e.written_at, e.expires_at, e.type COLLATE "default"
      FROM entries e WHERE e.key = wanted[s.n] AND (e.expires_at <= now) IS NOT TRUE OFFSET 0
    ) e;
  END IF;
  FOR s IN 1 .. cardinality(starts) LOOP
    asked := -s;
    bytes := 0;
    IF coalesce(agents[s], types[s]) IS NOT NULL THEN
      IF ascii(starts[s]) > 1 AND has_filter_indexes() THEN
        IF types[s] IS NULL THEN${scanIndex("e.agent = agents[s]")}
        ELSIF agents[s] IS NULL THEN${scanIndex("e.type = types[s]")}
        ELSE${scanIndex("e.type = types[s] AND e.agent ~>=~ agents[s] AND e.agent ~<=~ agents[s]")}
        END IF;
        CONTINUE;
      END IF;
    END IF;
    ${scanEitherWay(`e.key >= starts[s] AND e.key < ${END}
          AND (agents[s] IS NULL OR e.agent = agents[s]) AND (types[s] IS NULL OR e.type = types[s])`)}
  END LOOP;
END $$;

-- For snapshots, so expired entries are included.
CREATE OR REPLACE FUNCTION read_stored(first_key text, row_limit integer) RETURNS SETOF entries STABLE ${ENTRY_POINT} AS $$
DECLARE
  stored entries;
  bytes bigint := 0;
BEGIN
  FOR stored IN SELECT * FROM entries WHERE key >= first_key ORDER BY key LIMIT row_limit LOOP
    RETURN NEXT stored;
    bytes := bytes + octet_length(stored.value);
    EXIT WHEN bytes > ${limits.pageBytes};
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION read_changes(after bigint, row_limit integer, first_key text, end_key text) RETURNS ${CHANGE_ROWS}
STABLE ${ENTRY_POINT} AS $$
DECLARE
  head store_head := current_head();
  bytes bigint := 0;
  in_range bigint[];
BEGIN
  IF after < head.floor THEN RAISE SQLSTATE '${raised.trimmed}' USING DETAIL = json_build_array(after, head.floor); END IF;
  IF head.revision - after > ${SHORT_LOG} AND ascii(first_key) > 1 AND end_key IS NOT NULL THEN
    in_range := ARRAY(
      SELECT c.revision FROM changes c WHERE c.key >= chr(2) AND c.key >= first_key AND c.key < end_key
      ORDER BY c.key, c.revision LIMIT ${FEW_CHANGES + 1}
    );
    IF cardinality(in_range) <= ${FEW_CHANGES} THEN
      in_range := ARRAY(SELECT r FROM unnest(in_range) r WHERE r > after ORDER BY r LIMIT row_limit);
      ${changeLoop("WHERE c.revision = ANY (in_range) ORDER BY c.revision")}
      RETURN;
    END IF;
  END IF;
  ${changeLoop(`WHERE c.revision > after AND (c.key < first_key OR c.key >= end_key) IS NOT TRUE ORDER BY c.revision`)}
END $$;

CREATE OR REPLACE FUNCTION ${functionName("read_history")}(wanted text, before bigint, row_limit integer) RETURNS ${CHANGE_ROWS}
STABLE ${ENTRY_POINT} AS $$
DECLARE
  head store_head := current_head();
  bytes bigint := 0;
BEGIN
  -- Comparing rows, and not the revision alone, keeps the planner from walking the whole log by revision.
  ${changeLoop(`WHERE c.key >= chr(2) AND c.key >= wanted AND (c.key, c.revision) < (wanted, coalesce(before, head.revision + 1))
    ORDER BY c.key DESC, c.revision DESC`)}
END $$;
`;
