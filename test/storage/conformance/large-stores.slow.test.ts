import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { compareKeys, prefixRange } from "../../../src/storage/key-space.js";
import * as postgres from "../../../src/storage/postgres/sql/filter-indexes.js";
import { Connection } from "../../../src/storage/sqlite/connection.js";
import * as sqlite from "../../../src/storage/sqlite/filter-indexes.js";
import { restore } from "../../formats/saved-stores.js";
import { backends } from "../../support/backends.js";
import { sql } from "../../support/test-database.js";
import { commit, HOUR, itemsOf, newStore, numbers, pagesOf, put, remove, scanKeys, space } from "./store-under-test.js";

function inSqlite({ path }, use) {
  const db = new Connection(join(path, "shared_memory.sqlite"));
  try {
    return use(db);
  } finally {
    db.close();
  }
}

const kinds = {
  sqlite: {
    large: sqlite.INDEXED_FROM_KEYS,
    isIndexed: async (location) =>
      inSqlite(location, (db) => db.value("SELECT 1 FROM file.sqlite_schema WHERE name = 'entries_by_agent'") === 1),
    addToFormat1: async (location, count) =>
      inSqlite(location, (db) =>
        db.exec(`WITH RECURSIVE keys (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM keys WHERE n < ${count})
          INSERT INTO log (revision, op, key, agent, time, value) SELECT -n, 'write', '', '', 1, '1' FROM keys;
          INSERT INTO entries SELECT 'bulk/' || -revision, 1, revision, NULL, 'many', NULL, NULL FROM log
            WHERE revision BETWEEN -${count} AND -1;
          INSERT INTO tallies VALUES ('many', ${count}, ${count}, 0, 1, 1)`),
      ),
  },
  postgres: {
    large: postgres.INDEXED_FROM_KEYS,
    isIndexed: async ({ url }) => (await sql(url, "SELECT to_regclass('entries_by_agent') AS name"))[0].name !== null,
    addToFormat1: ({ url }, count) =>
      sql(
        url,
        `INSERT INTO entries SELECT 1, 1, NULL, false, 'bulk/' || n, 'many', NULL, '1' FROM generate_series(1, ${count}) n;
        INSERT INTO tallies VALUES ('many', ${count}, 0, ${count}, 1, 1)`,
      ),
  },
};

async function addBulk(store, first, count) {
  for (let at = first; at < first + count; at += 5000) {
    const writes = numbers(5000, at).map((n) => put(`bulk/${n}`, "1", n % 10 ? {} : { type: "usual" }));
    await commit(store, writes, { agent: "many" });
  }
}

/** Keys that change hands and types, expire, go and come back. */
async function addRare({ store, pass }, round) {
  const [a, b, c, d, e] = ["a", "b", "\ue000", "😀", "e"].map((name) => `rare/${round}/${name}`);
  const note = { type: "note" };
  await commit(store, [put(a, "1", note), put(b, "1", note), put(c), put(d, "1", note), put(space.key(a), "1", note)]);
  await commit(store, [put(a, "2", note), put(b, "2"), put(c, "2", note), put(e, "1", { ...note, ttl: HOUR })]);
  await commit(store, [put(a, "3", note), remove(d), remove("rare/never"), put("bulk/7", "2")], { agent: "bo" });
  await commit(store, [put(d, "2", note), put("rare/again", `${round}`)]);
  pass(2 * HOUR);
}

const within = (key, { start, end }) => compareKeys(key, start) >= 0 && (!end || compareKeys(key, end) < 0);

/** Each filtered read gives what filtering the whole store by hand does. */
async function expectExactFilters(store) {
  const items = await itemsOf(store.snapshot());
  const { now, floor, revision } = await store.head();
  const live = items.filter((item) => item.kind === "entry" && (item.expiresAt ?? Infinity) > now);
  const filters = [
    ...["ada", "bo", "many", "nobody"].map((agent) => ({ agent })),
    ...["note", "usual", "none"].map((type) => ({ type })),
    ...["ada", "bo", "many"].map((agent) => ({ agent, type: "note" })),
  ];
  for (const { agent, type } of filters) {
    const matches = live.filter(
      (entry) => entry.agent === (agent ?? entry.agent) && entry.type === (type ?? entry.type),
    );
    for (const range of [
      { start: "" },
      { start: "\u0002" },
      prefixRange("rare/1/"),
      { start: "bulk/7", end: "bulk/70" },
    ]) {
      const inRange = matches.filter(({ key }) => within(key, range));
      for (const reverse of [false, true]) {
        const expected = (reverse ? inRange.toReversed() : inRange)
          .slice(0, 8)
          .map(({ kind, quiet, ...entry }) => entry);
        expect((await store.scan({ ...range, agent, type, reverse, limit: 8 })).entries).toEqual(expected);
      }
    }
  }

  const log = items.filter((item) => item.kind === "change");
  for (const range of ["rare/", "rare/1/a", "rare/n", "absent/", "bulk/7", "bulk/", "hot", space.prefix].map(
    prefixRange,
  )) {
    const inRange = log.filter(({ key }) => within(key, range));
    for (const after of [floor, ...inRange.slice(0, 4).map((change) => change.revision)]) {
      const rest = inRange.filter((change) => change.revision > after);
      for (const limit of [3, 100]) {
        const changes = rest.slice(0, limit).map(({ kind, ...change }) => change);
        const page = await store.changes({ ...range, after, limit });
        expect(page.changes).toEqual(changes);
        expect(page.more || rest.length <= limit).toBe(true);
        expect(page.cursor).toBe(page.more ? changes.at(-1).revision : revision);
      }
    }
  }
}

