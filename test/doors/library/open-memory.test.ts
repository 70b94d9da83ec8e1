import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { openMemory } from "../../../src/index.js";
import { codeOf, failure } from "../../support/doors.js";
import { assignment } from "../../support/records.js";
import { scratchFolder } from "../../support/scratch.js";

test.each(["file", "sqlite"])("reads and refused writes create no %s store", async (backend) => {
  const path = join(scratchFolder(), "store");
  const memory = await openMemory({ path, backend });
  const builder = memory.as("builder");
  expect((await failure(builder.read({ key: "k" }))).message).toContain(`There is no ${backend} store at ${path}`);
  expect(await codeOf(builder.task.claim())).toBe("not_found");
  expect(await codeOf(builder.write({ key: "k", value: {}, schema: "status_update" }))).toBe("invalid");
  await Promise.all([memory.keys(), memory.board(), memory.cleanup({ older_than: 0 }), memory.compact()]);
  expect((await memory.stats()).exists).toBe(false);
  await memory.close();
  expect(existsSync(path)).toBe(false);
});

test("with no backend named it uses the one that is there, even if that appears later", async () => {
  const path = scratchFolder();
  await using early = await openMemory({ path });
  await using creator = await openMemory({ path, backend: "sqlite" });
  await creator.write({ key: "k", value: 1 });
  expect((await early.increment({ key: "k" })).value).toBe(2);
  expect(readdirSync(path)).not.toContain("shared_data.json");
});

test("a damaged store and a wrong option are reported on opening", async () => {
  const path = scratchFolder();
  writeFileSync(join(path, "shared_data.json"), '{"shared": {');
  expect(await codeOf(openMemory({ path }))).toBe("corrupt");
  expect((await failure(openMemory({ path, durabilty: "disk" }))).message).toContain('"durability"');
});

test("closing lets writes that are under way finish", async () => {
  const store = { path: scratchFolder(), backend: "sqlite" };
  const memory = await openMemory(store);
  const writes = Array.from({ length: 10 }, () => memory.increment({ key: "n" }));
  await memory.close();
  await Promise.all(writes);
  await using again = await openMemory(store);
  expect((await again.read({ key: "n" })).value).toBe(10);
});

test("what is stored is the value at the call, whatever its caller does to it afterwards", async () => {
  await using memory = await openMemory({ path: scratchFolder() });
  const value = assignment();
  const writing = memory.write({ key: "k", value, schema: "task_assignment" });
  value.title = 5;
  await writing;
  expect((await memory.read({ key: "k" })).value).toEqual(assignment());
  expect((await memory.task.show({ task_id: "t1" })).task.title).toBe(assignment().title);
});

test("read counts are saved every syncInterval, without a close", async () => {
  const path = scratchFolder();
  await using reader = await openMemory({ path, syncInterval: 0.01 });
  await using observer = await openMemory({ path });
  await reader.write({ key: "k", value: 1 });
  await reader.as("research").read({ key: "k" });
  await vi.waitFor(async () => expect((await observer.stats()).agents.research?.read_count).toBe(1), 20_000);
});
