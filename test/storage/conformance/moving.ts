import { expect, test } from "vitest";
import { MovedStoreError } from "../../../src/storage/storage-errors.js";
import {
  commit,
  failureOf,
  HOUR,
  itemsOf,
  keysOf,
  logOf,
  newStore,
  numbers,
  pagesOf,
  put,
  quiet,
  remove,
  scanKeys,
  space,
  valuesOf,
} from "./store-under-test.js";

const T = 1_700_000_000_000;
const row = (kind, key, revision, more = {}) => ({
  kind,
  key,
  revision,
  value: "1",
  agent: "ada",
  time: T + revision,
  expiresAt: null,
  type: null,
  ...more,
});

/** One of everything that a snapshot can hold. */
const sample = [
  { kind: "header", revision: 20, floor: 10, created: T },
  { kind: "tally", agent: "ada", writes: 9, reads: 4, firstSeen: T, lastActive: T + 19 },
  { kind: "tally", agent: "bob", writes: 1, reads: 0, firstSeen: T + 1, lastActive: T + 18 },
  { kind: "counter", name: "owed", value: -2 },
  { kind: "counter", name: "ready", value: 3 },
  row("entry", space.key("index"), 20, { quiet: true, agent: "", time: 0 }),
  row("entry", space.key("task"), 4, { quiet: false, type: "task" }),
  row("entry", "expired", 5, { quiet: false, expiresAt: T + 99 }),
  row("entry", "live", 18, { quiet: false, agent: "bob", value: '{"n":12345678901234567890}', type: "note" }),
  row("change", "live", 11, { op: "write", value: null, hash: "0123456789abcdef" }),
  row("change", "live", 12, { op: "read", value: null }),
  row("change", "gone", 13, { op: "write" }),
  row("change", "live", 18, { op: "write", agent: "bob", value: '{"n":12345678901234567890}', type: "note" }),
  row("change", "gone", 19, { op: "delete", value: null }),
];
const elsewhere = { backend: "sqlite", path: "/moved/here" };