describe.each(backends.filter(({ name }) => name in kinds))("a large store on $name", (backend) => {
  const { large, isIndexed, addToFormat1 } = kinds[backend.name];

  test("is indexed as it grows or is loaded, and filters keys and changes exactly", async () => {
    const grown = await newStore(backend, { history: large + 20_000 });
    await addRare(grown, 0);
    await addBulk(grown.store, 0, large - 5000);
    await addRare(grown, 1);
    expect(await isIndexed(grown.location)).toBe(false);
    await addBulk(grown.store, large - 5000, 25_000);
    await grown.store.commit(numbers(6000).map(() => ({ agent: "ada", checks: [], writes: [put("hot")] })));
    // PostgreSQL puts it off while a vacuum runs.
    await vi.waitUntil(() => grown.store.sweep().then(() => isIndexed(grown.location)), 60_000);
    await addRare(grown, 2);
    expect((await grown.store.head()).floor).toBeGreaterThan(0);
    await expectExactFilters(grown.store);

    const loaded = await newStore(backend);
    await loaded.store.load(grown.store.snapshot());
    expect(await isIndexed(loaded.location)).toBe(true);
    await addRare(loaded, 1);
    await expectExactFilters(loaded.store);
  });

  test("of format 1 is indexed by its upgrade", async () => {
    const saved = await restore(`${backend.name}-1`);
    await addToFormat1(saved, large);
    const place = await newStore({ ...backend, fresh: () => ({ ...saved, backend: backend.name }) });
    await addRare(place, 1);
    expect(await isIndexed(saved)).toBe(true);
    await expectExactFilters(place.store);
  });

  test.runIf(backend.name === "sqlite")("leaves an agent out of its index only while it has many keys", async () => {
    const place = await newStore(backend);
    const agent = "o'brien? 😀";
    const rewrite = (agent, count) =>
      commit(
        place.store,
        numbers(count).map((n) => put(`other/${n}`)),
        { agent },
      );
    const isLeftOut = () =>
      inSqlite(place.location, (db) =>
        db.value("SELECT sql FROM file.sqlite_schema WHERE name = 'entries_by_agent'"),
      ).includes(Buffer.from(agent).toString("hex"));
    const firstKeys = () => scanKeys(place.store, { start: "\u0002", agent, limit: 1 });
    await rewrite(agent, 12_000);
    await addBulk(place.store, 0, large - 10_000);
    expect([isLeftOut(), await firstKeys()]).toEqual([true, ["other/0"]]);
    await rewrite("many", 5000);
    expect([isLeftOut(), await firstKeys()]).toEqual([true, ["other/10000"]]);
    await rewrite("many", 11_000);
    expect([isLeftOut(), await firstKeys()]).toEqual([false, ["other/11000"]]);
  });

  test.runIf(backend.name === "postgres")("finds an imported key that is too long for its indexes", async () => {
    const [key, agent] = [1300, 120].map((bytes) => `z${randomBytes(bytes).toString("hex")}`);
    const entry = { kind: "entry", quiet: false, value: "1", revision: 1, time: 1, expiresAt: null, type: null };
    const bulk = numbers(large, large * 10).map((n) => ({ ...entry, key: `bulk/${n}`, agent: "many" }));
    const header = { kind: "header", revision: 1, floor: 1, created: 1 };
    const { store, location } = await newStore(backend);
    await store.load(pagesOf([header, ...bulk, { ...entry, key, agent }], 1000));
    expect(await isIndexed(location)).toBe(true);
    expect((await store.scan({ start: "\u0002", agent, limit: 5 })).entries).toMatchObject([{ key }]);
  });
});
