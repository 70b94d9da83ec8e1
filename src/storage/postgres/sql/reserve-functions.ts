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

-- A holder's list replaces its last one. "kept" are those that it is still using.
CREATE OR REPLACE FUNCTION reserve(
  holder integer, keys text[], revisions bigint[], kept integer, wanted integer, OUT chosen text, OUT rivals integer
) ${ENTRY_POINT} AS $$
DECLARE
  now bigint := clock(0);
  old reservations;
  new reservations := ROW(true, '{}', '{}', '{}');
  places integer[] := '{}';
  mark bigint;
BEGIN
  SELECT * INTO old FROM reservations WHERE one FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    INSERT INTO reservations DEFAULT VALUES ON CONFLICT DO NOTHING;
    SELECT * INTO old FROM reservations WHERE one FOR NO KEY UPDATE;
  END IF;
  FOR n IN 1 .. cardinality(old.marks) LOOP
    CONTINUE WHEN old.ends[n] < now OR old.holders[n] = holder;
    new.marks := new.marks || old.marks[n];
    new.holders := new.holders || old.holders[n];
    new.ends := new.ends || old.ends[n];
  END LOOP;
  rivals := cardinality(new.marks);
  FOR n IN 1 .. cardinality(keys) LOOP
    EXIT WHEN n > kept AND cardinality(places) = wanted;
    mark := hashtextextended(keys[n], revisions[n]);
    CONTINUE WHEN mark = ANY (new.marks);
    IF n > kept THEN
      CONTINUE WHEN NOT EXISTS (SELECT FROM entries e WHERE e.key = keys[n] AND e.revision = revisions[n]);
      places := places || (n - kept - 1);
    END IF;
    new.marks := new.marks || mark;
    new.holders := new.holders || holder;
    new.ends := new.ends || (now + ${RESERVED_MS});
  END LOOP;
  UPDATE reservations SET marks = new.marks, holders = new.holders, ends = new.ends WHERE one;
  chosen := to_json(places);
END $$;
`;
