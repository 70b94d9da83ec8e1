import { afterEach, expect, test, vi } from "vitest";

afterEach(() => vi.restoreAllMocks());

/** The module as it loads in a Node 24.16 whose built-in SQLite, a stand-in here, has this version. */
async function onNodeWith(version, { hasPackage = true } = {}) {
  class DatabaseSync {
    isBuiltIn = true;
    prepare = () => ({ get: () => ({ version }) });
    close() {}
  }
  const noPackages = { "node:module": { createRequire: () => import.meta.missing }, "node:fs": { existsSync() {} } };
  const standIns = { "node:sqlite": { DatabaseSync }, ...(!hasPackage && noPackages) };
  const { getBuiltinModule } = process;
  vi.resetModules();
  const { openDatabase } = await import("../../../src/storage/local/sqlite-binding.js");
  vi.spyOn(process, "versions", "get").mockReturnValue({ ...process.versions, node: "24.16.0" });
  vi.spyOn(process, "getBuiltinModule").mockImplementation((name) => standIns[name] ?? getBuiltinModule(name));
  return openDatabase;
}

test.each([
  ["3.46.1", false],
  ["3.51.2", false],
  ["3.51.3", true],
  ["3.100.0", true],
])("a built-in SQLite %s is used: %s", async (version, isUsed) => {
  const db = (await onNodeWith(version))(":memory:");
  expect(db.isBuiltIn ?? false).toBe(isUsed);
  db.close();
});

test("without the package, one with the WAL-reset bug is refused by name, and still serves as a lock", async () => {
  const openDatabase = await onNodeWith("3.50.4", { hasPackage: false });
  expect(() => openDatabase(":memory:")).toThrow(/SQLite 3\.50\.4, which can corrupt a WAL.*3\.51\.3/);
  expect(openDatabase(":memory:", { isOnlyALock: true }).isBuiltIn).toBe(true);
});
