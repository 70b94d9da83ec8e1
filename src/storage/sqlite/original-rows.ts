import type { Change, Entry } from "../backend.js";
import { compactJson } from "../original/python-json.js";
import { changeOf, entryOf, type OriginalAgent, type OriginalEvent, type OriginalKey } from "../original/records.js";
import { originalItems, wrote } from "../original/snapshot.js";
import type { Connection } from "./connection.js";
import { Loader } from "./loader.js";
import type { Session } from "./session.js";

const AGENT = ["agent_id", "first_seen", "last_active", "write_count", "read_count"];
const EVENT = ["type", "agent_id", "key", "timestamp", "value_hash"];
const KEY = ["key", "value", "agent_id", "timestamp", "ttl"];

/** A few at a time, and as JSON, because one binding cuts text at a NUL and both throw on a huge integer. */
function* rowsOf<Row>(db: Connection, table: string, columns: string[]): Generator<Row & { rowid: number }> {
  const fields = columns.map((name) => `'${name}', iif(typeof(${name}) = 'blob', CAST(${name} AS TEXT), ${name})`);
  const page = db.sql(
    `SELECT json_object('rowid', rowid, ${fields}) FROM ${table} WHERE rowid > ? ORDER BY rowid LIMIT 64`,
  );
  for (let after = Number.NEGATIVE_INFINITY; ; ) {
    const rows = page.all<[string]>(after).map(([row]) => JSON.parse(row));
    if (rows.length === 0) return;
    after = rows.at(-1).rowid;
    yield* rows;
  }
}

/** The original stores only JSON, but people edit its table. What is not JSON reads as text. */
function strictValue(text: string): string {
  try {
    JSON.parse(text.replace(/NaN|Infinity/g, "0"));
    return compactJson(text);
  } catch {
    return JSON.stringify(text);
  }
}

const LAST_EVENT = "SELECT max(1, seq) FROM file.sqlite_sequence WHERE name = 'events'";
const LAST_CHANGE = `SELECT revision, op, agent, time FROM chain_ends JOIN log USING (revision)
  WHERE chain_ends.key = ? AND op <> 'read' ORDER BY chain_ends.revision DESC LIMIT 1`;

/**
 * Streams the original's tables into a session's empty ones. An event's id is its revision, so a key's revision
 * is the same in every process, before and after the upgrade. Keys whose events are gone take the ids so freed.
 */
export function loadOriginalRows(original: Connection, session: Session, idOf: (created: number) => string): void {
  const loader = new Loader(session);
  const agents = [...rowsOf<OriginalAgent>(original, "agents", AGENT)];
  loader.add(originalItems({ backend: "sqlite", agents, keys: [], events: [] }));
  const { state, db } = session;
  const hasKeys = original.value("SELECT EXISTS (SELECT 1 FROM shared_data)") as number;
  state.revision = original.value<number>(LAST_EVENT) ?? hasKeys;
  state.floor = original.value<number>("SELECT min(id) - 1 FROM events") ?? state.revision;

  for (const event of rowsOf<OriginalEvent>(original, "events", EVENT)) {
    const change = changeOf(event, state.created);
    if (change) loader.add([{ kind: "change", ...change, revision: event.rowid }]);
  }
  loader.endChains();

  // A key that had to be respelled must not take another's place.
  const isTaken = (key: string) => original.value("SELECT 1 FROM shared_data WHERE key = ?", key) || session.slot(key);
  let unlogged = 0;
  for (const row of rowsOf<OriginalKey>(original, "shared_data", KEY)) {
    const entry: Entry = entryOf(
      { ...row, key: row.key ?? "", value: strictValue(row.value) },
      "sqlite",
      state.created,
    );
    if (entry.key !== row.key) while (isTaken(entry.key)) entry.key += "~";
    const [revision, op, agent, time] =
      db.sql(LAST_CHANGE).get<[number, Change["op"], string, number]>(entry.key) ?? [];
    const isLogged = revision !== undefined && wrote({ op, agent, time } as Change, entry);
    entry.revision = isLogged ? revision : Math.max(1, Math.min(++unlogged, state.floor));
    if (isLogged) loader.completeChange(entry);
    loader.add([{ kind: "entry", quiet: false, ...entry }]);
  }
  loader.finish(idOf(state.created));
}
