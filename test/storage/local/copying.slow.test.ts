import { existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Marker } from "../../../src/storage/local/marker.js";
import { MARKER_FILES, STORE_FILES } from "../../../src/storage/location.js";
import { scratchFolder } from "../../support/scratch.js";
import { inAnotherProcess, localBackends, newStore, startAgent } from "./agents.js";

// Closing any descriptor of a file ends the process's POSIX locks on it, so a copy of the folder ends them all.
const COPY = `fs.cpSync(options.path, options.path + "-copy", { recursive: true });`;
const KEYS = "return (await agent.keys({ limit: 10000 })).keys.map(({ key }) => key)";

const writeMany = (name, count) => `
  const revisions = [];
  for (let n = 0; n < ${count}; n++) revisions.push((await agent.write({ key: "${name}" + n, value: n })).revision);
  return revisions;`;

async function expectWhole(store, ...answers) {
  const revisions = answers.flat();
  expect(revisions.filter((revision) => typeof revision !== "number")).toEqual([]);
  expect(new Set(revisions).size).toBe(revisions.length);
  const seen = `return [(await agent.stats()).total_shared_keys, (await memory.doctor()).ok, notices]`;
  expect(await inAnotherProcess(store, seen)).toEqual([revisions.length, true, []]);
}

describe.each(localBackends)("a %s store", (backend) => {
  test("loses no write after a process that has it open has copied its folder", async () => {
    const store = newStore(backend);
    const copier = startAgent(store);
    await copier.run(`await agent.write({ key: "a", value: 1 }); ${COPY}`);
    await inAnotherProcess(store, `await agent.read({ key: "a" })`);
    const other = startAgent(store);
    const b = await other.call("write", { key: "b", value: 1 });
    const c = await copier.call("write", { key: "c", value: 1 });
    expect(c.revision).toBeGreaterThan(b.revision);
    for (const agent of [copier, other]) expect(await agent.run(KEYS)).toEqual(["a", "b", "c"]);
  });

  test("loses no write when such a process ends without looking at the store again", async () => {
    const store = newStore(backend);
    const [copier, killed] = [startAgent(store), startAgent(store)];
    await copier.run(`await agent.write({ key: "a", value: 1 }); ${COPY}`);
    await inAnotherProcess(store, `await agent.write({ key: "b", value: 1 })`);
    await killed.call("write", { key: "c", value: 1 });
    killed.child.kill("SIGKILL");
    await killed.ended;
    await copier.exit();
    expect(await inAnotherProcess(store, KEYS)).toEqual(["a", "b", "c"]);
  });

  test("keeps a second writer out while the first, which holds the lock, copies the folder", async () => {
    const store = newStore(backend);
    const [mover, writer] = [startAgent(store), startAgent(store)];
    await mover.call("write", { key: "a", value: 1 });
    await writer.call("read", { key: "a" });
    // A migration holds the lock while it reports progress. This one stands still there until a file appears.
    const go = join(scratchFolder(), "go");
    await mover.run(`
      const onProgress = () => {
        ${COPY}
        if (!globalThis.hasSaid) console.log((globalThis.hasSaid = true));
        while (!fs.existsSync(${JSON.stringify(go)})) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      };
      await memory.migrate({ to: options.path + "-new" }, { onProgress });`);
    const outcome = await writer.run(`
      const writing = agent.write({ key: "b", value: 1 });
      const early = await Promise.race([writing, new Promise((resolve) => setTimeout(resolve, 200, "waiting"))]);
      fs.writeFileSync(${JSON.stringify(go)}, "");
      await writing;
      return early;`);
    expect(outcome).toBe("waiting");
    expect(await inAnotherProcess({ path: `${store.path}-new` }, KEYS)).toEqual(["a", "b"]);
  });

  test("loses no write of processes that keep reading its files during their commits, as others come and go", async () => {
    const store = newStore(backend);
    const first = await inAnotherProcess(store, writeMany("first", 1));
    const copying = `(async () => {
      for (;;) for (const name of fs.readdirSync(options.path)) await fs.promises.readFile(options.path + "/" + name).catch(() => {});
    })();`;
    const visiting = `
      const revisions = [];
      for (let n = 0; n < 30; n++) {
        const visitor = await openMemory(options);
        revisions.push((await visitor.as("builder").write({ key: "v" + n, value: n })).revision);
        await visitor.close();
      }
      return revisions;`;
    const agents = [startAgent(store), startAgent(store), startAgent(store)];
    await agents[2].run("await memory.close()");
    await Promise.all(agents.slice(0, 2).map(({ run }) => run(copying)));
    const work = [writeMany("a", 200), writeMany("b", 200), visiting];
    await expectWhole(store, first, ...(await Promise.all(agents.map(({ run }, at) => run(work[at])))));
  });

  test("loses no write when its file is also reached through a link in another folder", async () => {
    const [store, linked] = [newStore(backend), newStore(backend)];
    const first = await inAnotherProcess(store, writeMany("first", 1));
    mkdirSync(linked.path);
    symlinkSync(join(store.path, STORE_FILES[backend]), join(linked.path, STORE_FILES[backend]));
    const agents = [startAgent(store), startAgent(linked)];
    await Promise.all(agents.map(({ call }) => call("stats")));
    await expectWhole(store, first, ...(await Promise.all(agents.map(({ run }, at) => run(writeMany(`w${at}-`, 80))))));
  });
});

