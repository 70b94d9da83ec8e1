import { describe, expect, onTestFinished, test, vi } from "vitest";
import { parseAddress } from "../../../src/storage/postgres/address.js";
import { Database } from "../../../src/storage/postgres/database.js";
import { PostgresBackend } from "../../../src/storage/postgres/postgres-backend.js";
import { setUp } from "../../../src/storage/postgres/set-up.js";
import { MovedStoreError } from "../../../src/storage/storage-errors.js";
import { cuttingProxy } from "../../support/cutting-proxy.js";
import { postgresPrograms } from "../../support/postgres-cluster.mjs";
import { freshUrl, sql } from "../../support/test-database.js";
import {
  commit,
  commitOf,
  failureOf,
  keysOf,
  logOf,
  newPlace,
  newStore,
  numbers,
  put,
  remove,
  valuesOf,
} from "../conformance/store-under-test.js";
import { at, ownCluster, storeIn } from "./own-cluster.js";

const absent = (key) => ({ checks: [{ key, revision: 0 }] });
const group = [
  commitOf([put("a")], { ...absent("a"), counters: { n: 1 } }),
  commitOf([put("a", "2")], absent("a")),
  commitOf([put("b")], { counters: { n: 1 } }),
];
const results = [
  { ok: true, revision: 1 },
  { ok: false, key: "a", revision: 1 },
  { ok: true, revision: 2 },
];

async function handleWithTimeouts({ url }, timeouts) {
  const database = new Database(parseAddress(url), {
    outageMs: 60_000,
    firstContactMs: 0,
    silenceMs: 60_000,
    ...timeouts,
  });
  const handle = new PostgresBackend(database, { durability: "disk", notify() {} }, await setUp(database, false, 0));
  onTestFinished(() => handle.close());
  return handle;
}

