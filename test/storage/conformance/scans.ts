import { expect, test } from "vitest";
import { limits } from "../../../src/limits.js";
import { FIRST_USER_KEY, keyAfter, prefixRange } from "../../../src/storage/key-space.js";
import {
  commit,
  keysOf,
  newStore,
  numbers,
  put,
  quiet,
  revisionsOf,
  scanKeys,
  space,
  textOfSize,
} from "./store-under-test.js";

export function scans(backend) {
  test("keys come in the order of their UTF-8 bytes", async () => {
    const { store, open } = await newStore(backend);
    const ordered = [" ", "10", "9", "B", "_", "a", "a b", "a/b", "ab", "é", "\ue000", "\uffff", "😀", "\u{10ffff}"];
    await commit(
      store,
      ordered
        .toSorted()
        .toReversed()
        .map((key) => put(key)),
    );
    expect(await scanKeys(store)).toEqual(ordered);
    expect(await scanKeys(await open(), { reverse: true })).toEqual(ordered.toReversed());
    expect(await scanKeys(store, { start: "\ue000", end: "😀" })).toEqual(["\ue000", "\uffff"]);
    expect(await scanKeys(store, prefixRange("a"))).toEqual(["a", "a b", "a/b", "ab"]);
  });

  test("a range that was empty shows what this process or another has put there since", async () => {
    const { store, open } = await newStore(backend);
    const inRange = (name) => scanKeys(store, space.range(name));
    for (const [name, writer, more] of [
      ["a", store, {}],
      ["b", store, { quiet: true }],
      ["c", await open(), {}],
    ]) {
      expect([await inRange(name), await inRange(name)]).toEqual([[], []]);
      await commit(writer, [put(space.key(name, "1"), "1", more)]);
      expect(await scanKeys(store, { ...space.range(name), agent: "nobody" })).toEqual([]);
      expect(await inRange(name)).toEqual([space.key(name, "1")]);
    }
  });

  test("a range includes its start and not its end, in both directions", async () => {
    const { store } = await newStore(backend);
    await commit(
      store,
      [..."abcd"].map((key) => put(key)),
    );
    expect(await scanKeys(store, { start: "b", end: "d" })).toEqual(["b", "c"]);
    expect(await scanKeys(store, { start: "b", end: "d", reverse: true })).toEqual(["c", "b"]);
    expect(await scanKeys(store, { start: "b", reverse: true, limit: 2 })).toEqual(["d", "c"]);
    expect(await scanKeys(store, { start: keyAfter("b") })).toEqual(["c", "d"]);
    expect(await scanKeys(store, { start: "b", end: "b" })).toEqual([]);
    expect(await scanKeys(store, { start: "d", end: "a" })).toEqual([]);
  });

  test("quiet, reserved and user entries are one ordered space, and scan as they read", async () => {
    const { store } = await newStore(backend);
    await commit(store, [put("user", "[1]", { type: "t" }), quiet("c"), put(space.key("b")), quiet("a")]);
    const reserved = ["a", "b", "c"].map((name) => space.key(name));
    expect(await scanKeys(store, space.range())).toEqual(reserved);
    expect(await scanKeys(store, { start: FIRST_USER_KEY })).toEqual(["user"]);
    const page = await store.scan({ start: "", limit: 10 });
    expect(page.entries).toEqual((await store.get([...reserved, "user"])).entries);
    expect(page.now).toBeGreaterThanOrEqual(page.entries[3].time);
  });

  test("a page that stops at its limit says that there may be more", async () => {
    const { store } = await newStore(backend);
    await commit(
      store,
      [..."abc"].map((key) => put(key)),
    );
    expect(await store.scan({ start: "", limit: 2 })).toMatchObject({
      entries: [{ key: "a" }, { key: "b" }],
      more: true,
    });
    expect(await store.scan({ start: "", limit: 4 })).toMatchObject({ more: false });
  });

  test("filters by last writer and by type apply before the limit", async () => {
    const { store } = await newStore(backend);
    await commit(store, [
      put("a", "1", { type: "x" }),
      put("b", "1", { type: "y" }),
      put("c"),
      put("d", "1", { type: "y" }),
    ]);
    await commit(store, [put("c", "1", { type: "x" }), put("d"), put("e", "1", { type: "y" })], { agent: "bob" });
    expect(await scanKeys(store, { agent: "bob", limit: 2 })).toEqual(["c", "d"]);
    expect(await scanKeys(store, { type: "y", limit: 2 })).toEqual(["b", "e"]);
    expect(await scanKeys(store, { agent: "ada", type: "x", reverse: true, limit: 1 })).toEqual(["a"]);
    expect(await scanKeys(store, { agent: "nobody" })).toEqual([]);
  });

  test("a preview cuts values by code points", async () => {
    const { store } = await newStore(backend);
    await commit(store, [put("a", '"😀é😀😀😀"'), put("b", "12"), put("c", '{"a":[1,2]}')]);
    const { entries } = await store.scan({ start: "", limit: 10, preview: 4 });
    expect(entries.map(({ value }) => value)).toEqual(['"😀é😀', "12", '{"a"']);
  });

  test("reads asked together each get their own answer", async () => {
    const { store } = await newStore(backend);
    await commit(
      store,
      [..."abcd"].map((key) => put(key)),
    );
    const answers = await Promise.all([
      store.scan({ start: "b", limit: 2 }),
      store.get(["d", "a"]),
      store.scan({ start: "x", limit: 2 }),
      store.scan({ start: "", end: "c", limit: 5, reverse: true }),
      store.get(["a"]),
    ]);
    expect(answers.map(({ entries }) => keysOf(entries).join(""))).toEqual(["bc", "da", "", "ba", "a"]);
  });

  test("pages of entries, changes and history end early once their values are large", async () => {
    const { store } = await newStore(backend);
    const value = textOfSize(limits.pageBytes / 3 + 1000);
    const writes = numbers(5).map((n) => put(`k${n}`, value));
    await commit(store, writes);
    const page = await store.scan({ start: "", limit: 100 });
    const log = await store.changes({ after: 0, limit: 100 });
    for (const rows of [page.entries, log.changes]) {
      expect([2, 3]).toContain(rows.length);
      expect(revisionsOf(rows)).toEqual(numbers(rows.length, 1));
      expect(rows[0].value === value).toBe(true);
    }
    expect([page.more, log.more, log.cursor]).toEqual([true, true, log.changes.length]);
    expect(await scanKeys(store, { preview: 10 })).toEqual(keysOf(writes));
    const asked = [...numbers(10).map((n) => `absent${n}`), ...numbers(5000).map((n) => `k${n % 5}`)];
    const { entries } = await store.getPage(asked);
    expect(entries.map((entry) => entry?.key)).toEqual([...Array(10).fill(undefined), "k0", "k1", "k2"]);
    expect((await store.getPage(asked.slice(5, 11))).entries).toHaveLength(6);

    await store.commit(numbers(3).map(() => ({ agent: "ada", checks: [], writes: [writes[0]] })));
    const history = await store.history("k0", { limit: 100 });
    expect(history.changes[0].revision).toBe(8);
    expect(history.changes.length).toBeLessThanOrEqual(3);
    // Where the log's own cap in bytes is the smaller one, nothing older is left to page through.
    expect(history.more).toBe((await store.head()).floor === 0);
  });
}