export function moving(backend) {
  test("a snapshot holds everything in order, expired entries too", async () => {
    const { store, pass } = await newStore(backend);
    await commit(store, [put("😀"), put("\uffff", "1", { ttl: HOUR }), quiet("q")], {
      agent: "bob",
      counters: { b: 1, a: 2 },
    });
    await commit(store, [remove("absent")]);
    pass(2 * HOUR);
    expect(await itemsOf(store.snapshot())).toMatchObject([
      { kind: "header", revision: 3, floor: 0, created: (await store.summary()).created },
      { kind: "tally", agent: "ada", writes: 0 },
      { kind: "tally", agent: "bob", writes: 2 },
      { kind: "counter", name: "a", value: 2 },
      { kind: "counter", name: "b", value: 1 },
      { kind: "entry", key: space.key("q"), quiet: true, revision: 2 },
      { kind: "entry", key: "\uffff", quiet: false },
      { kind: "entry", key: "😀", quiet: false },
      ...(await logOf(store)).map((change) => ({ kind: "change", ...change })),
    ]);
  });

  test("a snapshot stays at one revision, in bounded pages, while writers carry on", async () => {
    const { store, open } = await newStore(backend);
    const other = await open();
    for (const first of [0, 6000])
      await commit(
        store,
        numbers(6000, first).map((n) => put(`k${n}`)),
      );
    const before = await itemsOf(store.snapshot());
    const during = [];
    for await (const page of store.snapshot()) {
      expect(page.length).toBeLessThanOrEqual(10_000);
      if (during.length === 0) {
        await commit(store, [remove("k9999"), put("z")]);
        await commit(other, [put("k9998", "2")]);
        expect(await valuesOf(store, "z", "k9998")).toEqual(["1", "2"]);
      }
      during.push(...page);
    }
    expect(JSON.stringify(during) === JSON.stringify(before)).toBe(true);
    expect(during.filter(({ kind }) => kind === "entry")).toHaveLength(12_000);
  });

  test("a snapshot left unfinished holds nothing up", async () => {
    const { store } = await newStore(backend);
    await commit(store, [put("a")]);
    for (const _ of numbers(12)) for await (const _page of store.snapshot()) break;
    await store.compact();
    expect(await commit(store, [put("b")])).toMatchObject({ ok: true });
  });

  test("a loaded store is the snapshot, under a new id, and carries on from its revision", async () => {
    const { store, open } = await newStore(backend);
    const other = await open();
    const { id } = await other.head();
    let verified = null;
    await store.load(pagesOf(sample), async (loaded) => {
      verified = await itemsOf(loaded);
    });
    expect(verified).toEqual(sample);
    expect(await itemsOf(other.snapshot())).toEqual(sample);
    const summary = await other.summary();
    expect(summary).toMatchObject({ revision: 20, floor: 10, created: T, keys: 1, changes: 5, lastChange: T + 19 });
    expect(Object.fromEntries(summary.agents.map(({ agent, keys }) => [agent, keys]))).toEqual({ ada: 0, bob: 1 });
    expect(summary.id).not.toBe(id);
    expect((await other.history("gone", { limit: 9 })).changes).toMatchObject([{ revision: 19 }, { revision: 13 }]);
    expect(await commit(other, [put("live")], { checks: [{ key: "live", revision: 18 }] })).toMatchObject({
      revision: 21,
    });
    expect((await store.history("live", { limit: 2 })).changes).toMatchObject([{ revision: 21 }, { revision: 18 }]);
    expect(await store.inspect()).toEqual([]);
  });

  test.each([
    ["an entry", [quiet("q")]],
    ["a change", [remove("absent")]],
  ])("a store with %s refuses a load", async (_, writes) => {
    const { store } = await newStore(backend);
    await commit(store, writes);
    const before = await itemsOf(store.snapshot());
    expect(await failureOf(() => store.load(pagesOf(sample)))).toMatchObject({ code: "conflict" });
    expect(await itemsOf(store.snapshot())).toEqual(before);
  });

  test("a load whose source or verification fails leaves the store empty and usable", async () => {
    const { store } = await newStore(backend);
    const empty = await itemsOf(store.snapshot());
    async function* broken() {
      yield sample.slice(0, 9);
      throw new Error("source broke");
    }
    await expect(store.load(broken())).rejects.toThrow("source broke");
    await expect(store.load(pagesOf(sample), () => Promise.reject(new Error("differs")))).rejects.toThrow("differs");
    expect(await itemsOf(store.snapshot())).toEqual(empty);
    await store.load(pagesOf(sample));
    expect(await scanKeys(store, { start: "a" })).toEqual(["live"]);
  });

  test("once sealed, every method of every process says where the store went", async () => {
    const { store, open } = await newStore(backend);
    const other = await open();
    await commit(other, [put("a")]);
    const before = await itemsOf(other.snapshot());
    let copied = null;
    await store.seal(elsewhere, async (snapshot) => {
      copied = await itemsOf(snapshot);
    });
    expect(copied).toEqual(before);
    const calls = (handle) => [
      () => handle.get(["a"]),
      () => handle.scan({ start: "", limit: 1 }),
      () => commit(handle, [put("b")]),
      () => handle.changes({ after: 0, limit: 1 }),
      () => handle.history("a", { limit: 1 }),
      () => handle.head(),
      () => handle.summary(),
      () => handle.countReads([{ agent: "ada", reads: 1, lastActive: T }]),
      () => itemsOf(handle.snapshot()),
      () => handle.load(pagesOf(sample)),
      () => handle.seal({ backend: "file", path: "/other" }, async () => {}),
      () => handle.sweep(),
      () => handle.compact(),
      () => handle.inspect(),
    ];
    for (const call of [...calls(store), ...calls(other), async () => (await open()).head()]) {
      const error = await failureOf(call);
      expect(error, String(call)).toBeInstanceOf(MovedStoreError);
      expect(error.target).toMatchObject(elsewhere);
    }
  });

  test("a write that arrives during a seal waits and is refused, so the copy misses nothing", async () => {
    const { store, open } = await newStore(backend);
    const other = await open();
    await commit(other, [put("a")]);
    let late = null;
    await store.seal(elsewhere, async (snapshot) => {
      late = commit(other, [put("late")]).catch((error) => error);
      expect(keysOf((await itemsOf(snapshot)).filter(({ kind }) => kind === "entry"))).toEqual(["a"]);
    });
    expect(await late).toBeInstanceOf(MovedStoreError);
  });

  test("a seal whose copy fails leaves the store as it was, and the waiting write lands", async () => {
    const { store, open } = await newStore(backend);
    const other = await open();
    await commit(store, [put("a")]);
    let late = null;
    const sealing = store.seal(elsewhere, async () => {
      late = commit(other, [put("late")]);
      throw new Error("disk full");
    });
    await expect(sealing).rejects.toThrow("disk full");
    expect(await late).toMatchObject({ ok: true, revision: 2 });
    expect(await scanKeys(store)).toEqual(["a", "late"]);
  });
}