describe.skipIf(!postgresPrograms())("PostgreSQL over a failing connection", () => {
  const cluster = ownCluster();
  const behindProxy = async () => {
    const proxy = await cuttingProxy(cluster);
    return { proxy, ...(await storeIn(proxy.url, { durability: "disk" })) };
  };

  test("a group whose reply is lost, twice over, lands once and each commit gets its true result", async () => {
    const { proxy, store } = await behindProxy();
    const cuts = [proxy.cutReply("commit_group("), proxy.cutReply("commit_group(")];
    expect(await store.commit(group)).toMatchObject(results);
    await Promise.all(cuts);
    expect(keysOf(await logOf(store))).toEqual(["a", "b"]);
    expect(await store.summary()).toMatchObject({ counters: { n: 2 }, agents: [{ writes: 2 }] });
  });

  test("a request that arrives after it was repeated changes nothing, even if its check would now pass", async () => {
    const { proxy, store, open } = await behindProxy();
    const other = await open();
    await commit(other, [put("a")]);
    const lost = proxy.cutRequest("commit_group(");
    expect(await commit(store, [put("zombie")], absent("a"))).toMatchObject({ ok: false });
    await commit(other, [remove("a")]);
    await (await lost)();

    const lostAgain = proxy.cutRequest("commit_group(");
    await commit(store, [put("b", "1")]);
    await commit(store, [put("b", "2")]);
    await (await lostAgain)();
    expect(await valuesOf(store, "zombie", "b")).toEqual([undefined, "2"]);
    expect(await store.head()).toMatchObject({ revision: 4 });
  });

  test("a connection that falls silent is given up, and its group lands once", async () => {
    const { proxy, location } = await behindProxy();
    const handle = await handleWithTimeouts(location, { silenceMs: 300 });
    const held = proxy.holdReply("commit_group(");
    expect(await handle.commit(group)).toMatchObject(results);
    await held;
    expect(await handle.head()).toMatchObject({ revision: 2 });
  });

  test("a group that landed is still reported so when the server crashes before replying", async () => {
    const { proxy, store } = await behindProxy();
    const held = proxy.holdReply("commit_group(");
    const committing = store.commit(group);
    await held;
    await cluster.restart();
    expect(await committing).toMatchObject(results);
    expect(await store.head()).toMatchObject({ revision: 2 });
  });

  test("a group that landed is still reported so when the store moves before it is repeated", async () => {
    const { proxy, store, location } = await behindProxy();
    const direct = await newStore(at(location.url.replace(proxy.url, cluster.url)));
    const held = proxy.holdReply("commit_group(");
    const committing = store.commit(group);
    await held;
    await direct.store.seal({ backend: "file", path: "/moved" }, async () => {});
    proxy.dropAll();
    expect(await committing).toMatchObject(results);
  });

  test("looking again and again for a store that is not there yet takes one connection", async () => {
    const proxy = await cuttingProxy(cluster);
    const place = await newPlace(at(freshUrl(proxy.url)));
    for (const _ of numbers(5)) expect(await place.open(false)).toBeUndefined();
    expect(proxy.timesSent("application_name")).toBe(1);
  });

  test("a load and a seal whose COMMIT gets no reply are reported as they turned out", async () => {
    const { proxy, store } = await behindProxy();
    const source = (await storeIn(cluster.url)).store;
    await commit(source, [put("a")]);
    let cut = null;
    await store.load(source.snapshot(), async () => {
      cut = proxy.cutReply("COMMIT");
    });
    await cut;
    expect(await valuesOf(store, "a")).toEqual(["1"]);

    const target = { backend: "file", path: "/moved" };
    expect(await failureOf(() => store.seal(target, async () => proxy.dropAll()))).toMatchObject({
      code: "unavailable",
    });
    await store.seal(target, async () => {
      cut = proxy.cutReply("COMMIT");
    });
    await cut;
    expect(await failureOf(() => store.head())).toBeInstanceOf(MovedStoreError);
  });

  test("read counts whose reply is lost are not added twice", async () => {
    const { proxy, store } = await behindProxy();
    proxy.cutReply("count_reads(");
    await failureOf(() => store.countReads([{ agent: "ada", reads: 3, lastActive: 1 }]));
    expect((await store.summary()).agents).toMatchObject([{ reads: 3 }]);
  });

  test("reads that arrive together share one round trip, and a later one never joins it", async () => {
    const { proxy, store } = await behindProxy();
    const held = proxy.holdReply("read_entries(");
    const early = Promise.all([...numbers(10).map(() => store.get(["a"])), store.scan({ start: "", limit: 1 })]);
    const passOn = await held;
    await commit(store, [put("a")]);
    const late = valuesOf(store, "a");
    passOn();
    expect((await early).flatMap(({ entries }) => entries).filter(Boolean)).toEqual([]);
    expect(await late).toEqual(["1"]);
    expect([proxy.timesSent(".v2_read_entries("), proxy.timesSent(".v2_commit_group(")]).toEqual([2, 1]);
  });

  test("a subscriber on a direct connection is told of a commit without asking", async () => {
    const { proxy, store, location } = await behindProxy();
    const direct = await newStore(at(location.url.replace(proxy.url, cluster.url)));
    const heard = vi.fn();
    store.subscribe(heard);
    await vi.waitUntil(() => heard.mock.calls.length === 1, 20_000);
    const asked = proxy.timesSent("SELECT");
    await commit(direct.store, [put("a")]);
    await vi.waitUntil(() => heard.mock.calls.length === 2, 20_000);
    expect(proxy.timesSent("SELECT")).toBe(asked);
  });

  test("calls wait out a restart, and a subscriber hears of commits after it", async () => {
    const { store, open } = await storeIn(cluster.url, { durability: "disk" });
    const other = await open();
    const heard = vi.fn();
    store.subscribe(heard);
    await commit(store, [put("before")]);
    await vi.waitUntil(() => heard.mock.calls.length > 0, 20_000);
    await cluster.crash();
    heard.mockClear();
    const waiting = Promise.all([valuesOf(store, "before"), commit(store, [put("during")])]);
    await cluster.start();
    expect(await waiting).toMatchObject([["1"], { ok: true, revision: 2 }]);
    // Once for what it may have missed, then for a commit.
    await vi.waitUntil(() => heard.mock.calls.length > 0, 20_000);
    heard.mockClear();
    await commit(other, [put("after")]);
    await vi.waitUntil(() => heard.mock.calls.length > 0, 20_000);
  });

  test("connections that an administrator ends are replaced", async () => {
    const { store } = await storeIn(cluster.url);
    await commit(store, [put("a")]);
    const ours = "FROM pg_stat_activity WHERE application_name = 'memory-sync'";
    expect((await sql(cluster.url, `SELECT pg_terminate_backend(pid) ${ours}`)).length).toBeGreaterThan(0);
    expect(await commit(store, [put("b")])).toMatchObject({ ok: true, revision: 2 });
  });

  test("when the server stays down calls give up, and a write that was sent says that its outcome is unknown", async () => {
    const { proxy, location } = await behindProxy();
    const handle = await handleWithTimeouts(location, { outageMs: 100 });
    const held = proxy.holdReply("commit_group(");
    const writing = failureOf(() => commit(handle, [put("a")]));
    await held;
    await cluster.crash();
    const [write, read] = [await writing, await failureOf(() => handle.get(["a"]))];
    await cluster.start();
    expect(write).toMatchObject({
      code: "unavailable",
      message: expect.stringContaining("may or may not have landed"),
    });
    expect(read).toMatchObject({ code: "unavailable", message: expect.stringContaining("Cannot reach PostgreSQL") });
    expect(read.message).not.toContain("landed");
  });

  test("closing ends a call that is waiting for the server, and a snapshot left open", async () => {
    const { store, close } = await storeIn(cluster.url);
    await store.snapshot()[Symbol.asyncIterator]().next();
    await cluster.crash();
    const waiting = failureOf(() => store.head());
    await close(store);
    await cluster.start();
    expect((await waiting).message).toContain("was closed");
  });
});
