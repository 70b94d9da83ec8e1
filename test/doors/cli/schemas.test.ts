import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { envelope, statusUpdate } from "../../support/records.js";
import { shell } from "./shell.js";

const good = JSON.stringify(envelope("status_update", statusUpdate()));
const bad = JSON.stringify(envelope("status_update", statusUpdate({ status: "Done" })));
const pretty = (text) => JSON.stringify(JSON.parse(text), null, 2);

test("a type is registered from a file, shown, and enforced", async () => {
  const { ok, run, save } = shell();
  const schema = {
    type: "object",
    required: ["title"],
    properties: { title: { type: "string", description: "One line" } },
  };
  save("note.json", JSON.stringify(schema));
  expect(await ok("schema", "register", "note", "note.json", "--dry-run")).toMatch(/^Would register note 1\.0/);
  expect(await ok("schema", "register", "note", "note.json")).toMatch(/^Registered note 1\.0/);
  expect(await ok("schema", "register", "note", "note.json")).toBe("note 1.0 is registered already.\n");
  expect(JSON.parse(await ok("schema", "show", "note", "--json-schema"))).toMatchObject(schema);
  const [table, example] = (await ok("schema", "show", "note")).split("Example\n");
  expect(table).toMatch(/title +required +text +One line/);
  expect(await ok("validate", "--value", example, "--schema", "note")).toBe("A valid note, version 1.\n");
  expect((await run("write", "k", "{}", "--schema", "note")).code).toBe(1);

  save("note.json", JSON.stringify({ ...schema, properties: { title: { type: "integer" } } }));
  expect(await ok("schema", "register", "note", "note.json", "--dry-run")).toMatch(
    /^Would refuse note 2\.0.*Breaking changes\n {2}- .*title/s,
  );
});

test.each([
  ["one.json", pretty(good), 1],
  ["list.json", pretty(`[${good},${good}]`), 2],
  ["list.jsonl", pretty(`[${good},${good}]`), 2],
  ["lines.json", `${good}\n${good}`, 2],
  ["windows.jsonl", Buffer.from(`\ufeff${good}\r\n\r\n${good}\r\n`, "utf16le"), 2],
])("validate takes %s with no store, and creates none", async (name, content, records) => {
  const { json, save, cwd } = shell();
  save(name, content);
  expect(await json("validate", name)).toEqual({ valid: true, records, warnings: [] });
  expect(readdirSync(cwd)).toEqual([name]);
});

test("validate names the file and line of every problem, and goes on past broken lines", async () => {
  const { run, json, save } = shell({ stdin: `${good}\n${bad}\n` });
  save("a.jsonl", `{"cut\n${good}\n\n${bad}\n`);
  save("b.json", `[\n${good},\n${bad},\n7\n]`);
  save("c.json", '{\n"a": 1,\n}');
  const { code, stdout, stderr } = await run("validate", "a.jsonl", "b.json", "c.json", "-");
  expect(stdout.match(/^\S+:\d+/gm)).toEqual(["a.jsonl:1", "a.jsonl:4", "b.json:3", "b.json:4", "c.json:3", "-:2"]);
  expect(stdout).toContain('Did you mean "completed"?');
  expect([code, stderr]).toEqual([1, "memory-sync: 6 of 9 records are not valid.\n"]);
  expect((await json("validate", "b.json")).error.issues[0]).toMatchObject({
    file: "b.json",
    line: 3,
    path: "data.status",
  });
});

test("validate reports each line before it reads the next", async () => {
  let printed = "";
  const stdin = (function* () {
    yield Buffer.from(`${bad}\n${good.slice(0, 20)}`);
    expect(printed).toContain("-:1: ");
    yield Buffer.from(good.slice(20));
  })();
  const onOutput = ({ stdout }) => (printed = stdout);
  expect((await shell({ stdin, onOutput }).run("validate", "-")).stderr).toContain("1 of 2 records is not valid");
});

test("validate never passes what it did not check", async () => {
  const { run, save } = shell();
  save("empty.json", "\n");
  save("bare.json", JSON.stringify(statusUpdate()));
  const lines = [[], ["absent.json"], ["empty.json"], ["bare.json"], ["bare.json", "--schema", "status"]];
  expect(await Promise.all(lines.map(async (line) => (await run("validate", ...line)).code))).toEqual([2, 2, 1, 1, 1]);
});
