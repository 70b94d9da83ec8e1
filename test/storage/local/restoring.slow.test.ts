import { copyFileSync, cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { STORE_FILES } from "../../../src/storage/location.js";
import { inAnotherProcess, localBackends, newStore, startAgent } from "./agents.js";

const writes = (value, count) =>
  `let last; for (let n = 0; n < ${count}; n++) last = await agent.write({ key: "k", value: "${value}" }); return last;`;
const copyFolder = (from, to) => cpSync(from, to, { recursive: true });

async function withBackup(backend, settings = {}) {
  const store = { ...newStore(backend), ...settings };
  await inAnotherProcess(store, `await agent.write({ key: "kept", value: 1 }); ${writes("saved", 1)}`);
  copyFolder(store.path, `${store.path}-backup`);
  return store;
}

const mishaps = {
  "restored from a backup": ({ path }) => {
    rmSync(path, { recursive: true });
    copyFolder(`${path}-backup`, path);
  },
  "made anew": ({ path }) => rmSync(path, { recursive: true }),
};

describe.each(localBackends)("under a running process, a %s store", (backend) => {
  describe.each(Object.keys(mishaps))("that is %s", (mishap) => {
    test.each([
      ["as far as it had got", (revision, head) => revision - head, {}],
      ["until its log has moved on", () => 12, { history: 4 }],
    ])("and written %s, gives a notice, an expired cursor and a conflict", async (_, count, settings) => {
      const store = await withBackup(backend, settings);
      const running = startAgent(store);
      const { revision } = await running.run(writes("lost", 3));
      mishaps[mishap](store);
      const other = startAgent(store);
      const head = (await other.call("write", { key: "kept", value: 2 })).revision;
      await other.run(writes("other", count(revision, head)));

      expect(await running.call("changes", { after: revision })).toMatchObject({ code: "not_found" });
      expect(await running.call("write", { key: "k", value: 1, if_revision: revision })).toMatchObject({
        code: "conflict",
      });
      expect((await running.call("read", { key: "kept" })).revision).toBeGreaterThan(revision);
      expect(await other.call("read", { key: "k" })).toMatchObject({ value: "other" });
      expect((await other.call("history", { key: "k" })).changes[0]).toMatchObject({ value: "other" });
      await other.call("write", { key: "k", value: 2 });
      await running.call("write", { key: "k", value: 3 });
      for (const { run } of [running, other]) {
        expect(await run("return notices")).toEqual([expect.stringMatching(/was replaced by another copy/)]);
      }
      expect(await running.run("return (await memory.doctor()).ok")).toBe(true);
    });
  });

  test("that is made anew can still be imported into after a refused call", async () => {
    const store = await withBackup(backend);
    const [running, file] = [startAgent(store), JSON.stringify(`${store.path}.jsonl`)];
    await running.run(`await memory.export({ file: ${file} });
      await agent.task.assign({ task_id: "t", assigned_to: "builder", title: "t", description: "" })`);
    mishaps["made anew"](store);
    await inAnotherProcess(store, "await memory.init()");
    expect(await running.run('return agent.task.cancel({ task_id: "t" })')).toMatchObject({ code: "not_found" });
    expect(await inAnotherProcess(store, `return memory.import({ file: ${file} })`)).toMatchObject({ keys: 2 });
    expect((await running.call("read", { key: "k" })).revision).toBeGreaterThan(3);
  });

  test("that is restored refuses a stale write even as the first call", async () => {
    const store = await withBackup(backend);
    const running = startAgent(store);
    await running.call("stats");
    await inAnotherProcess(store, writes("lost", 1));
    const { revision } = await running.call("read", { key: "k" });
    mishaps["restored from a backup"](store);
    expect((await inAnotherProcess(store, writes("other", 1))).revision).toBe(revision);
    expect((await running.call("write", { key: "k", value: 1, if_revision: revision })).code).toBe("conflict");
  });

  test("that another process renumbers, not knowing of the last change, still expires that cursor", async () => {
    const store = await withBackup(backend);
    const [behind, ahead] = [startAgent(store), startAgent(store)];
    await behind.run(writes("lost", 3));
    const { revision } = await ahead.run(writes("lost", 1));
    mishaps["restored from a backup"](store);
    await behind.run(writes("other", 1));
    expect(await ahead.call("changes", { after: revision })).toMatchObject({ code: "not_found" });
  });

  test.each(Object.keys(mishaps))("that is %s ends a wait for changes with an expired cursor", async (mishap) => {
    const store = await withBackup(backend);
    const running = startAgent(store);
    const { revision } = await running.run(writes("lost", 3));
    await running.run(`globalThis.waiting = agent.changes({ after: ${revision}, wait: 30 }).catch((error) => error.code);
      await agent.stats();`);
    running.child.kill("SIGSTOP");
    mishaps[mishap](store);
    await inAnotherProcess(store, "await memory.init()");
    running.child.kill("SIGCONT");
    expect(await running.run("return waiting")).toBe("not_found");
  });

  test("that is emptied can still be filled by an import", async () => {
    const store = await withBackup(backend);
    const running = startAgent(store);
    await running.run(`await memory.export({ file: options.path + ".jsonl" });`);
    const { revision } = await running.run(writes("lost", 3));
    mishaps["made anew"](store);
    await inAnotherProcess(store, "await memory.init()");
    expect((await running.call("stats")).total_shared_keys).toBe(0);
    await inAnotherProcess(store, `await memory.import({ file: options.path + ".jsonl" })`);
    const found = await running.call("read", { key: "k" });
    expect([found.value, found.revision > revision]).toEqual(["saved", true]);
  });
});

test.each(localBackends)(
  "a %s store's older file that is put back gives no revision twice, and keeps them small",
  async (backend) => {
    const store = await withBackup(backend);
    const [file, older] = [join(store.path, STORE_FILES[backend]), `${store.path}-older`];
    const agent = startAgent(store);
    await agent.run("await memory.close()");
    const writeOnce = `const own = await openMemory({ ...options, onNotice: (notice) => notices.push(notice) });
    return own.as("builder").write({ key: "k", value: 1 }).finally(own.close);`;
    const given = [];
    for (let round = 0; round < 20; round++) {
      copyFileSync(file, older);
      given.push((await agent.run(writeOnce)).revision);
      copyFileSync(older, file);
      given.push((await agent.run(writeOnce)).revision);
    }
    expect(given).toEqual([...new Set(given)].sort((a, b) => a - b));
    expect(given.at(-1)).toBeLessThan(1000);
    expect(await agent.run("return notices.length")).toBe(20);
  },
);

describe("an older SQLite store that is copied over the live one", () => {
  const file = STORE_FILES.sqlite;

  test.each([
    ["its file", ({ path }) => copyFileSync(join(`${path}-backup`, file), join(path, file))],
    ["its folder", ({ path }) => copyFolder(`${path}-backup`, path)],
  ])("as %s is refused by every process, until the WAL is deleted as the error says", async (_, overwrite) => {
    const store = await withBackup("sqlite");
    const running = startAgent(store);
    await running.run(
      `await agent.write({ key: "big", value: "x".repeat(1e5) }); await memory.compact(); ${writes("lost", 2)}`,
    );
    overwrite(store);
    const refusal = { code: "corrupt", message: expect.stringMatching(/was overwritten.*delete the -wal and -shm/) };
    const tryWriting = `return openMemory(options).then((own) => own.as("builder").write({ key: "k", value: 1 }).finally(own.close))`;
    const other = startAgent(newStore("file"));
    const elsewhere = () => other.run(`Object.assign(options, ${JSON.stringify(store)}); ${tryWriting}`);
    expect(await running.call("write", { key: "k", value: 1 })).toEqual(refusal);
    expect(await elsewhere()).toEqual(refusal);
    await running.exit();
    expect(await elsewhere()).toEqual(refusal);
    expect(readFileSync(join(store.path, file)).equals(readFileSync(join(`${store.path}-backup`, file)))).toBe(true);

    for (const end of ["-wal", "-shm"]) rmSync(join(store.path, file + end));
    const seen = `return [(await agent.read({ key: "k" })).value, (await memory.doctor()).ok]`;
    expect(await inAnotherProcess(store, seen)).toEqual(["saved", true]);
  });
});
