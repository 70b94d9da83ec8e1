import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { open } from "../memory/transfer/stores.js";
import { backends } from "../support/backends.js";
import { agentProcess, CLEAN_EXIT } from "../support/processes.js";
import { scratchFolder } from "../support/scratch.js";
import { fill, find } from "./queries.js";

async function using(options, work) {
  const memory = await open(options);
  const result = await work(memory);
  await memory.close();
  return result;
}

const cachesIn = (folder) => fs.readdirSync(folder).filter((name) => name.startsWith(".search"));
const localBackends = backends.filter(({ name }) => name !== "postgres");

describe.each(backends)("the index of a $name store", ({ fresh }) => {
  test("catches up with changes that the log no longer holds", async () => {
    const memory = await open({ ...fresh(), history: 5 });
    await fill(memory, 1200, () => "old");
    expect(await find(memory, "old")).toHaveLength(1200);
    await memory.transact({ deletes: Array.from({ length: 1100 }, (_, at) => `k${at + 100}`) });
    await memory.write({ key: "k1", value: "new" });
    for (let round = 0; round < 4; round++) {
      await memory.transact({ writes: Array.from({ length: 600 }, (_, at) => ({ key: `z${at}`, value: round })) });
    }
    await memory.compact();
    expect((await failureOfOldCursor(memory)).code).toBe("not_found");
    expect(await find(memory, "new")).toEqual(["k1"]);
    expect(await find(memory, "old")).toHaveLength(99);
  });

  test("is not made for a store that does not exist", async () => {
    const options = fresh();
    const memory = await open(options);
    expect(await find(memory, "anything")).toEqual([]);
    expect((await memory.stats()).exists).toBe(false);
    if (options.path) expect(fs.readdirSync(options.path)).toEqual([]);
  });

  test("can be read by its owner alone", async () => {
    const options = fresh();
    const memory = await open(options);
    await memory.write({ key: "a", value: "secret" });
    await find(memory, "secret");
    const folder = options.path ?? join(process.env.XDG_CACHE_HOME, "memory-sync");
    const modes = fs.readdirSync(folder).flatMap((name) => {
      return /search/.test(name) ? (fs.statSync(join(folder, name), { throwIfNoEntry: false })?.mode ?? []) : [];
    });
    expect(new Set(modes.map((mode) => mode & 0o777))).toEqual(new Set([0o600]));
  });
});

const failureOfOldCursor = (memory) => memory.changes({ after: 1200 }).catch((error) => error);

