import { chmodSync, existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { SqliteBackend } from "../../../src/storage/sqlite/sqlite-backend.js";
import { backends } from "../../support/backends.js";
import { codeOf, failure } from "../../support/doors.js";
import { scratchFolder } from "../../support/scratch.js";
import { freshUrl, hasDatabase } from "../../support/test-database.js";
import { filesIn, open, populate, towards, viewOf } from "./stores.js";

async function withOneKey(options) {
  const memory = await open(options);
  await memory.write({ key: "a", value: 1 });
  return memory;
}

describe.each(backends)("migrating a $name store", ({ name, fresh }) => {
  test.each(backends)("to $name keeps everything, and the fleet carries on", async (other) => {
    const [source, target] = [await open(fresh()), other.fresh()];
    await populate(source);
    const before = await viewOf(source);
    const steps = new Set();
    const onProgress = ({ step, done, total }) => done === total && steps.add(step);
    const result = await source.migrate(towards(target), { onProgress });
    expect(result).toMatchObject({ keys: 4, changes_trimmed: 0, from: { backend: name }, to: { backend: other.name } });
    expect([...steps]).toEqual(["copy", "verify"]);
    const moved = await open(target);
    expect(await viewOf(moved)).toEqual(before);
    await moved.as("builder").task.update({ task_id: "t1", status: "completed", message: "Done" });
    expect((await moved.as("builder-2").task.claim()).task.task_id).toBe("t2");
  });

  test("refuses a target with data, and leaves both as they were", async () => {
    const [source, target] = [await withOneKey(fresh()), fresh()];
    const other = await open(target);
    await other.write({ key: "newer", value: 2 });
    expect((await failure(source.migrate(towards(target)))).message).toMatch(/already holds data/);
    await source.write({ key: "b", value: 1 });
    expect((await other.keys()).keys.map(({ key }) => key)).toEqual(["newer"]);
  });

  test("refuses the store itself, however it is spelled", async () => {
    const options = fresh();
    const memory = await open(options);
    await memory.init();
    const link = join(scratchFolder(), "link");
    if (options.path) symlinkSync(options.path, link);
    const alias = options.url ? { url: `${options.url}&application_name=x` } : { ...options, path: link };
    expect((await failure(memory.migrate(towards(alias)))).message).toMatch(/already at/);
  });

  test("refuses a missing source, and creates nothing", async () => {
    const [memory, to] = [await open(fresh()), join(scratchFolder(), "new")];
    expect(await codeOf(memory.migrate({ to }))).toBe("not_found");
    expect([(await memory.stats()).exists, existsSync(to)]).toEqual([false, false]);
  });

  test.each(["file", "sqlite"])(
    "that is stopped leaves no %s store behind, and can be run again",
    async (to_backend) => {
      const [memory, parent] = [await withOneKey(fresh()), scratchFolder()];
      const input = { to: join(parent, "new", "store"), to_backend };
      const stop = new AbortController();
      const stopped = memory.migrate(input, { signal: stop.signal, onProgress: () => stop.abort() });
      expect((await failure(stopped)).message).toMatch(/Stopped/);
      expect(filesIn(parent)).toEqual([]);
      await memory.write({ key: "b", value: 2 });
      expect((await memory.migrate(input)).keys).toBe(2);
    },
  );
});

test("a copy that does not read back the same is undone", async () => {
  const { load } = SqliteBackend.prototype;
  const faulty = vi.spyOn(SqliteBackend.prototype, "load").mockImplementation(function (snapshot, verify) {
    async function* changed() {
      for await (const page of snapshot)
        yield page.map((item) => (item.kind === "entry" ? { ...item, value: "2" } : item));
    }
    return load.call(this, changed(), verify);
  });
  onTestFinished(() => faulty.mockRestore());
  const [memory, to] = [await withOneKey({ path: scratchFolder() }), scratchFolder()];
  expect(await codeOf(memory.migrate({ to }))).toBe("corrupt");
  expect([filesIn(to), (await memory.stats()).backend]).toEqual([[], "file"]);
});

test("a seal that lands but reports a failure is undone", async () => {
  const { seal } = SqliteBackend.prototype;
  const faulty = vi.spyOn(SqliteBackend.prototype, "seal").mockImplementation(async function (...given) {
    await seal.apply(this, given);
    throw new Error("The reply was lost.");
  });
  onTestFinished(() => faulty.mockRestore());
  const memory = await withOneKey({ path: scratchFolder(), backend: "sqlite" });
  expect((await failure(memory.migrate({ to: scratchFolder() }))).message).toMatch(/lost/);
  expect(await memory.write({ key: "a", value: 2, if_revision: 1 })).toMatchObject({ revision: 2 });
});

test("an edit to the file during the copy undoes it, and is kept", async () => {
  const path = scratchFolder();
  const [memory, to, file] = [await open({ path }), scratchFolder(), join(path, "shared_data.json")];
  await memory.write({ key: "a", value: "typo" });
  const onProgress = () => writeFileSync(file, readFileSync(file, "utf8").replace('"typo"', '"mended"'));
  expect(await codeOf(memory.migrate({ to }, { onProgress }))).toBe("conflict");
  expect([filesIn(to), (await memory.read({ key: "a" })).value]).toEqual([[], "mended"]);
});

test("of two migrations at once to one place, one wins and the data is whole", async () => {
  const [path, to] = [scratchFolder(), join(scratchFolder(), "new")];
  const both = [await withOneKey({ path }), await open({ path })];
  const outcomes = await Promise.allSettled(both.map((memory) => memory.migrate({ to })));
  expect(outcomes.map(({ reason }) => reason?.code ?? "moved").sort()).toEqual(["conflict", "moved"]);
  expect((await (await open({ path: to })).read({ key: "a" })).value).toBe(1);
});

test("a file store takes the end of a long log, and says how much it left", async () => {
  const memory = await open({ path: scratchFolder(), backend: "sqlite" });
  await memory.transact({ writes: Array.from({ length: 1200 }, (_, at) => ({ key: `k${at}`, value: at })) });
  const result = await memory.migrate({ to: scratchFolder(), to_backend: "file" });
  expect(result).toMatchObject({ keys: 1200, changes: 1000, changes_trimmed: 200 });
  expect(await memory.read({ key: "k0" })).toMatchObject({ value: 0, revision: 1 });
});

test("a store can change backend in its own folder, but not join another store's or return to its backup", async () => {
  const [path, taken] = [scratchFolder(), scratchFolder()];
  const memory = await withOneKey({ path });
  await withOneKey({ path: taken });
  expect(await codeOf(memory.migrate({ to: taken }))).toBe("conflict");
  await memory.migrate({ to: path });
  expect(await (await open({ path })).stats()).toMatchObject({ backend: "sqlite", total_shared_keys: 1 });
  expect((await failure(memory.migrate({ to: path, to_backend: "file" }))).message).toMatch(/holds the backup/);
});

test("a private store stays private", async () => {
  const path = scratchFolder();
  const [memory, to] = [await withOneKey({ path }), join(scratchFolder(), "new")];
  chmodSync(join(path, "shared_data.json"), 0o600);
  await memory.migrate({ to });
  await memory.write({ key: "b", value: 1 });
  const modes = [".", ...filesIn(to).filter((name) => name !== ".gitignore")].map(
    (name) => statSync(join(to, name)).mode & 0o077,
  );
  expect(new Set(modes)).toEqual(new Set([0]));
});

test.each(["postgres:/me:hunter2@db/x", "postgress://me:hunter2@db/x", "me:hunter2@db/x", "https://me:hunter2@db"])(
  "%s is refused, and neither shown nor taken for a folder",
  async (to) => {
    const error = await failure((await withOneKey({ path: scratchFolder() })).migrate({ to }));
    expect([error.code, error.message.includes("hunter2")]).toEqual(["usage", false]);
  },
);

test.runIf(hasDatabase())("a database's password is neither recorded nor shown", async () => {
  const url = new URL(freshUrl());
  url.password ||= "hunter2";
  const path = scratchFolder();
  const memory = await withOneKey({ path });
  const result = await memory.migrate({ to: url.href });
  const refusal = await failure(memory.read({ key: "a" }));
  expect(refusal.details.moved_to).toBe(result.to.location);
  const seen = JSON.stringify([result, refusal, readFileSync(join(path, "shared_data.json"), "utf8")]);
  expect(seen).not.toContain(`:${url.password}@`);
});
