import fs from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { createGunzip, createGzip, gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { openMemory } from "../../../src/index.js";
import { backends } from "../../support/backends.js";
import { codeOf, failure } from "../../support/doors.js";
import { scratchFolder } from "../../support/scratch.js";
import { exported, filesIn, open, populate, viewOf } from "./stores.js";

const sqliteStore = () => ({ path: scratchFolder(), backend: "sqlite" });
const streamOf = (...pieces) => Readable.from(pieces);

test("file, SQLite, an export and a file again hold the same keys, times, schemas, tasks and mail", async () => {
  const memory = await open({ path: scratchFolder() });
  await populate(memory);
  const [before, first] = [await viewOf(memory), await exported(memory)];
  await memory.migrate({ to: scratchFolder() });
  const file = join(scratchFolder(), "backup.jsonl");
  expect(await memory.export({ file })).toMatchObject({ file, keys: 4, from: { backend: "sqlite" } });
  const restored = await open({ path: scratchFolder() });
  expect(await restored.import({ file })).toMatchObject({ keys: 4, to: { backend: "file" } });
  expect(await viewOf(restored)).toEqual(before);
  expect(await exported(restored)).toBe(first);
});

describe.each(backends)("on $name", ({ fresh }) => {
  test("an export goes through streams into another store, which exports the same bytes", async () => {
    const [memory, restored] = [await open(fresh()), await open(fresh())];
    await populate(memory);
    const zip = createGzip();
    await Promise.all([memory.export({ stream: zip }), restored.import({ stream: zip.pipe(createGunzip()) })]);
    expect(await viewOf(restored)).toEqual(await viewOf(memory));
    expect(await exported(restored)).toBe(await exported(memory));
  });

  test("an export is one moment's snapshot, while agents go on writing", async () => {
    const options = fresh();
    const [memory, writer] = [await open(options), await open(options)];
    await memory.transact({ writes: Array.from({ length: 2500 }, (_, at) => ({ key: `k${at}`, value: 0 })) });
    const before = await exported(memory);
    let text = "";
    const stream = new Writable({
      write(piece, _, done) {
        text += piece;
        writer.increment({ key: "k999" }).then(() => done(), done);
      },
    });
    expect(await memory.export({ stream })).toMatchObject({ revision: 2500, keys: 2500 });
    expect(text === before).toBe(true);
    expect((await memory.read({ key: "k999" })).value).toBeGreaterThan(3);
  });

  test("a file that is cut off late imports nothing, and the whole one then does", async () => {
    const source = await open(sqliteStore());
    await source.transact({ writes: Array.from({ length: 900 }, (_, at) => ({ key: `k${at}`, value: at })) });
    const [text, options] = [await exported(source), fresh()];
    const memory = await open(options);
    const error = await failure(memory.import({ stream: streamOf(text.replace(/.*\n$/, "")) }));
    expect(error.message).toBe("The input is cut off after line 1802: it has no closing line. Nothing was imported.");
    expect(await memory.stats()).toMatchObject({ revision: 0, total_shared_keys: 0 });
    if (options.path) expect(filesIn(options.path)).toEqual([]);
    expect((await memory.import({ stream: streamOf(text) })).keys).toBe(900);
  });

  test("a store with data refuses an import, and a missing one an export", async () => {
    const [memory, folder] = [await open(fresh()), scratchFolder()];
    expect([await codeOf(memory.export({ file: join(folder, "x") })), filesIn(folder)]).toEqual(["not_found", []]);
    await memory.write({ key: "a", value: 1 });
    const text = await exported(memory);
    await memory.write({ key: "a", value: 2 });
    expect(await codeOf(memory.import({ stream: streamOf(text) }))).toBe("conflict");
    expect((await memory.read({ key: "a" })).value).toBe(2);
  });
});

describe("an export file", () => {
  test("is its owner's alone, and replaces an earlier export only once it is whole", async () => {
    const [memory, folder] = [await open(sqliteStore()), scratchFolder()];
    const file = join(folder, "backup.jsonl");
    await memory.write({ key: "a", value: 1 });
    await memory.export({ file });
    const earlier = fs.readFileSync(file, "utf8");
    await memory.write({ key: "b", value: 2 });
    const stop = new AbortController();
    await failure(memory.export({ file }, { signal: stop.signal, onProgress: () => stop.abort() }));
    expect([filesIn(folder), fs.readFileSync(file, "utf8")]).toEqual([["backup.jsonl"], earlier]);
    await memory.export({ file });
    expect([fs.statSync(file).mode & 0o777, fs.readFileSync(file, "utf8")]).toEqual([0o600, await exported(memory)]);
  });

  test.each(["file", "sqlite"])("never takes the place of a %s store, or of any other file", async (backend) => {
    const [path, elsewhere] = [scratchFolder(), scratchFolder()];
    const memory = await open({ path, backend });
    await memory.write({ key: "a", value: "memory-sync export" });
    const own = join(path, backend === "file" ? "shared_data.json" : "shared_memory.sqlite");
    fs.symlinkSync(own, join(elsewhere, "soft"));
    fs.linkSync(own, join(elsewhere, "hard"));
    fs.writeFileSync(join(elsewhere, "notes"), "mine");
    const inside = ["shared_data.json", "shared_memory.sqlite", "shared_memory.sqlite-wal", ".lock"];
    for (const file of [
      ...inside.map((name) => join(path, name)),
      ...filesIn(elsewhere).map((name) => join(elsewhere, name)),
    ]) {
      expect(await codeOf(memory.export({ file })), file).toBe("conflict");
    }
    for (const input of [
      { file: path },
      { file: join(path, "no", "folder") },
      {},
      { stream: "text" },
      { stream: Buffer.of(1) },
    ]) {
      expect(await codeOf(memory.export(input))).toBe("usage");
    }
    expect((await (await open({ path })).read({ key: "a" })).revision).toBe(1);
  });
});

describe("reading an export", () => {
  let clean: string;
  beforeAll(async () => {
    const memory = await openMemory(sqliteStore());
    await memory.write({ key: "a", value: { 尺寸: 12345678901234567890n } });
    await memory.write({ key: "b", value: "x", ttl: 60 });
    clean = await exported(memory);
    await memory.close();
  });
  const byteByByte = (bytes) => [...bytes].map((byte) => Uint8Array.of(byte));

  test.each([
    ["a byte order mark", (text) => byteByByte(Buffer.from(`\ufeff${text}`))],
    ["CRLF", (text) => [text.replaceAll("\n", "\r\n")]],
    ["blank lines", (text) => [`\n${text.replaceAll("\n", "  \n\n")}`]],
    ["no final line break", (text) => [text.trimEnd()]],
    ["UTF-16, as PowerShell saves it", (text) => byteByByte(Buffer.from(`\ufeff${text}`, "utf16le"))],
    ["spaces between fields", (text) => [text.replaceAll(',"', ', "').replaceAll('":', '": ')]],
    ["fields in another order", (text) => [text.replace(/^\{(.*?),("value":.*)\}$/gm, "{$2,$1}")]],
  ])("with %s gives the same store", async (_, respell) => {
    const memory = await open(sqliteStore());
    await memory.import({ stream: streamOf(...respell(clean)) });
    expect(await exported(memory)).toBe(clean);
  });

  const onLine = (number, change) => (text) =>
    text
      .split("\n")
      .map((line, at) => (at === number - 1 ? change(line) : line))
      .join("\n");

  test.each([
    [() => "", /is empty/],
    [() => '{\n  "shared": {}\n}', /line 1: it is not valid JSON. It is not a file that memory-sync export wrote/],
    [(text) => gzipSync(text), /line 1: it is not UTF-8 text/],
    [(text) => Buffer.from(text.replace('"x"', '"é"').replaceAll("尺寸", "n"), "latin1"), /line 4: it is not UTF-8/],
    [(text) => text.replace('"version":2', '"version":3'), /format 3.*Upgrade/],
    [(text) => text.slice(0, -40), /line 6: it is not valid JSON. The file seems cut off/],
    [(text) => text + text, /line 8: it follows the closing line/],
    [onLine(1, () => ""), /line 2: the header comes first/],
    [onLine(3, () => ""), /line 7: the export had 7 lines, and this file has 6/],
    [onLine(3, (line) => `${line}\n${line}`), /line 4: "a" appears twice/],
    [onLine(3, (line) => line.replace('"a"', '"c"')), /line 4: "b" sorts before "c"/],
    [onLine(3, (line) => line.replace('"a"', '"\\u0000"')), /line 3: key must be text with no NUL/],
    [onLine(3, (line) => line.replace('"revision":1', '"revision":9')), /line 3: revision 9 is past the header's/],
    [onLine(3, (line) => line.replace('"revision":1', '"revision":"1"')), /line 3: revision must be a whole number/],
    [onLine(3, (line) => line.replace("Z", "")), /line 3: timestamp must be an ISO 8601 time with its zone/],
    [onLine(3, (line) => line.replace(/,"value".*/, "}")), /line 3: value is missing/],
    [onLine(3, (line) => line.replace(/}$/, ',"value":2}')), /line 3: value must appear once/],
    [onLine(4, (line) => line.replace('"x"', "NaN")), /line 4: it is not valid JSON\. Nothing/],
    [onLine(4, (line) => line.replace("expires_at", "expires")), /line 4: "expires" is not a field/],
    [onLine(5, (line) => `${line}\n${line}`), /line 6: revision 1 cannot follow 1/],
  ])("refuses a bad one by its line, and makes no store (%#)", async (spoil, message) => {
    const path = join(scratchFolder(), "new");
    const error = await failure((await open({ path })).import({ stream: streamOf(spoil(clean)) }));
    expect([error.message, fs.existsSync(path)]).toEqual([expect.stringMatching(message), false]);
  });

  test("notices a cut at any byte", async () => {
    const [memory, bytes] = [await open(sqliteStore()), Buffer.from(clean.trimEnd())];
    for (let length = 0; length < bytes.length; length++) {
      expect(await codeOf(memory.import({ stream: streamOf(bytes.subarray(0, length)) }))).toBe("invalid");
    }
  });

  test("stops at a line with no end", async () => {
    const piece = "x".repeat(1 << 20);
    async function* endless() {
      for (;;) yield piece;
    }
    const error = await failure((await open(sqliteStore())).import({ stream: endless() }));
    expect([error.code, error.message]).toEqual(["too_large", expect.stringMatching(/line 1: it is over/)]);
  });
});