describe.each(localBackends)("the index beside a $name store", ({ name, fresh }) => {
  const storeFile = ({ path }) => join(path, name === "file" ? "shared_data.json" : "shared_memory.sqlite");
  const write = (options, values) =>
    using(options, async (memory) => {
      for (const [key, value] of Object.entries(values)) await memory.write({ key, value });
    });
  const search = (options, query) => using(options, (memory) => find(memory, query));

  test.each([1, 2, 3])("follows a restored backup, with %i writes since", async (count) => {
    const options = fresh();
    await write(options, { a: "kept" });
    const backup = fs.readFileSync(storeFile(options));
    await write(options, { a: "lost", b: "lost" });
    expect(await search(options, "lost")).toEqual(["a", "b"]);
    fs.writeFileSync(storeFile(options), backup);
    const keys = ["c", "d", "e"].slice(0, count);
    await write(options, Object.fromEntries(keys.map((key) => [key, "kept"])));
    expect([await search(options, "kept"), await search(options, "lost")]).toEqual([["a", ...keys], []]);
  });

  test("follows a new store in the same place", async () => {
    const options = fresh();
    await write(options, { a: "first" });
    await search(options, "first");
    fs.rmSync(storeFile(options));
    await write(options, { a: "second", b: "second" });
    expect([await search(options, "first"), await search(options, "second")]).toEqual([[], ["a", "b"]]);
  });

  test.each([
    ["overwritten", (bytes) => bytes.fill(7)],
    ["cut short", (bytes) => bytes.subarray(0, 10_000)],
    ["damaged within", (bytes) => bytes.fill(255, 8192)],
  ])("heals after it was %s", async (_, damage) => {
    const options = fresh();
    await write(options, { a: "whole" });
    await search(options, "whole");
    const cache = join(options.path, cachesIn(options.path)[0]);
    const damaged = damage(fs.readFileSync(cache));
    fs.writeFileSync(cache, damaged);
    expect(await search(options, "whole")).toEqual(["a"]);
    expect(fs.readFileSync(cache).equals(damaged)).toBe(false);
  });

  test("is never written through a link that someone put in its place", async () => {
    const options = fresh();
    await write(options, { a: "secret" });
    await search(options, "secret");
    const [cache, other] = [join(options.path, cachesIn(options.path)[0]), join(scratchFolder(), "other")];
    fs.writeFileSync(other, "");
    fs.rmSync(cache);
    fs.symlinkSync(other, cache);
    expect([await search(options, "secret"), fs.statSync(other).size]).toEqual([["a"], 0]);
  });

  test("is done without in a read-only folder", async () => {
    // Another user cannot enter the scratch folder.
    const path = fs.mkdtempSync(join(tmpdir(), "memory-sync-test-"));
    onTestFinished(() => {
      fs.chmodSync(path, 0o700);
      fs.rmSync(path, { recursive: true });
    });
    await write({ path, backend: name }, { a: "readable" });
    const before = fs.readdirSync(path);
    fs.chmodSync(path, 0o555);
    // The first search loads the code, which the other user may not be able to read.
    const reader = agentProcess(
      { path: scratchFolder(), backend: name },
      `await memory.write({ key: "a", value: 1 });
      await memory.search({ query: "a" });
      await memory.close();
      if (process.getuid() === 0) process.setuid(65534);
      const other = await openMemory({ path: ${JSON.stringify(path)} });
      say((await other.search({ query: "readable" })).results.map(({ key }) => key));
      await other.close();`,
    );
    expect([await reader.ended, reader.said, fs.readdirSync(path)]).toEqual([CLEAN_EXIT, [["a"]], before]);
  });

  test("moves with a migration", async () => {
    const options = fresh();
    const memory = await open(options);
    await memory.write({ key: "a", value: "moving" });
    await find(memory, "moving");
    const to = scratchFolder();
    await memory.migrate({ to });
    await memory.write({ key: "b", value: "moving" });
    expect([await find(memory, "moving"), cachesIn(to).length > 0]).toEqual([["a", "b"], true]);
    expect(cachesIn(options.path)).toEqual([]);
  });
});

test("an edit to shared_data.json is found", async () => {
  const path = scratchFolder();
  const memory = await open({ path });
  await memory.write({ key: "a", value: "typo" });
  await find(memory, "typo");
  const file = join(path, "shared_data.json");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('"typo"', '"mended"'));
  expect([await find(memory, "typo"), await find(memory, "mended")]).toEqual([[], ["a"]]);
});

test("the script's SQLite store is searched and left untouched", async () => {
  const path = scratchFolder();
  fs.cpSync("test/fixtures/original/sqlite-store/shared_memory", path, { recursive: true });
  const bytes = () => fs.readFileSync(join(path, "shared_memory.sqlite"));
  const before = bytes();
  for (const _ of [1, 2]) expect(await using({ path }, (memory) => find(memory, "尺寸"))).toEqual(["café_メモ"]);
  expect(bytes().equals(before)).toBe(true);
});

test("large values are indexed to their last word", async () => {
  const memory = await open({ path: scratchFolder(), backend: "sqlite" });
  for (const word of ["scanned", "logged"]) {
    await fill(memory, 5, (at) => `${"filler ".repeat(40_000)}${word}${at} ${word}`);
    expect(await find(memory, word)).toHaveLength(5);
  }
  expect((await memory.search({ query: "logged3" })).results).toMatchObject([
    { key: "k3", snippet: expect.stringContaining("logged3") },
  ]);
});

test("a long catch-up lets other work run, reports progress, and can be stopped and resumed", async () => {
  const memory = await open({ path: scratchFolder(), backend: "sqlite" });
  await fill(memory, 8000, (at) => `row ${at}`);
  let turns = 0;
  const counting = setInterval(() => turns++, 0);
  onTestFinished(() => clearInterval(counting));
  const stop = new AbortController();
  const stopped = memory.search({ query: "7999" }, { signal: stop.signal, onProgress: () => stop.abort() });
  await expect(stopped).rejects.toThrow(/stopped while it was indexing/);
  expect(turns).toBeGreaterThan(5);
  expect(await find(memory, "7999")).toEqual(["k7999"]);
});
