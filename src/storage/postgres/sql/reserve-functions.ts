import { LONGEST_GUESS } from "../../guesses.js";
import { ENTRY_POINT } from "./head-functions.js";

/** Long enough for a read and a commit. It is also how long the entry of a client that died is passed over. */
const RESERVED_MS = 250;

/** Unlogged, and in one row, so that a reservation waits for no disk and leaves nothing to vacuum. */
export const reserveFunctions = `
CREATE UNLOGGED TABLE IF NOT EXISTS reservations (
  one boolean PRIMARY KEY DEFAULT true CHECK (one),
  marks bigint[] NOT NULL DEFAULT '{}',
  holders integer[] NOT NULL DEFAULT '{}',
  ends bigint[] NOT NULL DEFAULT '{}'
) WITH (fillfactor = 10);

-- Its rows are shaped like those of read_entries, so that one statement can return both. "asked" is 0 in the first, then
-- 1 for a chosen entry and 2 for one that it leads to. The last has the time, and how many entries others have reserved.
-- A holder's list replaces its last one. With no holder, nothing is reserved or passed over.
CREATE OR REPLACE FUNCTION pick(
  clock_offset bigint, holder integer, starts text[], stops text[], wanted integer, kept_keys text[],
  kept_revisions bigint[], prefixes text[]
) RETURNS TABLE (
  asked integer, key text, value text, revision bigint, agent text, written_at bigint, expires_at bigint, type text
) ${ENTRY_POINT} AS $$
DECLARE
  now bigint := clock(0);
  old reservations;
  taken bigint[] := '{}';
  takers integer[] := '{}';
  until bigint[] := '{}';
  rivals integer;
  led_to text[] := '{}';
  prefix text;
BEGIN
  IF holder IS NOT NULL THEN
    SELECT * INTO old FROM reservations WHERE one FOR NO KEY UPDATE;
    IF NOT FOUND THEN
      INSERT INTO reservations DEFAULT VALUES ON CONFLICT DO NOTHING;
      SELECT * INTO old FROM reservations WHERE one FOR NO KEY UPDATE;
    END IF;
    FOR n IN 1 .. cardinality(old.marks) LOOP
      CONTINUE WHEN old.ends[n] < now OR old.holders[n] = holder;
      taken := taken || old.marks[n];
      takers := takers || old.holders[n];
      until := until || old.ends[n];
    END LOOP;
  END IF;
  rivals := cardinality(taken);
  FOR n IN 1 .. cardinality(kept_keys) LOOP
    taken := taken || hashtextextended(kept_keys[n], kept_revisions[n]);
  END LOOP;

  asked := 0;
  RETURN NEXT;
  asked := 1;
  FOR key, value, revision, agent, written_at, expires_at, type IN
    SELECT e.* FROM (SELECT generate_series(1, cardinality(starts)) AS n) s, LATERAL (
      SELECT e.key, e.value, e.revision, e.agent, e.written_at, e.expires_at, e.type FROM entries e
      WHERE e.key >= starts[s.n] AND e.key < stops[s.n] AND (e.expires_at <= now + clock_offset) IS NOT TRUE
        AND hashtextextended(e.key, e.revision) <> ALL (taken)
      ORDER BY e.key LIMIT wanted
    ) e ORDER BY substr(e.key, length(starts[s.n]) + 1), s.n LIMIT wanted
  LOOP
    RETURN NEXT;
    taken := taken || hashtextextended(key, revision);
    FOREACH prefix IN ARRAY prefixes LOOP
      led_to := led_to || (prefix || split_part(key, chr(1), -1));
    END LOOP;
  END LOOP;
  -- A long one is left for its own read, so that the reply stays small.
  RETURN QUERY SELECT 2, led_to[s.n], e.* FROM (SELECT generate_series(1, cardinality(led_to)) AS n) s LEFT JOIN LATERAL (
    SELECT e.value, e.revision, e.agent COLLATE "default", e.written_at, e.expires_at, e.type COLLATE "default"
    FROM entries e WHERE e.key = led_to[s.n] AND (e.expires_at <= now + clock_offset) IS NOT TRUE OFFSET 0
  ) e ON true WHERE (octet_length(e.value) > ${LONGEST_GUESS}) IS NOT TRUE;

  IF holder IS NOT NULL THEN
    FOR n IN rivals + 1 .. cardinality(taken) LOOP
      takers := takers || holder;
      until := until || (now + ${RESERVED_MS});
    END LOOP;
    UPDATE reservations SET marks = taken, holders = takers, ends = until WHERE one;
  END IF;
  key := NULL;
  value := NULL;
  revision := rivals;
  written_at := clock(clock_offset);
  RETURN NEXT;
END $$;
`;
