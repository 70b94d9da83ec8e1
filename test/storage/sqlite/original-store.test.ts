import { chmodSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openDatabase } from "../../../src/storage/local/sqlite-binding.js";
import { parseTime } from "../../../src/time/iso.js";
import { scratchFolder } from "../../support/scratch.js";
import { commit, entryOf, failureOf, itemsOf, pagesOf, put, valuesOf } from "../conformance/store-under-test.js";
import { startChild } from "./children.js";
import {
  copyOfOriginalStore,
  databaseFilesIn,
  digestOf,
  digestsIn,
  fileIn,
  ORIGINAL_FIXTURE,
  openAt,
  withSql,
} from "./sqlite-store.js";

const expected = JSON.parse(readFileSync(join(ORIGINAL_FIXTURE, "expected.json"), "utf8"));
// The script's times have no zone, so the instant of the recording is read as a local time too.
const recordedAt = parseTime(expected.live_as_of.replace("+00:00", ""));
const openOriginal = (folder, settings = {}) =>
  openAt(folder, { create: false, clockOffset: () => recordedAt - Date.now(), ...settings });

const scriptWrite = (key, value) => `
  INSERT OR REPLACE INTO shared_data VALUES (${key}, ${value}, 'builder', '2027-01-02T12:27:04', NULL, 1);
  INSERT INTO events (type, agent_id, key, timestamp) VALUES ('write', 'builder', ${key}, '2027-01-02T12:27:04')`;
const asOriginal = (folder, statements) => withSql(fileIn(folder), (db) => db.exec(statements));

async function expectWhole(store) {
  for (const [key, { live, value, agent_id, timestamp, ttl }] of Object.entries(expected.keys)) {
    const time = parseTime(timestamp);
    const compact = value === "NaN" ? "null" : value.replace(/("(?:[^"\\]|\\.)*")| /g, "$1");
    const entry = { key, value: compact, agent: agent_id, time, expiresAt: ttl === null ? null : time + ttl * 1000 };
    expect(await entryOf(store, key)).toEqual(live ? expect.objectContaining(entry) : undefined);
  }
  const { keys, changes, agents } = await store.summary();
  expect([keys, changes]).toEqual([Object.values(expected.keys).filter(({ live }) => live).length, 48]);
  expect(agents).toHaveLength(Object.keys(expected.agents).length);
  for (const { agent, writes, reads, firstSeen, lastActive } of agents) {
    const { write_count, read_count, first_seen, last_active } = expected.agents[agent];
    expect([writes, reads]).toEqual([write_count, read_count]);
    expect([firstSeen, lastActive]).toEqual([parseTime(first_seen), parseTime(last_active)]);
  }
  const history = await store.history("overwritten", { limit: 10 });
  expect(history.changes.map(({ value }) => value)).toEqual(['{"revision":3}', null, null]);
  expect(await store.inspect()).toEqual([]);
}

test("the original's store opens whole, and reading it leaves its folder byte for byte", async () => {
  const folder = copyOfOriginalStore();
  const before = digestsIn(folder);
  const store = await openOriginal(folder);
  await expectWhole(store);
  await store.countReads([{ agent: "ada", reads: 1, lastActive: 1 }]);
  const items = await itemsOf(store.snapshot());
  expect((await failureOf(() => store.load(pagesOf(items)))).code).toBe("conflict");
  await store.close();
  expect(digestsIn(folder)).toEqual(before);
});

test("what a killed script left in the WAL is read, and the file stays as it is", async () => {
  const folder = copyOfOriginalStore();
  const script = await startChild(folder);
  await script.ask("sql", scriptWrite("'late'", "'1'"));
  await script.kill();
  const before = digestOf(fileIn(folder));
  const store = await openOriginal(folder);
  expect(await valuesOf(store, "late")).toEqual(["1"]);
  await store.close();
  expect(digestOf(fileIn(folder))).toBe(before);
  expect(await valuesOf(await openOriginal(folder, { create: true }), "late")).toEqual(["1"]);
});

test("the upgrade keeps everything, says so once, and leaves a backup that is as private as the store", async () => {
  const folder = copyOfOriginalStore();
  const backup = `${fileIn(folder)}.backup-2`;
  chmodSync(fileIn(folder), 0o600);
  writeFileSync(`${fileIn(folder)}.backup`, "an earlier backup");
  const rowsOf = (file) =>
    withSql(file, (db) => ["agents", "shared_data", "events"].map((table) => db.sql(`SELECT * FROM ${table}`).all()));
  const rows = rowsOf(fileIn(folder));
  const notices = [];
  const settings = { create: true, notify: (line) => notices.push(line) };
  await expectWhole(await openOriginal(folder, settings));
  await openOriginal(folder, settings);
  expect(notices).toEqual([expect.stringContaining(backup)]);
  expect(rowsOf(backup)).toEqual(rows);
  expect(statSync(backup).mode & 0o777).toBe(0o600);
  expect(readFileSync(`${fileIn(folder)}.backup`, "utf8")).toBe("an earlier backup");
});

