import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { commit, failureOf, put, valuesOf } from "../conformance/store-under-test.js";
import { startChild } from "./children.js";
import {
  copyOfOriginalStore,
  databaseFilesIn,
  digestsIn,
  fileIn,
  ORIGINAL_FIXTURE,
  openAt,
  withSql,
} from "./sqlite-store.js";

const refusal = (wording) => ({ code: "unavailable", message: expect.stringMatching(wording) });

async function withOneKey(folder) {
  const store = await openAt(folder);
  await commit(store, [put("a", '"abc"')]);
  await store.close();
  return folder;
}

describe("a full disk", () => {
  test("a write past a file size limit fails clearly, and earlier data reads, then and after reopening", async () => {
    const folder = await withOneKey(scratchFolder());
    const child = await startChild(folder, { through: ["bash", "-c", 'ulimit -f 256; exec "$@"', "-"] });
    await child.ask("open");
    expect(await child.ask("put", "b", 1_000_000)).toEqual(refusal(/disk is full/));
    expect(await child.ask("length", "a")).toBe(3);
    expect(await child.ask("put", "c")).toMatchObject({ ok: true, revision: 2 });
    await child.kill();
    const cramped = await startChild(folder, { through: ["bash", "-c", 'ulimit -f 0; exec "$@"', "-"] });
    await cramped.ask("open", false);
    expect(await cramped.ask("keys")).toBe(2);
    expect(await (await openAt(folder)).inspect()).toEqual([]);
  });

  const onSmallDisk = (folder) => [
    "unshare",
    "-m",
    "sh",
    "-c",
    'mount -t tmpfs -o size=1m x "$0" && exec "$@"',
    folder,
  ];
  const canMount = () => spawnSync("unshare", [...onSmallDisk(scratchFolder()).slice(1), "true"]).status === 0;

  test.runIf(canMount()).each([
    ["ours", (child) => child.ask("open").then(() => child.ask("put", "note", 25).then(() => child.ask("close")))],
    ["the original's", (child) => child.ask("copyIn", fileIn(join(ORIGINAL_FIXTURE, "shared_memory")))],
  ])("a store of %s opens and reads with no byte free, and takes writes once there is room", async (_name, prepare) => {
    const folder = scratchFolder();
    const child = await startChild(folder, { through: onSmallDisk(folder) });
    await prepare(child);
    expect(await child.ask("fillDisk")).toBe("ENOSPC");
    await child.ask("open", false);
    expect(await child.ask("put", "b")).toEqual(refusal(/disk is full/));
    expect(await child.ask("length", "note")).toBe(25);
    await child.ask("freeDisk");
    expect(await child.ask("put", "b")).toMatchObject({ ok: true });
    expect(await child.ask("put", "c", 2_000_000)).toEqual(refusal(/disk is full/));
    expect(await child.ask("inspect")).toEqual([]);
  });
});

