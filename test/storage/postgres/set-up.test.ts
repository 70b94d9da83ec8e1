import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { freePort, postgresPrograms, withSchema } from "../../support/postgres-cluster.mjs";
import { freshUrl, sql } from "../../support/test-database.js";
import {
  commit,
  failureOf,
  newPlace,
  newStore,
  numbers,
  put,
  scanKeys,
  valuesOf,
} from "../conformance/store-under-test.js";
import { at, ownCluster, storeIn } from "./own-cluster.js";

const refusalOf = async (url) => failureOf((await newPlace(at(url))).open);

test.each([
  "postgres://ada:hun/ter2@127.0.0.1/db",
  "postgres://ada:12/hunter2@127.0.0.1/db",
  "postgres://ada:12#hunter2@127.0.0.1/db",
  "mysql://ada:hunter2@127.0.0.1/db",
  "host=127.0.0.1 password=hunter2",
  "postgres://ada:hunter2@127.0.0.1/db?schema=",
  "postgres://ada:hunter2@127.0.0.1/db?schema=a&schema=b",
  "postgres://ada:hunter2@127.0.0.1/db?schema=pg_catalog",
  `postgres://ada:hunter2@127.0.0.1/db?schema=${"é".repeat(32)}`,
])("%s is refused before connecting, and its password is not shown", async (url) => {
  const error = await refusalOf(url);
  expect(error.code).toBe("usage");
  expect(inspect(error, { depth: null })).not.toContain("ter2");
});

test.each([
  ["postgres://ada:hunter2@127.0.0.1:1,127.0.0.1:2/db", "several hosts"],
  ["postgres://ada:hunter2@127.0.0.1,127.0.0.1/db", "several hosts"],
  ["postgres:///db?host=127.0.0.1,127.0.0.1", "several hosts"],
  ["postgres://ada:hunter2@/db?host=127.0.0.1", "?user=NAME"],
  ["postgres://ada:hunter2@127.0.0.1:1?dbname=db", "Name the database in the path"],
  ["postgres://ada:hunter2@127.0.0.1:1/db?hostaddr=127.0.0.1", "as the host"],
])("%s, which psql takes, is refused with what to write instead", async (url, advice) => {
  expect(await refusalOf(url)).toMatchObject({ code: "usage", message: expect.stringContaining(advice) });
});

test.each([
  ["shema=fleet", "Did you mean schema?"],
  ["Schema=fleet", "Did you mean schema?"],
  ["ssl-mode=require", "Did you mean sslmode?"],
  ["channel_binding=require", "Add sslmode=verify-full"],
  ["gssencmode=require", "Add sslmode=verify-full"],
])("?%s, which would be ignored, is refused", async (setting, advice) => {
  const refusal = await refusalOf(`postgres://ada:hunter2@127.0.0.1:1/db?${setting}`);
  expect(refusal).toMatchObject({ code: "usage", message: expect.stringContaining(advice) });
});

