import { spawnSync } from "node:child_process";
import { chmodSync, chownSync, cpSync, existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { scratchFolder } from "../../support/scratch.js";
import { commit, numbers, put, scanKeys, textOfSize, valuesOf } from "../conformance/store-under-test.js";
import { FILES_AT_REST, filePlace, fileStore, RECORDED } from "./file-store.js";
import { start, together } from "./processes.js";

const isRoot = process.getuid?.() === 0;
const NOBODY = 65534;
// Creating a store first loads SQLite, while the checkout can still be read.
const asAnotherUser = `
  await driver.open({ backend: "file", path: ${JSON.stringify(scratchFolder())} + "/" + process.pid }, {}, true);
  if (${isRoot}) process.setgid(${NOBODY}), process.setuid(${NOBODY});`;

/** Scratch folders are closed to other users. */
function openFolder() {
  const folder = mkdtempSync(join(tmpdir(), "memory-sync-shared-"));
  chmodSync(folder, 0o755);
  onTestFinished(() => {
    chmodSync(folder, 0o755);
    rmSync(folder, { recursive: true });
  });
  return folder;
}

test("20 processes that create the store at once get no error and lose no write", async () => {
  const { folder, open, files } = await filePlace({}, join(scratchFolder(), "not", "there"));
  const body = (at) => `await go(); await put(await open(), "k${at}", 1);`;
  const ends = await together(numbers(20).map((at) => start(folder, body(at))));
  expect(ends.map(({ status }) => status)).toEqual(numbers(20).map(() => 0));
  expect(await scanKeys(await open())).toHaveLength(20);
  expect(files()).toEqual(FILES_AT_REST);
});

test("processes that raise one counter by revision checks lose no step", async () => {
  const { store, folder } = await fileStore();
  await commit(store, [put("n", "0")]);
  const body = `const store = await open(); await go();
    for (let done = 0; done < 40; ) {
      const { value, revision } = await read(store, "n");
      if ((await put(store, "n", Number(value) + 1, [{ key: "n", revision }])).ok) done++;
    }`;
  await together(numbers(4).map(() => start(folder, body)));
  expect(await valuesOf(store, "n")).toEqual(["160"]);
});

test("writers killed in mid-write lose nothing acknowledged and leave nothing piling up", async () => {
  const { store, folder, files, data } = await fileStore();
  await commit(store, [put("ballast", textOfSize(1_000_000))]);
  for (const round of numbers(8)) {
    const body = `const store = await open(); for (let n = 0; ; n++) { await put(store, "r${round}-" + n, n); say(n); }`;
    const { child, spoke, ended } = start(folder, body);
    await spoke;
    await sleep(round * 3);
    child.kill("SIGKILL");
    const { said } = await ended;
    expect(await valuesOf(store, ...said.map((n) => `r${round}-${n}`))).toEqual(said.map(String));
    expect(data().shared).toHaveProperty("ballast");
    expect([...FILES_AT_REST, ".lock", ".shared_data.tmp"]).toEqual(expect.arrayContaining(files()));
  }
  await commit(store, [put("after")]);
  expect(files()).toEqual(FILES_AT_REST);
});

test("when the lock's holder is killed, its waiters go on one at a time, and its migration is undone", async () => {
  const { store, folder, lock } = await fileStore();
  const holder = start(folder, `await (await open()).seal({ backend: "sqlite", path: "/elsewhere" }, go);`);
  await holder.spoke;
  const body = `const store = await open(); say("ready"); say((await put(store, "k", 1, [{ key: "k", revision: 0 }])).ok);`;
  const waiters = numbers(3).map(() => start(folder, body));
  await Promise.all(waiters.map(({ spoke }) => spoke));
  await sleep(30);
  expect([await valuesOf(store, "k"), existsSync(lock)]).toEqual([[undefined], true]);
  holder.child.kill("SIGKILL");
  const ends = await Promise.all(waiters.map(({ ended }) => ended));
  expect(ends.map(({ said }) => said[1]).sort()).toEqual([false, false, true]);
});

test("a lock file that was deleted is not trusted", async () => {
  const { store, folder } = await fileStore();
  rmSync(join(folder, ".memory-sync.lock"));
  const holder = start(folder, `await (await open()).seal({ backend: "sqlite", path: "/elsewhere" }, go);`);
  await holder.spoke;
  const writing = commit(store, [put("k")]).catch((error) => error);
  await sleep(30);
  holder.child.stdin.end();
  expect((await writing).message).toMatch(/migrated/);
});

const fillUp = `const store = await open();
  await put(store, "k", "before");
  const error = await put(store, "k", "x".repeat(400_000)).catch((error) => error);
  say([error.code, error.message, (await read(store, "k")).value, (await read(await open(), "k")).value]);
  say(fs.readdirSync(folder).sort().slice(1));
  say((await put(store, "k", "after")).revision);`;
const afterFillingUp = [["unavailable", expect.stringMatching(/No room/), '"before"', '"before"'], FILES_AT_REST, 2];

test("a write past the file size limit fails clearly and changes nothing", async () => {
  const { ended } = start(scratchFolder(), fillUp, ["sh", "-c", 'ulimit -f 200 && exec "$@"', "sh"]);
  expect(await ended).toEqual({ status: 0, said: afterFillingUp });
});

const onSmallDisk = (folder) => [
  "unshare",
  "-rm",
  "sh",
  "-c",
  'mount -t tmpfs -o size=200k none "$0" && exec "$@"',
  folder,
];
const canMount = spawnSync("unshare", [...onSmallDisk(tmpdir()).slice(1), "true"]).status === 0;

test.runIf(canMount)("a write that fills the disk fails clearly and changes nothing", async () => {
  const folder = scratchFolder();
  expect(await start(folder, fillUp, onSmallDisk(folder)).ended).toEqual({ status: 0, said: afterFillingUp });
});

test.each([
  ["of its own", (place) => place.open().then((store) => commit(store, [put("count", "42")]))],
  ["of the original's", ({ folder }) => cpSync(`${RECORDED}/shared_memory`, folder, { recursive: true })],
  [
    "edited by hand",
    async (place) => {
      await place.open();
      place.editData(({ shared }) => Object.assign(shared, { count: { value: 42 } }));
    },
  ],
])("in a read-only folder, a store %s is read, and a write fails clearly", async (_, prepare) => {
  const place = await filePlace({}, openFolder());
  await prepare(place);
  chmodSync(place.folder, 0o555);
  const before = [place.text(), place.files()];
  const body = `${asAnotherUser} const store = await open(false);
    say((await read(store, "count")).value);
    say(await put(store, "k", 1).catch((error) => error.code + ": " + error.message));`;
  const { said } = await start(place.folder, body).ended;
  expect(said).toEqual(["42", expect.stringMatching(/^unavailable: .* is read-only/)]);
  expect([place.text(), place.files()]).toEqual(before);
});

test.runIf(isRoot)("a write by root leaves the store to its owner", async () => {
  const { folder, file, open } = await filePlace({}, openFolder());
  cpSync(`${RECORDED}/shared_memory`, folder, { recursive: true });
  for (const path of [folder, file]) chownSync(path, NOBODY, NOBODY);
  await commit(await open(), [put("root")]);
  expect(statSync(file).uid).toBe(NOBODY);
  const body = `${asAnotherUser} say((await put(await open(), "k", 1)).ok);`;
  expect((await start(folder, body).ended).said).toEqual([true]);
});
