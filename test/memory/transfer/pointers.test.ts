import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bundled } from "../../storage/sqlite/children.js";
import { backends, flagsOf } from "../../support/backends.js";
import { runInProcess } from "../../support/command.js";
import { failure } from "../../support/doors.js";
import { scratchFolder } from "../../support/scratch.js";
import { open, towards } from "./stores.js";

/** `prod/shared_memory`, migrated to `to`, which is relative to `prod`. */
async function migratedProject(backend, to) {
  const root = scratchFolder();
  const at = (project) => ({ path: join(root, project, "shared_memory"), backend });
  const memory = await open(at("prod"));
  await memory.write({ key: "a", value: "prod" });
  await memory.migrate({ to: join(root, "prod", to) });
  await memory.close();
  const copy = () => cpSync(join(root, "prod"), join(root, "trial"), { recursive: true });
  return { at, copy, rename: () => renameSync(join(root, "prod"), join(root, "trial")) };
}

const valueAt = async (options) => (await (await open(options)).read({ key: "a" })).value;

describe.each(["file", "sqlite"])("a project whose %s store was migrated", (backend) => {
  test("has a store of its own when it is copied", async () => {
    const { at, copy } = await migratedProject(backend, "data/new");
    copy();
    await (await open(at("trial"))).write({ key: "a", value: "trial" });
    expect([await valueAt(at("prod")), await valueAt(at("trial"))]).toEqual(["prod", "trial"]);
  });

  test.each(["data/new", "../outside"])("to %s keeps it when it is renamed", async (to) => {
    const { at, rename } = await migratedProject(backend, to);
    rename();
    expect(await valueAt(at("trial"))).toBe("prod");
  });

  test("to a place outside it does not lend that store to a copy", async () => {
    const { at, copy } = await migratedProject(backend, "../outside");
    copy();
    expect((await failure(valueAt(at("trial")))).message).toMatch(/is a copy of a store that was migrated/);
  });
});

test("a copy of a project that format 1 migrated uses the store beside it", async () => {
  const { at, copy } = await migratedProject("file", "shared_memory_sqlite");
  const file = join(at("prod").path, "shared_data.json");
  const data = JSON.parse(readFileSync(file, "utf8"));
  const { backend, path } = data.memory_sync.moved_to;
  Object.assign(data.memory_sync, { format: 1, moved_to: { backend, path } });
  writeFileSync(file, JSON.stringify(data));
  copy();
  await (await open(at("trial"))).write({ key: "a", value: "trial" });
  expect([await valueAt(at("prod")), await valueAt(at("trial"))]).toEqual(["prod", "trial"]);
});

const killedMigration = bundled("test/memory/transfer/killed-migration.ts");

describe.each(backends)("a migration from $name that is killed between its two commits", ({ name, fresh }) => {
  test.each(backends)("to $name leaves no second store, and finishes when it is run again", async (other) => {
    const [source, target] = [fresh(), other.fresh()];
    await (await open(source)).write({ key: "a", value: 1 });
    const mover = spawn(process.execPath, [await killedMigration, JSON.stringify([source, towards(target)])]);
    expect(await once(mover, "exit")).toEqual([null, "SIGKILL"]);

    const run = (store, ...words) => runInProcess([...words, ...flagsOf(store), "--json"]);
    expect((await run(source, "write", "b", "1", "--agent", "builder")).code).not.toBe(0);
    expect((await run(target, "keys")).json.keys).toEqual([]);
    expect((await run(source, "doctor")).json.ok).toBe(false);
    const { to, to_backend } = towards(target);
    expect((await run(source, "migrate", "--to", to, "--to-backend", to_backend ?? other.name)).json.keys).toBe(1);
    expect(await valueAt(target)).toBe(1);
    if (name !== "postgres") expect((await run(source, "keys")).code === 0).toBe(other.name !== "postgres");
  });
});

test("a killed migration whose target was written to meanwhile says how to finish it, and that works", async () => {
  const [source, target] = ["file", "sqlite"].map((backend) => ({ backend, path: join(scratchFolder(), "store") }));
  await (await open(source)).write({ key: "a", value: 1 });
  await once(spawn(process.execPath, [await killedMigration, JSON.stringify([source, towards(target)])]), "exit");
  const run = (store, ...words) => runInProcess([...words, ...flagsOf(store), "--json"]);
  await run(target, "write", "early", "1");
  const migrate = async () => (await run(source, "migrate", "--to", target.path)).json;
  expect((await migrate()).error.message).toMatch(/still holds the data: init an empty sqlite store/);
  renameSync(target.path, `${target.path}-early`);
  await run(target, "init");
  expect((await migrate()).keys).toBe(1);
});

test("a store is not migrated to a variable that was not expanded", async () => {
  const memory = await open({ path: scratchFolder() });
  await memory.write({ key: "a", value: 1 });
  expect((await failure(memory.migrate({ to: join(scratchFolder(), "$DATABASE_URL") }))).message).toContain(
    "not expanded",
  );
});
