import { existsSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { compactJson } from "../../../src/storage/original/python-json.js";
import { formatTime, parseTime } from "../../../src/time/iso.js";
import { commit, entryOf, itemsOf, logOf, numbers, put, valuesOf } from "../conformance/store-under-test.js";
import { FILES_AT_REST, filePlace, fileStore, RECORDED, recordedFolder } from "./file-store.js";

const expected = JSON.parse(readFileSync(`${RECORDED}/expected.json`, "utf8"));
const pinned = { clockOffset: () => parseTime(expected.live_as_of) - Date.now() };

beforeEach(() => void vi.stubEnv("TZ", expected.timezone));
afterEach(() => void vi.unstubAllEnvs());

test("the recorded store opens whole, and is the same when opened again", async () => {
  const { open, data } = await filePlace(pinned, recordedFolder());
  for (const store of [await open(false), await open(false)]) {
    const items = await itemsOf(store.snapshot());
    const entries = new Map(items.filter(({ kind }) => kind === "entry").map((entry) => [entry.key, entry]));
    expect(entries.size).toBe(expected.total_keys);
    for (const [key, { value, agent_id, timestamp, ttl, live, version }] of Object.entries(expected.keys)) {
      const entry = entries.get(key);
      expect(entry).toMatchObject({ agent: agent_id, type: null, expiresAt: ttl ? entry.time + ttl * 1000 : null });
      expect(JSON.parse(entry.value)).toEqual(JSON.parse(compactJson(value)));
      expect(formatTime(entry.time)).toBe(`${timestamp.replace(/000$/, "")}Z`);
      expect(Boolean(await entryOf(store, key))).toBe(live);
      expect(data().shared[key]).toMatchObject({ agent_id, timestamp, ttl, version });
    }
    const spellings = await valuesOf(store, "big_int", "float_one", "negative_zero", "not_a_number");
    expect(spellings).toEqual(["9007199254740993", "1.0", "-0.0", "null"]);
    const { agents, changes } = await store.summary();
    expect(changes).toBe(expected.total_events);
    expect(agents).toHaveLength(Object.keys(expected.agents).length);
    for (const { agent, writes, reads, firstSeen, lastActive } of agents) {
      const { write_count, read_count, first_seen, last_active } = expected.agents[agent];
      expect([writes, reads, firstSeen, lastActive]).toEqual([
        write_count,
        read_count,
        parseTime(first_seen),
        parseTime(last_active),
      ]);
    }
    expect((await store.history("overwritten", { limit: 9 })).changes).toMatchObject([
      { value: '{"revision":3}', hash: "119d9a2b67ee6774" },
      { value: null, hash: "420813180fe2cdc4" },
      { value: null, hash: "71225b18f3213364" },
    ]);
  }
  expect(data().metadata.total_operations).toBe(expected.metadata.total_operations);
});

test("an edit after only a read of the original's store fails a stale check", async () => {
  const { open, editText } = await filePlace(pinned, recordedFolder());
  const { key, revision } = await entryOf(await open(false), "count");
  editText((text) => text.replace('"value": 42', '"value": 43'));
  expect(await commit(await open(), [put(key)], { checks: [{ key, revision }] })).toMatchObject({ ok: false });
});

test("what the original writes later is picked up with its author, time and ttl, even a poisoned one", async () => {
  const { store, editData, data } = await fileStore(pinned);
  await commit(store, [put("k", "1", { type: "note" })]);
  const timestamp = "2027-01-02T12:26:59.000250";
  editData(({ shared, agents }) => {
    shared.k = { value: 2, agent_id: "py", timestamp, ttl: 60, version: 1 };
    shared.poisoned = { value: 3, agent_id: "py", timestamp, ttl: "1h", version: 2 };
    agents.py = { first_seen: timestamp, last_active: timestamp, write_count: 2, read_count: 0 };
  });
  const time = parseTime(timestamp);
  expect(await logOf(store, 1)).toMatchObject([
    { key: "k", value: "2", agent: "py", time, expiresAt: time + 60_000, type: null },
    { key: "poisoned", value: "3", expiresAt: null },
  ]);
  expect((await store.summary()).agents).toMatchObject([
    { agent: "ada", keys: 0 },
    { agent: "py", writes: 2, keys: 2 },
  ]);
  await store.compact();
  editData(() => {});
  expect([(await store.head()).revision, data().shared.poisoned.ttl]).toEqual([3, "1h"]);
});

test("a writer waits for the original's lock and keeps what the original wrote, while reads go on", async () => {
  const { store, lock, editData, files } = await fileStore();
  writeFileSync(lock, "", { flag: "wx" });
  const writing = commit(store, [put("ours")]);
  await sleep(50);
  expect(await valuesOf(store, "ours")).toEqual([undefined]);
  editData(({ shared }) => Object.assign(shared, { theirs: { value: 2 } }));
  rmSync(lock);
  await writing;
  expect(await valuesOf(store, "ours", "theirs")).toEqual(["1", "2"]);
  expect(files()).toEqual(FILES_AT_REST);
});

test("an empty lock is cleared only once it is 30 seconds old", async () => {
  const { store, lock } = await fileStore();
  const age = (seconds) => utimesSync(lock, Date.now() / 1000 - seconds, Date.now() / 1000 - seconds);
  writeFileSync(lock, "");
  age(20);
  const writing = commit(store, [put("k")]);
  await sleep(50);
  expect(await valuesOf(store, "k")).toEqual([undefined]);
  age(31);
  expect(await writing).toMatchObject({ ok: true });
  expect(existsSync(lock)).toBe(false);
});

test("the original is locked out during a write, and for good once the store is sealed", async () => {
  const { store, open, lock, data } = await fileStore();
  await commit(store, [put("k")]);
  await store.seal({ backend: "sqlite", path: "/elsewhere" }, async () => {
    expect(readFileSync(lock, "utf8")).toMatch(/^memory-sync /);
  });
  await expect(commit(await open(), [put("late")])).rejects.toThrow(/migrated/);
  expect(() => writeFileSync(lock, "", { flag: "wx" })).toThrow(/EEXIST/);
  expect(data().shared).toEqual({ k: expect.objectContaining({ value: 1 }) });
});

test("two opens in one process exclude each other", async () => {
  const { store, open } = await fileStore();
  const other = await open();
  let writes: Promise<unknown>[] = [];
  const sealing = store.seal({ backend: "sqlite", path: "/elsewhere" }, async () => {
    writes = numbers(2).map((at) => commit(at ? store : other, [put(`k${at}`)]));
    await sleep(50);
    expect(await valuesOf(other, "k0", "k1")).toEqual([undefined, undefined]);
    throw new Error("undone");
  });
  await expect(sealing).rejects.toThrow("undone");
  await Promise.all(writes);
  expect(await valuesOf(other, "k0", "k1")).toEqual(["1", "1"]);
});
