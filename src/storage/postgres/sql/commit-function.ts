import { functionName } from "../format.js";
import { REFUSE_IF_MOVED, WRITING_ENTRY_POINT } from "./head-functions.js";

/**
 * A whole group in one call. It looks every key up in one statement, decides the commits in order in memory, and
 * then writes each table with one statement, so commits that touch the same keys cost no more than others.
 * `group-layout.ts` lays out the arguments: checks and writes name their key by its slot in `slot_keys`.
 */
export const commitFunction = `
CREATE OR REPLACE FUNCTION ${functionName("commit_group")}(
  writer_id text, writer_turn bigint, clock_offset bigint, durable boolean, history bigint, history_bytes bigint,
  slot_keys text[], agents text[],
  commit_agents integer[], commit_logged integer[], commit_puts integer[], check_ends integer[], write_ends integer[],
  check_slots integer[], check_revisions bigint[],
  write_slots integer[], write_commits integer[], write_quiet boolean[], write_ttls bigint[], write_expiries bigint[],
  write_types text[], write_values text[],
  counter_commits integer[], counter_names text[], counter_amounts bigint[],
  OUT answer text, OUT vacuum_due text
) ${WRITING_ENTRY_POINT} AS $$
DECLARE
  head store_head := locked_head(durable, refuse_moved => false);
  now bigint := clock(clock_offset);
  this_hour integer := (now - clock_offset) / 3600000;
  receipt receipts;
  stored record;
  -- By slot: the live revision, the stored row, its writer, and the group's last write to it.
  live bigint[] := array_fill(0::bigint, ARRAY[cardinality(slot_keys)]);
  places tid[];
  owners text[];
  last_writes integer[];
  -- By commit: its revision, or else the check that failed and the revision found.
  outcomes bigint[];
  failed_checks integer[] := array_fill(0, ARRAY[cardinality(commit_agents)]);
  -- By agent; null for one with no logged write.
  agent_puts integer[];
  agent_keys integer[] := array_fill(0, ARRAY[cardinality(agents)]);
  write_revisions bigint[];
  logged integer[];
  inserted integer[];
  updated integer[];
  deleted tid[];
  former_owners text[];
  top bigint := head.revision;
  kept_from bigint := head.floor;
  added_bytes bigint := 0;
  taken bigint;
  slot integer;
  last_write integer;
  author integer;
BEGIN
  SELECT * INTO receipt FROM receipts WHERE writer = writer_id;
  -- A repeat, or an attempt that was given up on and has only now arrived.
  IF receipt.turn >= writer_turn THEN
    answer := receipt.reply;
    RETURN;
  END IF;
  -- Only now: a group that landed before the store moved is in the copy, and must not be sent there again.
  ${REFUSE_IF_MOVED}

  -- A loop's query gets a flat copy of the array, in which each subscript would walk from the start.
  FOR stored IN
    SELECT s.n, e.* FROM (SELECT generate_series(1, cardinality(slot_keys)) AS n, unnest(slot_keys) AS wanted) s,
      LATERAL (SELECT ctid AS place, revision, expires_at, agent FROM entries WHERE key = s.wanted OFFSET 0) e
  LOOP
    slot := stored.n;
    live[slot] := CASE WHEN stored.expires_at <= now THEN 0 ELSE stored.revision END;
    places[slot] := stored.place;
    owners[slot] := stored.agent;
  END LOOP;

  <<commits>>
  FOR c IN 1 .. cardinality(commit_agents) LOOP
    FOR k IN check_ends[c] + 1 .. check_ends[c + 1] LOOP
      IF live[check_slots[k]] <> check_revisions[k] THEN
        failed_checks[c] := k;
        outcomes[c] := live[check_slots[k]];
        CONTINUE commits;
      END IF;
    END LOOP;
    taken := top;
    IF commit_logged[c] > 0 THEN
      kept_from := top;
      top := top + commit_logged[c];
      author := commit_agents[c];
      agent_puts[author] := coalesce(agent_puts[author], 0) + commit_puts[c];
    ELSIF write_ends[c + 1] > write_ends[c] THEN
      kept_from := top;
      top := top + 1;
    END IF;
    outcomes[c] := top;
    FOR w IN write_ends[c] + 1 .. write_ends[c + 1] LOOP
      slot := write_slots[w];
      IF write_quiet[w] THEN
        write_revisions[w] := top;
      ELSE
        taken := taken + 1;
        write_revisions[w] := taken;
        logged := logged || w;
        added_bytes := added_bytes + logged_bytes(slot_keys[slot], write_values[w]);
      END IF;
      live[slot] := CASE WHEN write_values[w] IS NULL OR write_ttls[w] <= 0 OR write_expiries[w] <= now THEN 0
        ELSE write_revisions[w] END;
      last_writes[slot] := w;
    END LOOP;
  END LOOP;

  IF top > head.revision THEN
    FOREACH last_write IN ARRAY array_remove(last_writes, NULL) LOOP
      slot := write_slots[last_write];
      IF write_values[last_write] IS NULL THEN
        CONTINUE WHEN places[slot] IS NULL;
        deleted := deleted || places[slot];
        IF ascii(slot_keys[slot]) <> 1 THEN former_owners := former_owners || owners[slot]; END IF;
        CONTINUE;
      ELSIF places[slot] IS NULL THEN
        inserted := inserted || last_write;
      ELSE
        updated := updated || last_write;
      END IF;
      author := commit_agents[write_commits[last_write]];
      CONTINUE WHEN ascii(slot_keys[slot]) = 1 OR owners[slot] = agents[author];
      agent_keys[author] := agent_keys[author] + 1;
      IF owners[slot] IS NOT NULL THEN former_owners := former_owners || owners[slot]; END IF;
    END LOOP;

    -- The rows are still where they were found: only the holder of the write lock moves them.
    IF deleted IS NOT NULL THEN
      DELETE FROM entries WHERE ctid = ANY (deleted);
      head.dead_entries := head.dead_entries + cardinality(deleted);
    END IF;
    IF updated IS NOT NULL THEN
      UPDATE entries e SET (revision, written_at, expires_at, quiet, agent, type, value) = (${entryColumns()})
      FROM (SELECT unnest(updated) AS w) s WHERE e.ctid = places[write_slots[w]];
    END IF;
    IF inserted IS NOT NULL THEN
      INSERT INTO entries (key, revision, written_at, expires_at, quiet, agent, type, value)
      SELECT slot_keys[write_slots[w]], ${entryColumns()} FROM (SELECT unnest(inserted) AS w) s;
    END IF;

    IF logged IS NOT NULL THEN
      INSERT INTO changes (revision, written_at, expires_at, op, key, agent, type, value)
      SELECT write_revisions[w], now, coalesce(now + write_ttls[w], write_expiries[w]),
        CASE WHEN write_values[w] IS NULL THEN 'delete' ELSE 'write' END,
        slot_keys[write_slots[w]], agents[commit_agents[write_commits[w]]], write_types[w], write_values[w]
      FROM (SELECT unnest(logged) AS w) s;
      head.last_change := now;
      head.log_rows := head.log_rows + cardinality(logged);
      head.log_bytes := head.log_bytes + added_bytes;

      INSERT INTO tallies AS t (agent, writes, keys, first_seen, last_active)
      SELECT agents[a], agent_puts[a], agent_keys[a], now, now
      FROM (SELECT generate_series(1, cardinality(agents)) AS a) s WHERE agent_puts[a] IS NOT NULL
      ON CONFLICT (agent) DO UPDATE SET writes = t.writes + excluded.writes, keys = t.keys + excluded.keys,
        first_seen = coalesce(t.first_seen, now), last_active = greatest(t.last_active, now);
      IF former_owners IS NOT NULL THEN PERFORM disown(former_owners); END IF;
    END IF;

    IF cardinality(counter_names) > 0 THEN
      INSERT INTO counters AS t (name, value)
      SELECT counter_names[n], sum(counter_amounts[n])
      FROM (SELECT generate_series(1, cardinality(counter_names)) AS n) s WHERE failed_checks[counter_commits[n]] = 0
      GROUP BY 1 HAVING sum(counter_amounts[n]) <> 0
      ON CONFLICT (name) DO UPDATE SET value = t.value + excluded.value;
    END IF;

    head.revision := top;
    head := trimmed(head, kept_from, history, history_bytes);
    IF abs(now - head.swept_at) >= 1000 THEN head := without_expired_quiet(head, now); END IF;
    IF head.dead_entries >= 5000 AND worth_vacuuming('entries', head.dead_entries, 0.01) THEN
      vacuum_due := 'entries';
      head.dead_entries := 0;
    ELSIF head.dead_changes >= greatest(5000, head.log_rows / 4) THEN
      vacuum_due := 'changes';
      head.dead_changes := 0;
    END IF;
    PERFORM ${functionName("save_head")}(head);
  ELSE
    -- Those who lost a race must not hold the lock through an fsync. If their receipt is lost, a repeat is decided anew.
    PERFORM set_config('synchronous_commit', 'off', true);
  END IF;

  answer := json_build_array(now, outcomes, failed_checks);
  IF receipt.turn IS NULL THEN
    DELETE FROM receipts WHERE hour < this_hour - 1;
    INSERT INTO receipts VALUES (writer_id, writer_turn, this_hour, answer);
  ELSE
    UPDATE receipts SET turn = writer_turn, hour = this_hour, reply = answer WHERE writer = writer_id;
  END IF;
END $$;
`;

/** What write number `w` stores, from `revision` to `value`. */
function entryColumns(): string {
  return `write_revisions[w], CASE WHEN write_quiet[w] THEN 0 ELSE now END,
        coalesce(now + write_ttls[w], write_expiries[w]), write_quiet[w],
        CASE WHEN write_quiet[w] THEN '' ELSE agents[commit_agents[write_commits[w]]] END,
        write_types[w], write_values[w]`;
}
