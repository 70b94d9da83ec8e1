import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { commit, entryOf, put, scanKeys } from "../conformance/store-under-test.js";
import { startChild, startChildren } from "./children.js";
import { copyOfOriginalStore, openAt } from "./sqlite-store.js";

const askAll = (children, ...action) => Promise.all(children.map((child) => child.ask(...action)));

test("20 processes that open a new store together all get the same one, and every write lands", async () => {
  const folder = join(scratchFolder(), "new", "store");
  const children = await startChildren(20, folder);
  const ids = await askAll(children, "open");
  await Promise.all(children.map((child, index) => child.ask("put", `key${index}`)));
  await askAll(children, "close");
  const { id, keys } = await (await openAt(folder)).summary();
  expect(ids).toEqual(children.map(() => id));
  expect(keys).toBe(20);
});

test("8 processes that each increment one key 100 times end at 800", async () => {
  const folder = scratchFolder();
  const children = await startChildren(8, folder);
  await askAll(children, "open");
  expect(await askAll(children, "increment", "count", 100)).toEqual(children.map(() => null));
  expect((await entryOf(await openAt(folder), "count")).value).toBe("800");
});

test("8 processes that write without a break all progress, and SIGKILL loses nothing they were told was written", async () => {
  const folder = scratchFolder();
  const children = await startChildren(8, folder);
  await askAll(children, "open", true, "disk");
  const acknowledged = await Promise.all(children.map((child, index) => child.ask("writePairs", `p${index}`)));
  await Promise.all(children.map((child) => child.kill()));
  for (const [index, child] of children.entries()) {
    for (let count = await child.next(); count; count = await child.next()) acknowledged[index] = count;
  }
  const store = await openAt(folder, { create: false });
  for (const [index, count] of acknowledged.entries()) {
    const { entries } = await store.scan({ start: `p${index}/`, end: `p${index}0`, limit: 1e6, preview: 1 });
    // The commit in flight is there whole or not at all.
    expect([2 * count, 2 * count + 2]).toContain(entries.length);
  }
  expect(await store.inspect()).toEqual([]);
});

test("waiting for the lock leaves the event loop free, and ends when its holder is killed", async () => {
  const folder = scratchFolder();
  const store = await openAt(folder);
  const holder = await startChild(folder);
  await holder.ask("open");
  expect(await holder.ask("holdLock")).toBe("locked");
  const write = commit(store, [put("a")]);
  expect(await Promise.race([write, sleep(50, "still waiting")])).toBe("still waiting");
  expect(await scanKeys(store)).toEqual([]);
  await holder.kill();
  expect(await write).toMatchObject({ ok: true, revision: 1 });
});

test("the WAL stays bounded under heavy writing, beside an idle watcher and a reader that never rests", async () => {
  const folder = scratchFolder();
  const children = await startChildren(4, folder);
  await askAll(children, "open");
  await children[2].ask("watch");
  await children[3].ask("readWithoutBreak");
  const sizes = await askAll(children.slice(0, 2), "largestWalWhileWriting", 2500, 30_000);
  expect(Math.max(...sizes)).toBeLessThan(96 << 20);
});

test.each(["a local disk", "NFS"])(
  "processes that write to the original's store on %s upgrade it once",
  async (place) => {
    const folder = copyOfOriginalStore();
    const children = await startChildren(5, folder);
    if (place === "NFS") await askAll(children, "pretendNfs");
    await askAll(children, "open", false);
    const results = await Promise.all(children.map((child, index) => child.ask("put", `new${index}`)));
    expect(results.map(({ revision }) => revision).sort()).toEqual([49, 50, 51, 52, 53]);
    expect((await askAll(children, "notices")).flat()).toHaveLength(1);
    expect(readdirSync(folder).filter((name) => name.includes("backup"))).toEqual(["shared_memory.sqlite.backup"]);
  },
);
