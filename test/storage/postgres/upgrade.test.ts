import pg from "pg";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { layOut } from "../../../src/storage/postgres/group-layout.js";
import { restore } from "../../formats/saved-stores.js";
import { viewStore } from "../../formats/view-store.mjs";
import { openForTest } from "../../support/server.js";
import { freshUrl, hasDatabase, sql } from "../../support/test-database.js";
import { commitOf, numbers, put } from "../conformance/store-under-test.js";

const formatOf = async ({ url }) => (await sql(url, "SELECT format FROM store_head"))[0].format;
const schemaOf = ({ url }) => new URL(url).searchParams.get("schema");

/** A connection that calls the store's functions as version 2.0.0 does. */
async function olderProcess(store) {
  const client = new pg.Client(store.url);
  await client.connect();
  onTestFinished(() => client.end());
  const call = (name, ...values) =>
    client.query(`SELECT * FROM ${schemaOf(store)}.${name}(${values.map((_, at) => `$${at + 1}`)})`, values);
  const write = (key) => call("commit_group", key, 1, 0, false, 1000, 1e9, ...layOut([commitOf([put(key)])]));
  return { client, call, write };
}

describe.skipIf(!hasDatabase())("a PostgreSQL store of format 1", () => {
  test("stays so while it is read, and is upgraded once by the first of several writers", async () => {
    const store = await restore("postgres-1");
    const [reader, ...writers] = await Promise.all(numbers(5).map(() => openForTest(store)));
    await Promise.all(writers.map((writer) => writer.as("ada").read({ key: "plan" })));
    await viewStore(reader, { asOperator: false });
    expect(await formatOf(store)).toBe(1);

    await Promise.all(writers.map((writer) => writer.increment({ key: "writers" })));
    expect(await formatOf(store)).toBe(2);
    const reads = await Promise.all([reader.read({ key: "writers" }), reader.history({ key: "writers" })]);
    expect(reads).toMatchObject([{ value: 4 }, { changes: { length: 4 } }]);
  });

  test("has, once upgraded, the functions of a new store", async () => {
    const stores = [await restore("postgres-1"), { url: freshUrl() }];
    const definitions = `SELECT replace(pg_get_functiondef(oid), current_schema, '') AS text FROM pg_proc
      WHERE pronamespace = current_schema::regnamespace ORDER BY proname`;
    for (const store of stores) await (await openForTest(store)).init();
    const [upgraded, created] = await Promise.all(stores.map(({ url }) => sql(url, definitions)));
    expect(created.length).toBeGreaterThan(15);
    expect(upgraded).toEqual(created);
  });

  test("is then refused to an older process that is connected, even in a write that was waiting", async () => {
    const store = await restore("postgres-1");
    const [older, holder] = [await olderProcess(store), await olderProcess(store)];
    const memory = await openForTest(store);
    await older.write("before");
    await holder.client.query("BEGIN");
    await holder.call("lock_store");
    const waiters = `SELECT FROM pg_locks WHERE relation = 'store_head'::regclass AND locktype = 'tuple'`;
    const untilWaiting = (count) => vi.waitUntil(async () => (await sql(store.url, waiters)).length === count, 20_000);
    const upgrading = memory.write({ key: "new", value: 1 });
    await untilWaiting(1);
    const waiting = older.write("during").catch(({ code }) => code);
    await untilWaiting(2);
    await holder.client.query("ROLLBACK");
    await upgrading;

    // 2.0.0 words this code as "The store was dropped, or upgraded by a newer memory-sync, while it was open."
    expect(await waiting).toBe("42883");
    await expect(older.write("after")).rejects.toMatchObject({ code: "42883" });
    await expect(older.call("read_entries", 0, ["new"])).rejects.toMatchObject({ code: "42883" });
    const written = await sql(store.url, "SELECT key FROM entries WHERE key IN ('before', 'during', 'after')");
    expect(written).toEqual([{ key: "before" }]);
  });
});