test.runIf(process.platform === "linux")("a process that has opened only the WAL's index keeps it whole", async () => {
  const store = newStore("sqlite");
  const [index, reader] = [`${store.path}/shared_memory.sqlite-shm`, startAgent(store)];
  const loseLock = `await agent.write({ key: "a", value: 1 }); fs.readFileSync(${JSON.stringify(index)});`;
  await reader.run(loseLock);
  // Resetting it in place would end, with SIGBUS, a process that was reading it just then.
  const mapped = statSync(index).ino;
  const other = startAgent(store);
  await other.call("write", { key: "b", value: 1 });
  expect(statSync(index).ino).not.toBe(mapped);
  await other.exit();

  // Its next call takes the lock again, so a later process leaves the index alone.
  await reader.run(`${loseLock} await new Promise((resolve) => setTimeout(resolve, 5)); await agent.stats();`);
  const locked = statSync(index).ino;
  expect(await inAnotherProcess(store, KEYS)).toEqual(["a", "b"]);
  expect(statSync(index).ino).toBe(locked);
});

test("a process does not connect while writers follow one another, as it could rebuild the index under one", async () => {
  const store = newStore("sqlite");
  await inAnotherProcess(store, `await agent.write({ key: "a", value: 1 })`);
  const visitor = startAgent(store);
  await visitor.run("await memory.close()");
  const writer = new Marker(join(store.path, MARKER_FILES.sqlite));
  writer.take();
  // To the visitor, whose clock stands still, the flag is always one that has just been raised.
  const reading = visitor.run(`
    Date.now = () => ${Date.now()};
    return (await (await openMemory(options)).read({ key: "a" })).value;`);
  await sleep(700);
  expect(existsSync(join(store.path, `${STORE_FILES.sqlite}-shm`))).toBe(false);
  writer.close();
  expect(await reading).toBe(1);
});

test("an export that a merge overtakes, once its lock is lost, fails and does not mix two states", async () => {
  const store = { ...newStore("sqlite"), durability: "process" };
  const [exporter, writer] = [startAgent(store), startAgent(store)];
  const fill = (letter) => `await agent.transact({
    writes: Array.from({ length: 2000 }, (_, n) => ({ key: "k" + n, value: "${letter}".repeat(100) })),
  });`;
  await writer.run(fill("a"));
  await exporter.run(`
    const { PassThrough } = await import("node:stream");
    globalThis.stream = new PassThrough();
    globalThis.exporting = memory.export({ stream }).then(() => "done", (error) => error.message);
    while (stream.readableLength < 10_000) await new Promise(setImmediate);
    ${COPY}`);
  await writer.run(`${fill("b")} await memory.compact(); ${fill("c")}`);
  expect(await exporter.run("stream.resume(); return exporting")).toMatch(/changed during the copy/);
});

test("an export goes on through merges while it keeps its lock", async () => {
  const store = { ...newStore("sqlite"), durability: "process" };
  const [exporter, writer] = [startAgent(store), startAgent(store)];
  await writer.run(
    `await agent.transact({ writes: Array.from({ length: 2000 }, (_, n) => ({ key: "k" + n, value: n })) })`,
  );
  await exporter.run(`
    globalThis.stream = new (await import("node:stream")).PassThrough();
    globalThis.exporting = memory.export({ stream }).then(() => "done", (error) => error.message);
    while (stream.readableLength < 10_000) await new Promise(setImmediate);`);
  await writer.run(`for (let n = 0; n < 20; n++) await agent.write({ key: "big", value: "x".repeat(1e6) })`);
  expect(await exporter.run("stream.resume(); return exporting")).toBe("done");
});
