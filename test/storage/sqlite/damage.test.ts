import { linkSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Marker } from "../../../src/storage/local/marker.js";
import { MARKER_FILES } from "../../../src/storage/location.js";
import { scratchFolder } from "../../support/scratch.js";
import { commit, failureOf, numbers, put, scanKeys, textOfSize } from "../conformance/store-under-test.js";
import { startChild } from "./children.js";
import { databaseFilesIn, digestOf, digestsIn, fileIn, openAt, withSql } from "./sqlite-store.js";

async function closedStore() {
  const folder = scratchFolder();
  const store = await openAt(folder);
  await commit(
    store,
    numbers(200).map((number) => put(`key${number}`, textOfSize(500))),
  );
  await store.close();
  return folder;
}

const edit = (statements) => (file) => withSql(file, (db) => db.exec(statements));

function otherDatabase(file) {
  rmSync(file);
  edit("CREATE TABLE file.recipes (name)")(file);
}

test.each([
  ["cut in half", (file) => truncateSync(file, 50_000), "corrupt", /is damaged/],
  ["cut to nothing", (file) => truncateSync(file, 0), "corrupt", /is damaged \(the file is empty\)/],
  ["cut to one byte", (file) => truncateSync(file, 1), "corrupt", /is damaged/],
  ["overwritten with text", (file) => writeFileSync(file, "not a database\n".repeat(99)), "corrupt", /is damaged/],
  ["of another program", otherDatabase, "corrupt", /not a memory-sync store/],
  ["in a newer format", edit("PRAGMA file.user_version = 3"), "unavailable", /format 3.*Upgrade memory-sync/],
])("a file %s is refused, by name, and left as it is", async (_name, spoil, code, wording) => {
  const folder = await closedStore();
  spoil(fileIn(folder));
  const before = digestsIn(folder);
  for (const create of [false, true]) {
    const error = await failureOf(() => openAt(folder, { create }));
    expect(error).toMatchObject({ code, message: expect.stringMatching(wording) });
    expect(error.message).toContain(fileIn(folder));
  }
  expect(digestsIn(folder)).toEqual(before);
});

test("a newer store's WAL is not merged into it", async () => {
  const folder = await closedStore();
  const newer = await startChild(folder);
  await newer.ask("sql", "PRAGMA user_version = 3");
  await newer.kill();
  const marker = new Marker(`${folder}/${MARKER_FILES.sqlite}`);
  marker.refresh();
  marker.stamp = "3 as that version words it";
  marker.close();
  const before = digestOf(fileIn(folder));
  expect((await failureOf(() => openAt(folder))).message).toMatch(/format 3/);
  expect(digestOf(fileIn(folder))).toBe(before);
});

test("a running process stops writing once a newer version has changed the format", async () => {
  const folder = await closedStore();
  const store = await openAt(folder);
  await commit(store, [put("a")]);
  edit("PRAGMA file.user_version = 3")(fileIn(folder));
  expect((await failureOf(() => commit(store, [put("b")]))).message).toMatch(/format 3/);
});

test("a damaged page is reported by the read that meets it, and by inspection", async () => {
  const folder = await closedStore();
  writeFileSync(fileIn(folder), readFileSync(fileIn(folder)).fill(0xff, 15 * 4096, 16 * 4096));
  const store = await openAt(folder);
  expect((await failureOf(() => scanKeys(store))).code).toBe("corrupt");
  expect((await store.inspect())[0]).toMatch(/is damaged/);
});

test("a value deleted by hand is an error, never a missing key", async () => {
  const folder = await closedStore();
  edit("DELETE FROM log WHERE key = 'key7'")(fileIn(folder));
  const store = await openAt(folder);
  expect((await failureOf(() => store.get(["key7"]))).code).toBe("corrupt");
  expect(await store.inspect()).toEqual([expect.stringContaining('"key7"'), expect.stringContaining("200 changes")]);
});

test("a store whose creator was killed is absent, and the next writer finishes it", async () => {
  const folder = scratchFolder();
  writeFileSync(`${fileIn(folder)}-creating`, "");
  writeFileSync(fileIn(folder), "");
  expect(await openAt(folder, { create: false })).toBeUndefined();
  const store = await openAt(folder);
  await store.close();
  expect(databaseFilesIn(folder)).toEqual(["shared_memory.sqlite"]);
});

test.each(["killed", "still running"])(
  "the WAL of a removed store, its writer %s, stays out of a new one",
  async (fate) => {
    const folder = scratchFolder();
    const writer = await startChild(folder);
    await writer.ask("open");
    await writer.ask("put", "old");
    if (fate === "killed") await writer.kill();
    rmSync(fileIn(folder));
    const store = await openAt(folder);
    await commit(store, [put("new")]);
    expect(await scanKeys(store)).toEqual(["new"]);
    expect(await store.inspect()).toEqual([]);
  },
);

test.each([16, 32, 56, 2000])("a store opens whose writer was killed %i bytes into a new WAL", async (bytes) => {
  const folder = await closedStore();
  const writer = await startChild(folder);
  await writer.ask("open");
  await writer.ask("put", "unfinished");
  await writer.kill();
  truncateSync(`${fileIn(folder)}-wal`, bytes);
  const store = await openAt(folder);
  await commit(store, [put("new")]);
  expect(await scanKeys(store)).toHaveLength(201);
  expect(await store.inspect()).toEqual([]);
});

test("no write is acknowledged into a removed store, and one made in its place is picked up", async () => {
  const folder = await closedStore();
  const store = await openAt(folder, { durability: "disk" });
  await commit(store, [put("a")]);
  rmSync(folder, { recursive: true });
  expect((await failureOf(() => commit(store, [put("b")]))).message).toMatch(/was removed/);
  const fresh = await openAt(folder);
  await commit(store, [put("c")]);
  expect(await scanKeys(fresh)).toEqual(["c"]);
});

test("a folder's name is only a name", async () => {
  const store = await openAt(`${scratchFolder()}/it's 100% "odd"? #é`);
  expect(await commit(store, [put("a")])).toMatchObject({ ok: true });
});

test("a database with a hard link is read, and is written through neither name until one is removed", async () => {
  const [folder, other] = [await closedStore(), scratchFolder()];
  linkSync(fileIn(folder), fileIn(other));
  const [store, linked] = [await openAt(folder), await openAt(other)];
  for (const each of [store, linked]) {
    expect((await failureOf(() => commit(each, [put("k", "1")]))).message).toContain("hard link");
    expect(await scanKeys(each, { start: "key0", end: "key1", limit: 5 })).toEqual(["key0"]);
  }
  await linked.close();
  rmSync(fileIn(other));
  await commit(store, [put("k", "1")]);
  await store.close();
});
