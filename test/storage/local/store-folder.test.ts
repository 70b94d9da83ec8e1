import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { STORE_FILES } from "../../../src/storage/location.js";
import { runCommand } from "../../support/command.js";
import { codeOf } from "../../support/doors.js";
import { scratchFolder } from "../../support/scratch.js";
import { openForTest } from "../../support/server.js";
import { localBackends, newStore } from "./agents.js";

const modeOf = (path) => fs.statSync(path).mode & 0o777;

describe.each(localBackends)("a new %s store", (backend) => {
  test("is its owner's alone, as are its export, the store imported from that, and its search cache", async () => {
    const [store, imported] = [newStore(backend), newStore(backend)];
    const file = `${store.path}.jsonl`;
    const memory = await openForTest(store);
    await memory.as("builder").write({ key: "a", value: "secret" });
    await memory.search({ query: "secret" });
    await memory.export({ file });
    await (await openForTest(imported)).import({ file });
    const cache = fs.readdirSync(store.path).filter((name) => name.startsWith(".search"));
    expect([store.path, imported.path, file].map(modeOf)).toEqual([0o700, 0o700, 0o600]);
    expect(new Set(cache.map((name) => modeOf(join(store.path, name))))).toEqual(new Set([0o600]));
  });

  test("keeps the sharing of a folder that exists", async () => {
    const path = scratchFolder();
    fs.chmodSync(path, 0o775);
    await runCommand(["init", "--path", path, "--backend", backend]);
    expect(modeOf(path)).toBe(0o775);
  });

  test("is made where a link to its file leads", async () => {
    const [path, elsewhere] = [scratchFolder(), scratchFolder()];
    fs.symlinkSync(join(elsewhere, STORE_FILES[backend]), join(path, STORE_FILES[backend]));
    await (await openForTest({ path, backend })).as("builder").write({ key: "a", value: 1 });
    expect((await (await openForTest({ path: elsewhere })).read({ key: "a" })).value).toBe(1);
  });

  test("is not acknowledged if its folder cannot be synced", async () => {
    const memory = await openForTest(newStore(backend));
    const failing = vi.spyOn(fs, "fsyncSync").mockImplementation((descriptor) => {
      if (fs.fstatSync(descriptor).isDirectory()) throw Object.assign(new Error("I/O error"), { code: "EIO" });
    });
    onTestFinished(() => failing.mockRestore());
    expect(await codeOf(memory.as("builder").write({ key: "a", value: 1 }))).toBe("unavailable");
  });
});

test.each([
  ["win32", "EPERM", true],
  ["win32", "ENOENT", false],
  ["linux", "EPERM", false],
])("on %s, a write whose rename twice fails with %s lands: %s", async (platform, code, lands) => {
  const memory = await openForTest(newStore("file"));
  await memory.write({ key: "a", value: "old" });
  const refuse = () => {
    throw Object.assign(new Error(code), { code });
  };
  const spies = [
    vi.spyOn(fs, "renameSync").mockImplementationOnce(refuse).mockImplementationOnce(refuse),
    vi.spyOn(process, "platform", "get").mockReturnValue(platform),
  ];
  const failure = await memory.write({ key: "a", value: "new" }).then(
    () => undefined,
    (error) => error.code,
  );
  for (const spy of spies) spy.mockRestore();
  expect([failure, (await memory.read({ key: "a" })).value]).toEqual(
    lands ? [undefined, "new"] : ["unavailable", "old"],
  );
});
