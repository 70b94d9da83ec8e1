import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { openMemory } from "../../../src/index.js";
import { cuttingProxy } from "../../support/cutting-proxy.js";
import { freePort, postgresPrograms, startServer, unprivileged } from "../../support/postgres-cluster.mjs";
import { freshUrl } from "../../support/test-database.js";
import { commit, failureOf, newPlace, newStore, numbers, put, valuesOf } from "../conformance/store-under-test.js";
import { at, ownCluster } from "./own-cluster.js";

describe.skipIf(!postgresPrograms())("a PostgreSQL host that leads to a standby", () => {
  const cluster = ownCluster();
  const standby = {};
  beforeAll(async () => {
    standby.url = freshUrl(cluster.url);
    standby.port = await freePort();
    const memory = await openMemory({ url: standby.url });
    await memory.init().finally(memory.close);
    // It follows nobody, so whatever is read from it later is stale.
    const program = (name) => join(cluster.programs, name);
    const inFolder = { ...unprivileged, cwd: cluster.folder };
    execFileSync("pg_basebackup", ["-d", cluster.url, "-D", "standby", "-c", "fast", "--no-sync"], inFolder);
    execFileSync("touch", ["standby/standby.signal"], inFolder);
    const flags = ["-D", "standby", "-p", `${standby.port}`, "-h", "127.0.0.1", "-k", "", "-N", "300"];
    standby.end = await startServer(program("postgres"), flags, cluster.folder, /ready to accept read.only/);
  });
  afterAll(() => standby.end("SIGQUIT"));

  async function atStandby(url = standby.url) {
    const proxy = await cuttingProxy(cluster);
    proxy.pointAt(standby);
    return { proxy, place: await newPlace(at(url.replace(cluster.url, proxy.url))) };
  }

  test("for a moment: a write waits for the primary, and nothing is read from the standby afterwards", async () => {
    const { proxy, place } = await atStandby();
    const store = await place.open();
    await Promise.all(numbers(8).map(() => store.head()));
    const writing = commit(store, [put("a")]);
    await vi.waitUntil(() => proxy.timesSent("commit_group(") > 0, 20_000);
    proxy.pointAt(cluster);
    expect(await writing).toMatchObject({ ok: true, revision: 1 });
    const heads = await Promise.all(numbers(8).map(() => store.head()));
    expect(heads.map(({ revision }) => revision)).toEqual(Array(8).fill(1));
  });

  test("for a moment: a new store is created on the primary", async () => {
    const url = freshUrl(cluster.url);
    const { proxy, place } = await atStandby(url);
    const opening = place.open();
    await vi.waitUntil(() => proxy.timesSent("BEGIN") > 0, 20_000);
    proxy.pointAt(cluster);
    await commit(await opening, [put("a")]);
    expect(await valuesOf((await newStore(at(url))).store, "a")).toEqual(["1"]);
  });

  test("for good: reads work, and a write says where to point the URL", async () => {
    const store = await (await atStandby()).place.open();
    expect((await failureOf(() => commit(store, [put("b")]))).message).toContain("Point the URL at the primary");
    expect(await valuesOf(store, "b")).toEqual([undefined]);
  });
});
