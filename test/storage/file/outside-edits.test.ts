import { readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import {
  commit,
  entryOf,
  failureOf,
  HOUR,
  itemsOf,
  logOf,
  numbers,
  pagesOf,
  put,
  quiet,
  space,
  valuesOf,
} from "../conformance/store-under-test.js";
import { fileStore } from "./file-store.js";

const saveIfAt = (store, { key, revision }) => commit(store, [put(key, '"mine"')], { checks: [{ key, revision }] });

const sortedFields = (_, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort().reverse()) : value;

test.each([
  ["with a BOM and CRLF", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["on one line", (text) => JSON.stringify(JSON.parse(text))],
  ["with tabs and fields in another order", (text) => JSON.stringify(JSON.parse(text), sortedFields, "\t")],
  ["with escapes as Python writes them", (text) => text.replaceAll("é", "\\u00e9").replaceAll("1e-7", "1e-07")],
])("a file saved again %s is the same store", async (_, save) => {
  const { store, open, editText } = await fileStore();
  await commit(store, [put("é", "0"), put(space.key("task"), '{"b":1,"a":2}'), quiet("index")], { counters: { n: 2 } });
  await commit(store, [put("é", '{"z":"é","7":[1.0,1e-7]}', { ttl: HOUR, type: "note" })]);
  const meaning = async (handle) =>
    (await itemsOf(handle.snapshot())).map((item) => ({ ...item, value: JSON.parse(item.value ?? null) }));
  const [before, { id }] = [await meaning(store), await store.head()];
  editText(save);
  expect(await meaning(store)).toEqual(before);
  await store.compact();
  expect(await meaning(await open())).toEqual(before);
  expect(await store.head()).toMatchObject({ id });
});

test("entries added, changed and removed by hand become logged changes", async () => {
  const { store, open, editData } = await fileStore();
  await commit(store, [put("same"), put("changed", "1", { ttl: HOUR, type: "note" }), put("removed")]);
  const old = await entryOf(store, "changed");
  editData(({ shared }) => {
    shared.changed.value = 2;
    shared.added = { value: [true] };
    delete shared.removed;
  });
  expect(await logOf(store, 3)).toMatchObject([
    { revision: 4, op: "write", key: "changed", value: "2", type: "note", expiresAt: old.expiresAt },
    { revision: 5, op: "write", key: "added", value: "[true]", agent: "" },
    { revision: 6, op: "delete", key: "removed" },
  ]);
  const other = await open();
  expect(await other.summary()).toMatchObject({ revision: 6, keys: 3 });
  expect((await other.history("changed", { limit: 9 })).changes.map(({ value }) => value)).toEqual(["2", "1"]);
  expect(await saveIfAt(other, old)).toEqual({ ok: false, key: "changed", revision: 4 });
  expect(await saveIfAt(other, { key: "same", revision: 1 })).toMatchObject({ ok: true, revision: 7 });
});

test.each([
  ["the last digit of a big integer", "9007199254740993", "9007199254740992"],
  ["a number into text", "[12345]", '["12345"]'],
  ["the order of items", "[1,2]", "[2,1]"],
  ["which field has which value", '{"a":1,"b":2}', '{"a":2,"b":1}'],
  ["an empty array into an object", '{"a":[]}', '{"a":{}}'],
])("an edit of %s is noticed, under a reserved key too", async (_, before, after) => {
  const { store, editText } = await fileStore();
  const key = space.key("task");
  await commit(store, [put(key, before)]);
  editText((text) => text.replace(before, after));
  expect(await entryOf(store, key)).toMatchObject({ value: after, revision: 2 });
});

test("an edited ttl takes effect", async () => {
  const { store, editData, pass } = await fileStore();
  await commit(store, [put("longer", "1", { ttl: 1000 }), put("shorter")]);
  editData(({ shared }) => Object.assign(shared.longer, { ttl: null }) && Object.assign(shared.shorter, { ttl: 60 }));
  pass(HOUR);
  expect(await valuesOf(store, "longer", "shorter")).toEqual(["1", undefined]);
});

test("edits in place, of the same size, one straight after another, each fail a stale check", async () => {
  const { store, open, editText } = await fileStore();
  const writer = await open();
  for (const round of numbers(30)) {
    await commit(store, [put("k", '"v0"')]);
    for (const edit of [1, 2]) {
      const stale = await entryOf(store, "k");
      editText((text) => text.replace(`"value": "v${edit - 1}"`, `"value": "v${edit}"`));
      if (round % 2) expect(await valuesOf(store, "k")).toEqual([`"v${edit}"`]);
      expect(await saveIfAt(round % 3 ? store : writer, stale)).toMatchObject({ ok: false });
    }
  }
});

test("an edit that puts the file's time back is noticed", async () => {
  const { store, file, editText } = await fileStore();
  await commit(store, [put("k", '"old"')]);
  const { atimeMs, mtimeMs } = statSync(file);
  editText((text) => text.replace('"old"', '"new"'));
  utimesSync(file, atimeMs / 1000, mtimeMs / 1000);
  await sleep(30);
  expect(await entryOf(store, "k")).toMatchObject({ value: '"new"', revision: 2 });
});

test("a reader that cannot record an edit shows it under a revision that no later edit gets", async () => {
  const { store, open, lock, editData } = await fileStore();
  await commit(store, [put("k")]);
  const setValue = (value) => editData(({ shared }) => Object.assign(shared.k, { value }));
  setValue(2);
  writeFileSync(lock, "");
  const seen = await entryOf(store, "k");
  expect(seen.value).toBe("2");
  setValue(3);
  rmSync(lock);
  expect(await saveIfAt(await open(), seen)).toMatchObject({ ok: false });
});

test("an editor that saves an older copy loses no commit, and its edits are made as later ones", async () => {
  const notes = [];
  const { store, open, file, data } = await fileStore({ notify: (note) => notes.push(note) });
  const keys = ["edited", "written", "both", "removed", "deleted", "\u0001task"];
  await commit(
    store,
    keys.map((key) => put(key)),
  );
  const inEditor = data();
  const later = ["written", "both", "new", "\u0001task"].map((key) => put(key, "2", { type: "note" }));
  const { revision } = await commit(store, [...later, put("deleted", null)], { counters: { tasks: 1 } });
  await store.close();
  Object.assign(inEditor, { owner: "me" }).shared.added = { value: 3 };
  for (const key of ["edited", "both"]) inEditor.shared[key].value = 3;
  delete inEditor.shared.removed;

  for (const _twice of [1, 2]) {
    writeFileSync(file, JSON.stringify(inEditor, null, 4));
    const next = await open();
    expect(await valuesOf(next, ...keys, "new", "added")).toEqual(["3", "2", "3", undefined, undefined, "2", "2", "3"]);
    expect((await logOf(next, revision)).map(({ key }) => key).sort()).toEqual(["added", "both", "edited", "removed"]);
    expect([data().owner, (await next.summary()).counters.tasks, (await entryOf(next, "both")).type]).toEqual([
      "me",
      1,
      "note",
    ]);
  }
  expect((await logOf(await open(), 0)).filter(({ key }) => key === "both").map(({ value }) => value)).toEqual([
    "1",
    "2",
    "3",
  ]);
  expect(notes).toEqual(Array(2).fill(expect.stringContaining("saved from an older copy")));
});

test("a backup that is put back as it was is the store, and what it replaced is kept", async () => {
  const { store, folder, file, text } = await fileStore({ notify() {} });
  await commit(store, [put("k")]);
  const backup = text();
  await commit(store, [put("k", "2")]);
  const replaced = text();
  writeFileSync(file, backup);
  expect(await valuesOf(store, "k")).toEqual(["1"]);
  expect(readFileSync(`${folder}/.memory-sync.replaced`, "utf8")).toBe(replaced);
});

test("with no whole spare, an older copy saved over the file gives no revision twice, and is reported", async () => {
  const notes = [];
  const { store, folder, file } = await fileStore({ notify: (note) => notes.push(note) });
  await commit(store, [put("k")]);
  const older = readFileSync(file, "utf8");
  await commit(store, [put("k", "2")]);
  const stale = await entryOf(store, "k");
  writeFileSync(`${folder}/.memory-sync.spare`, "{");
  writeFileSync(file, older.replace('"value": 1', '"value": 3'));
  expect(await saveIfAt(store, stale)).toMatchObject({ ok: false });
  expect(await valuesOf(store, "k")).toEqual(["3"]);
  expect(await failureOf(() => logOf(store, stale.revision))).toMatchObject({ code: "not_found" });
  expect(notes).toEqual([expect.stringContaining("replaced by another copy")]);
});

test("a script that keeps only the keys it knows cannot make a stale check pass", async () => {
  const { store, editData } = await fileStore();
  await commit(store, [put("k")]);
  editData((data) => {
    for (const name of Object.keys(data)) if (name.startsWith("memory_sync")) delete data[name];
    data.shared.k.value = 2;
  });
  expect(await saveIfAt(store, { key: "k", revision: 1 })).toMatchObject({ ok: false });
  expect(await valuesOf(store, "k")).toEqual(["2"]);
});

test("keys and fields that people added survive every write", async () => {
  const { store, open, data, text, editData, editText } = await fileStore();
  editText((old) => old.replace("{", '{"owner": {"id": 12345678901234567890},'));
  await store.load(pagesOf([{ kind: "header", revision: 0, floor: 0, created: 5 }]));
  expect(text()).toContain('"id": 12345678901234567890');
  await commit(store, [put("k")]);
  const note = { version: [1, { instants: 2 }] };
  editData(({ shared, agents, metadata, events }) => {
    for (const part of [shared.k, agents.ada, metadata, events[0]]) part.note = note;
  });
  expect(await commit(store, [put("k", "2")])).toMatchObject({ revision: 2 });
  await commit(await open(), [put("k", "3")]);
  expect(data()).toMatchObject({
    owner: {},
    shared: { k: { value: 3, note } },
    agents: { ada: { write_count: 3, note } },
    metadata: { note, total_operations: 3 },
    events: [{ note }, {}, {}],
  });
});

test("a file that an editor has half saved is waited for", async () => {
  const { store, file, text } = await fileStore();
  await commit(store, [put("k")]);
  const whole = text();
  for (const begin of [() => writeFileSync(file, ""), () => rmSync(file)]) {
    begin();
    const reading = valuesOf(store, "k");
    await sleep(5);
    writeFileSync(file, whole);
    expect(await reading).toEqual(["1"]);
  }
});

test("a file that was deleted is an error, and never an empty store", async () => {
  const { store, file, files } = await fileStore();
  rmSync(file);
  expect((await failureOf(() => commit(store, [put("k")]))).message).toMatch(/was removed/);
  expect(files()).not.toContain("shared_data.json");
});

test("an edit during a migration is kept, and the store stays where it is", async () => {
  const { store, editData } = await fileStore();
  const edit = async () => editData(({ shared }) => Object.assign(shared, { late: { value: 1 } }));
  const error = await failureOf(() => store.seal({ backend: "sqlite", path: "/elsewhere" }, edit));
  expect(error.code).toBe("conflict");
  expect(await valuesOf(store, "late")).toEqual(["1"]);
});