test("revisions and the id seen before the upgrade hold after it, for a process that was already reading", async () => {
  const folder = copyOfOriginalStore();
  const [reader, writer] = [await openOriginal(folder), await openOriginal(folder)];
  const { id, revision: head } = await reader.head();
  const { revision } = await entryOf(reader, "note");
  expect(await commit(writer, [put("note")], { checks: [{ key: "note", revision }] })).toMatchObject({ ok: true });
  expect(await valuesOf(reader, "note")).toEqual(["1"]);
  expect(await reader.head()).toMatchObject({ id, revision: head + 1 });
});

test("a write by the original is seen at once, and fails a check made before it", async () => {
  const folder = copyOfOriginalStore();
  const store = await openOriginal(folder);
  const { revision } = await entryOf(store, "note");
  asOriginal(folder, scriptWrite("'note'", "'2'"));
  expect(await valuesOf(store, "note")).toEqual(["2"]);
  expect(await commit(store, [put("note")], { checks: [{ key: "note", revision }] })).toMatchObject({ ok: false });
});

test.each([
  ["some of its events", "WHERE id <= 40", 40],
  ["all its events", "", 48],
])("a store that has lost %s opens with every key, each at a revision of its own", async (_name, where, floor) => {
  const folder = copyOfOriginalStore();
  asOriginal(folder, `DELETE FROM events ${where}`);
  const store = await openOriginal(folder, { create: true });
  const entries = (await itemsOf(store.snapshot())).filter(({ kind }) => kind === "entry");
  expect(new Set(entries.map(({ revision }) => revision)).size).toBe(expected.total_keys);
  expect(await store.summary()).toMatchObject({ revision: 48, floor, changes: 48 - floor });
});

test("a store that the original only created opens empty", async () => {
  const folder = copyOfOriginalStore();
  asOriginal(
    folder,
    ["events", "shared_data", "agents", "sqlite_sequence"].map((name) => `DELETE FROM ${name}`).join(";"),
  );
  const store = await openOriginal(folder);
  expect(await store.summary()).toMatchObject({ revision: 0, keys: 0, agents: [] });
  expect(await commit(store, [put("a")])).toMatchObject({ revision: 1 });
});

test("rows that the original let through or a person edited still open", async () => {
  const folder = copyOfOriginalStore();
  asOriginal(folder, scriptWrite("'a' || char(0) || 'b'", "'[NaN, \"NaN\", -Infinity]'"));
  asOriginal(folder, scriptWrite("'text'", "'1 2'"));
  asOriginal(folder, "UPDATE shared_data SET ttl = '1h' WHERE key = 'count'");
  asOriginal(folder, "UPDATE shared_data SET ttl = 9000000000000000000 WHERE key = 'zero'");
  const store = await openOriginal(folder, { create: true });
  expect(await valuesOf(store, "a␀b", "text", "count", "zero")).toEqual(['[null,"NaN",null]', '"1 2"', "42", "0"]);
});

test("an upgrade that fails leaves the original's store as it was", async () => {
  const folder = copyOfOriginalStore();
  asOriginal(folder, "CREATE TABLE file.counters (added_by_hand)");
  await failureOf(() => openOriginal(folder, { create: true }));
  expect(databaseFilesIn(folder)).toEqual(["shared_memory.sqlite"]);
  await expectWhole(await openOriginal(folder));
});

test.each([
  ["an upgraded store", copyOfOriginalStore],
  ["a new store", scratchFolder],
])("the original fails on %s, at its start or already running, and adds no tables", async (_name, prepare) => {
  const folder = prepare();
  const store = await openOriginal(folder, { create: true });
  const script = openDatabase(fileIn(folder));
  for (const table of ["agents", "shared_data", "events"]) {
    script.exec(`CREATE TABLE IF NOT EXISTS ${table} (agent_id TEXT, timestamp TEXT)`);
    expect(() => script.exec(`SELECT * FROM ${table}`)).toThrow(/use memory-sync, not memory_sync.py/);
    expect(() => script.exec(`INSERT INTO ${table} (agent_id) VALUES ('a')`)).toThrow();
  }
  expect(() => script.exec("CREATE INDEX IF NOT EXISTS idx_shared_agent ON shared_data(agent_id)")).toThrow();
  expect(() => script.exec("CREATE INDEX IF NOT EXISTS idx_events_time ON events(timestamp)")).toThrow();
  script.close();
  expect(await store.inspect()).toEqual([]);
});