describe("a read-only folder", () => {
  // Another user cannot enter the scratch folder.
  function openFolder() {
    const folder = fs.mkdtempSync(join(tmpdir(), "memory-sync-test-"));
    onTestFinished(() => {
      permit(folder, 0o777);
      fs.rmSync(folder, { recursive: true });
    });
    return folder;
  }

  function permit(folder, mode) {
    fs.chmodSync(folder, mode);
    for (const name of fs.readdirSync(folder)) fs.chmodSync(join(folder, name), mode & 0o666);
  }

  async function readerOf(folder) {
    permit(folder, 0o555);
    const reader = await startChild(folder);
    await reader.ask("becomeNobody");
    await reader.ask("open", false);
    return reader;
  }

  test("reads work, a write fails clearly, and it lands once the folder is writable again", async () => {
    const folder = await withOneKey(openFolder());
    const before = digestsIn(folder);
    const reader = await readerOf(folder);
    expect(await reader.ask("put", "b")).toEqual(refusal(/read-only/));
    expect(await reader.ask("length", "a")).toBe(3);
    expect(await reader.ask("items")).toBe(4);
    expect(digestsIn(folder)).toEqual(before);
    permit(folder, 0o777);
    expect(await reader.ask("put", "b")).toMatchObject({ ok: true });
  });

  test("a reader sees what the folder's owner writes later, while it runs and after it has closed", async () => {
    const folder = await withOneKey(openFolder());
    const reader = await readerOf(folder);
    expect(await reader.ask("length", "a")).toBe(3);
    permit(folder, 0o755);
    for (const [value, closes] of [
      ['"abcd"', true],
      ['"abcde"', false],
    ]) {
      const owner = await openAt(folder);
      await commit(owner, [put("a", value)]);
      if (closes) await owner.close();
      expect(await reader.ask("length", "a")).toBe(value.length - 2);
    }
  });

  async function folderOfKilledWriter() {
    const folder = openFolder();
    const writer = await startChild(folder);
    await writer.ask("open");
    await writer.ask("put", "a", 7);
    await writer.kill();
    return folder;
  }

  test("what a killed writer left in the WAL is read", async () => {
    const folder = await folderOfKilledWriter();
    expect(await (await readerOf(folder)).ask("length", "a")).toBe(7);
  });

  test("a WAL that holds only its header is passed over", async () => {
    const folder = await folderOfKilledWriter();
    const header = fs.readFileSync(`${fileIn(folder)}-wal`).subarray(0, 32);
    withSql(fileIn(folder), (db) => db.exec("PRAGMA file.wal_checkpoint(TRUNCATE)"));
    fs.writeFileSync(`${fileIn(folder)}-wal`, header);
    fs.writeFileSync(`${fileIn(folder)}-shm`, Buffer.alloc(32_768));
    expect(await (await readerOf(folder)).ask("length", "a")).toBe(7);
  });

  test("the original's store is read", async () => {
    const reader = await readerOf(copyOfOriginalStore(openFolder()));
    expect(await reader.ask("put", "b")).toEqual(refusal(/read-only/));
    expect(await reader.ask("length", "note")).toBe(25);
  });
});

describe("a network or virtual machine mount", () => {
  function pretend(type) {
    const statfs = vi.spyOn(fs, "statfsSync").mockReturnValue({ type: BigInt(type) });
    onTestFinished(() => statfs.mockRestore());
    return statfs;
  }
  const journalMode = (folder) => withSql(fileIn(folder), (db) => db.value("PRAGMA file.journal_mode"));

  test.each([
    ["NFS", 0x6969],
    ["9p", 0x01021997],
    ["SMB", 0xff534d42 | 0],
    ["Docker Desktop", 0x65735546],
  ])("a store made on %s has no WAL, there or on the machine that shares it", async (name, type) => {
    const folder = scratchFolder();
    const statfs = pretend(type);
    const store = await openAt(folder);
    await commit(store, [put("a")]);
    expect(await store.inspect()).toEqual([expect.stringContaining(name)]);
    statfs.mockRestore();
    await commit(await openAt(folder), [put("b")]);
    expect(databaseFilesIn(folder)).toEqual(["shared_memory.sqlite"]);
    expect(await valuesOf(store, "a", "b")).toEqual(["1", "1"]);
  });

  test.each([
    ["ours", () => withOneKey(scratchFolder())],
    ["the original's", copyOfOriginalStore],
  ])("a WAL store of %s is read as it is, and leaves WAL mode at the first write", async (_name, prepare) => {
    const folder = await prepare();
    const before = digestsIn(folder);
    pretend(0x6969);
    const [store, other] = [await openAt(folder, { create: false }), await openAt(folder, { create: false })];
    expect((await store.summary()).keys).toBeGreaterThan(0);
    expect(digestsIn(folder)).toEqual(before);
    await commit(store, [put("b")]);
    expect(journalMode(folder)).toBe("delete");
    expect(await valuesOf(other, "b")).toEqual(["1"]);
  });

  test("a store that is open elsewhere in WAL mode is refused, naming the file system", async () => {
    const folder = scratchFolder();
    await commit(await openAt(folder), [put("a")]);
    pretend(0x01021997);
    expect(await failureOf(() => openAt(folder))).toMatchObject(refusal(/is on 9p.*WAL/));
  });
});