describe.skipIf(!postgresPrograms())("setting up a PostgreSQL store", () => {
  const cluster = ownCluster();
  const as = (user, password, database = "postgres") =>
    `postgres://${user}:${password}@127.0.0.1:${cluster.port}/${database}`;

  test("the schema is memory_sync unless the URL names one, and any name is only a name", async () => {
    const names = [
      "memory_sync",
      "Fleet A",
      "fleet a",
      `x"; DROP SCHEMA public; --`,
      "a,b",
      "it's $$ 100% é",
      "public",
    ];
    for (const name of names) {
      const { store } = await newStore(at(name === "memory_sync" ? cluster.url : withSchema(cluster.url, name)));
      await commit(store, [put(name)]);
      await store.compact();
      expect([await scanKeys(store), await store.inspect()]).toEqual([[name], []]);
    }
    const found = await sql(cluster.url, "SELECT schemaname FROM pg_tables WHERE tablename = 'store_head'");
    expect(found.map(({ schemaname }) => schemaname)).toEqual(expect.arrayContaining(names));
  });

  test("a plain role needs only a schema of its own, and a reader needs only SELECT", async () => {
    await sql(
      cluster.url,
      `CREATE ROLE fleet LOGIN PASSWORD 'p@ss/%'; CREATE SCHEMA fleet AUTHORIZATION fleet;
      CREATE ROLE reader LOGIN PASSWORD 'r' IN ROLE pg_read_all_data`,
    );
    const owner = as("fleet", encodeURIComponent("p@ss/%"));
    await commit((await newStore(at(withSchema(owner, "fleet")))).store, [put("a")]);
    expect((await refusalOf(withSchema(owner, "other"))).message).toMatch(/permission denied.*needs CREATE/);
    const reader = (await newStore(at(withSchema(as("reader", "r"), "fleet")))).store;
    expect(await valuesOf(reader, "a")).toEqual(["1"]);
    expect((await failureOf(() => commit(reader, [put("b")]))).message).toContain("permission denied");
  });

  test("the database's own collation and isolation level change nothing", async () => {
    await sql(cluster.url, "CREATE DATABASE strict");
    await sql(cluster.url, "ALTER DATABASE strict SET default_transaction_isolation = serializable");
    const place = await newPlace(at(freshUrl(cluster.url.replace(/postgres$/, "strict"))));
    const handles = await Promise.all(numbers(4).map(() => place.open()));
    await Promise.all(
      handles.map(async (handle, writer) => {
        for (const n of numbers(10)) await commit(handle, [put(`${writer}-${n}`)]);
      }),
    );
    expect(await handles[0].summary()).toMatchObject({ revision: 40, keys: 40 });
    const columns =
      "SELECT DISTINCT collation_name FROM information_schema.columns WHERE column_name IN ('key', 'agent')";
    expect(await sql(place.location.url, columns)).toEqual([{ collation_name: "C" }]);
  });

  test("a database that cannot hold every key is refused", async () => {
    await sql(cluster.url, "CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0");
    expect((await refusalOf(cluster.url.replace(/postgres$/, "latin"))).message).toContain("ENCODING 'UTF8'");
  });

  test("a schema that holds somebody else's tables is left as it was", async () => {
    await sql(cluster.url, "CREATE SCHEMA taken; CREATE TABLE taken.changes AS SELECT 1 AS theirs");
    expect((await refusalOf(withSchema(cluster.url, "taken"))).message).toContain("Name a schema of its own");
    expect(await sql(cluster.url, "SELECT tablename FROM pg_tables WHERE schemaname = 'taken'")).toEqual([
      { tablename: "changes" },
    ]);
  });

  test("a newer format is refused", async () => {
    const { url } = (await storeIn(cluster.url)).location;
    await sql(url, "UPDATE store_head SET format = 99");
    expect((await refusalOf(url)).message).toMatch(/has format 99.*Upgrade memory-sync/);
  });

  test("a renamed schema is refused, and never answers from the store that took its old name", async () => {
    await newStore(at(withSchema(cluster.url, "first")));
    await sql(cluster.url, "ALTER SCHEMA first RENAME TO second");
    await newStore(at(withSchema(cluster.url, "first")));
    expect((await refusalOf(withSchema(cluster.url, "second"))).message).toContain("Rename the schema back");
  });

  test("a failure to connect names its cause and never the password", async () => {
    const attempts = [
      [as("postgres", "hunter2"), "password authentication failed"],
      [`postgres://postgres@127.0.0.1:${cluster.port}/postgres?password=hunter2`, "password authentication failed"],
      [cluster.url.replace(/postgres$/, "nowhere"), "Create that database"],
      [`${as("postgres", "hunter2")}?sslmode=require`, "does not support SSL"],
      [`${as("postgres", "hunter2")}?sslmode=prefer`, "sslmode=disable"],
      [`${as("postgres", "hunter2")}?sslrootcert=${cluster.folder}/absent`, "Check the files in sslrootcert"],
      [`postgres://postgres:hunter2@127.0.0.1:${await freePort()}/postgres`, "ECONNREFUSED"],
    ];
    for (const [url, cause] of attempts) {
      const shown = inspect(await refusalOf(url), { depth: null, showHidden: true });
      expect(shown).toContain(cause);
      for (const password of ["hunter2", new URL(cluster.url).password]) expect(shown).not.toContain(password);
    }
  });

  test("a seal records its target without the password", async () => {
    const { store, location } = await storeIn(cluster.url);
    await store.seal({ backend: "postgres", url: as("ada", "hunter2") }, async () => {});
    const [{ moved_to }] = await sql(location.url, "SELECT moved_to FROM store_head");
    expect(JSON.parse(moved_to).url).toBe(`postgres://ada@127.0.0.1:${cluster.port}/postgres`);
  });
});
