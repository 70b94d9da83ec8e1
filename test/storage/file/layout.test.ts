import { chmodSync, lstatSync, readFileSync, renameSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { limits } from "../../../src/limits.js";
import { decodeUntouched } from "../../../src/storage/file/document.js";
import { scratchFolder } from "../../support/scratch.js";
import {
  commit,
  entryOf,
  failureOf,
  itemsOf,
  numbers,
  pagesOf,
  put,
  quiet,
  remove,
  space,
  textOfSize,
  valuesOf,
} from "../conformance/store-under-test.js";
import { FILES_AT_REST, fileStore } from "./file-store.js";

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("the file has the original's layout, indented, with local times that have no zone", async () => {
  vi.stubEnv("TZ", "Asia/Kolkata");
  const { store, data, text, files } = await fileStore({ durability: "disk" });
  const { time } = await commit(store, [
    put("k", '{"a":[1]}', { ttl: 90_000 }),
    put(space.key("task")),
    quiet("index"),
  ]);
  const local = `${new Date(time + 5.5 * 3_600_000).toISOString().slice(0, -1)}000`;
  const { version, created, agents, shared, events, metadata } = data();
  expect({ version, created, agents, shared, events, metadata }).toEqual({
    version: "1.0",
    created: expect.stringMatching(/T[\d:]{8}\.\d{6}$/),
    agents: { ada: { first_seen: local, last_active: local, write_count: 1, read_count: 0, instants: [time, time] } },
    shared: { k: { value: { a: [1] }, agent_id: "ada", timestamp: local, ttl: 90, version: 1 } },
    events: [
      { type: "write", agent_id: "ada", key: "k", timestamp: local, value_hash: expect.stringMatching(/^\w{16}$/) },
    ],
    metadata: { last_sync: local, agent_count: 1, total_operations: 1 },
  });
  expect(text()).toContain('    "k": {\n      "value": {\n        "a": [\n          1\n        ]\n      },\n');
  expect(files()).toEqual(FILES_AT_REST);
});

test("a process in another time zone sees the same instants, also after an edit", async () => {
  vi.stubEnv("TZ", "Pacific/Auckland");
  const { store, open, editText } = await fileStore();
  await commit(store, [put("k", "1", { ttl: 60_000 })]);
  const items = await itemsOf(store.snapshot());
  vi.stubEnv("TZ", "America/St_Johns");
  editText((text) => `${text}\n`);
  expect(await itemsOf((await open()).snapshot())).toEqual(items);
});

test("any compact value under any key comes back byte for byte, from a file that is valid JSON", async () => {
  const { store, open, data, editText } = await fileStore();
  const spelled = [
    "1.0",
    "-0.0",
    "1E+2",
    "12345678901234567890",
    '{"10":1,"2":{},"a":[[]]}',
    '"\\u00e9\\/,\\n    \\""',
  ];
  const deep = `${"[".repeat(128)}${"]".repeat(128)}`;
  const values = [...spelled, deep, ...fc.sample(fc.json({ stringUnit: "binary" }), { seed: 1, numRuns: 300 })];
  const names = ["__proto__", "constructor", "7", "🚀", 'a"b\\', "value", "memory_sync"];
  const keys = values.flatMap((_, at) => [names[at] ?? `k${at}`, space.key(String(at))]);
  const expected = values.flatMap((value) => [value, value]);
  await commit(
    store,
    keys.map((key, at) => put(key, expected[at])),
  );
  expect(await valuesOf(await open(), ...keys)).toEqual(expected);
  expect(Object.keys(data().shared)).toHaveLength(values.length);
  editText((text) => text.replaceAll("\n", "\r\n"));
  expect(await valuesOf(await open(), ...keys)).toEqual(expected);
});

test("every file that it writes matches its own checksum, so opening it parses nothing", async () => {
  const { store, file } = await fileStore();
  for (const round of numbers(6)) {
    await commit(
      store,
      numbers(40).map((at) => put(`k${at * round}`, textOfSize(300 + at))),
    );
    expect(decodeUntouched(readFileSync(file))?.header.revision).toBe(40 * (round + 1));
  }
});

test("a live value is in the file once, and the original's events stop at 1,000", async () => {
  const { store, text, data } = await fileStore();
  await commit(
    store,
    numbers(1100).map((at) => put(`k${at}`, `"value ${at}"`)),
  );
  expect(text().split('"value 1099"')).toHaveLength(2);
  expect(data().events.map(({ key }) => key)).toEqual(numbers(1000, 100).map((at) => `k${at}`));
});

test("the file keeps its mode, and a link to it stays a link", async () => {
  const { store, file } = await fileStore();
  const real = join(scratchFolder(), "elsewhere.json");
  renameSync(file, real);
  symlinkSync(real, file);
  for (const mode of [0o600, 0o666]) {
    chmodSync(real, mode);
    await commit(store, [put("mode", String(mode))]);
    expect(statSync(real).mode & 0o777).toBe(mode);
    expect(JSON.parse(readFileSync(real, "utf8")).shared.mode.value).toBe(mode);
  }
  expect(lstatSync(file).isSymbolicLink()).toBe(true);
});

test("a full store refuses to grow, names the migration, and still deletes", async () => {
  const { store, text } = await fileStore();
  await commit(store, [put("a", textOfSize(50_000)), put("b", textOfSize(50_000))]);
  const items = await itemsOf(store.snapshot());
  const before = text();
  vi.spyOn(limits, "fileStoreBytes", "get").mockReturnValue(60_000);
  const error = await failureOf(() => commit(store, [put("c")]));
  expect(error).toMatchObject({ code: "too_large", message: expect.stringContaining("--migrate-to-sqlite") });
  expect([text(), await entryOf(store, "c")]).toEqual([before, undefined]);
  expect(await commit(store, [remove("a"), quiet("receipt", "1", { ttl: 1000 })])).toMatchObject({ ok: true });
  const { store: target } = await fileStore();
  expect(await failureOf(() => target.load(pagesOf(items)))).toMatchObject({ code: "too_large" });
});

test.each([
  ["cut short", (text) => text.slice(0, text.indexOf('"agent_id"')), /not valid JSON.*line \d+, column \d+/],
  ["empty", () => "", /not valid JSON.*line 1, column 1/],
  ["with a stray comma", (text) => text.replace('"version": 1\n', '"version": 1,\n'), /not valid JSON.*line \d+/],
  ["with a gap in a number", (text) => text.replace('"value": 12', '"value": 1 2'), /not valid JSON.*line \d+/],
  ["in Latin-1", (text) => Buffer.from(text.replace('"1.0"', '"é"'), "latin1"), /UTF-8 \(line 2, column 15\)/],
  ["in UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le"), /UTF-8 \(line 1, column 1\)/],
  ["that is an array", () => "[]", /the whole must be an object \(line 1/],
  ["of another program", () => '{"name": "x"}', /shared is missing/],
  ["with a bare entry", () => '{"shared": {\n"k": 5}}', /shared\.k must be an object \(line 2, column 6\)/],
  ["with no value", () => '{"shared": {"k": {"valeu": 5}}}', /shared\.k\.value is missing/],
  [
    "with a key twice",
    (text) => text.replace('"shared": {', '"shared": {"k": {"value": 0},'),
    /shared\.k appears twice/,
  ],
  ["without its header", (text) => text.replace('"memory_sync":', '"x":'), /memory_sync is missing/],
  ["with a broken listing", (text) => text.replace("[[1,", '[["1",'), /memory_sync_keys\.k is not as/],
])("a file %s is corrupt, named with the place, and left as it is", async (_, damage, message) => {
  const { store, open, file, editText } = await fileStore();
  await commit(store, [put("k", "12")]);
  const whole = readFileSync(file);
  editText(damage);
  const damaged = readFileSync(file);
  for (const error of await Promise.all(
    [open, () => store.get(["k"]), () => commit(store, [put("x")])].map(failureOf),
  )) {
    expect(error).toMatchObject({ code: "corrupt", message: expect.stringMatching(message) });
    expect(error.message).toContain(file);
  }
  expect(readFileSync(file)).toEqual(damaged);
  writeFileSync(file, whole);
  expect(await valuesOf(store, "k")).toEqual(["12"]);
});

test("a newer format is refused untouched, whatever else it changed", async () => {
  const { store, open, text, editText } = await fileStore();
  editText(() => '{"shared": [], "memory_sync": {"format": 3}}');
  for (const call of [open, () => commit(store, [put("k")])]) {
    expect((await failureOf(call)).message).toMatch(/format 3.*Upgrade/);
  }
  expect(text()).toBe('{"shared": [], "memory_sync": {"format": 3}}');
});
