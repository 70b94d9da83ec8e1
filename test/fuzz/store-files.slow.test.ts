import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openMemory } from "../../src/index.js";
import { parseJson } from "../../src/json/parse.js";
import { stringifyJson } from "../../src/json/stringify.js";
import { expectationOf, savedFolder } from "../formats/saved-stores.js";
import { codeOf } from "../support/doors.js";
import { scratchFolder } from "../support/scratch.js";
import { openForTest } from "../support/server.js";
import { fuzz, oddJson, outcomeOf, placeIn, spoil, spoiling, withPart } from "./fuzzing.js";

const DAMAGE = ["corrupt", "unavailable"];
const saved = (path) => readFileSync(join(savedFolder, path));

/** Calls that between them read every kind of row. Each works or says why not, whatever the others do. */
async function useEveryPart(memory, codes) {
  const builder = memory.as("builder-2");
  const calls = [
    () => memory.stats(),
    () => memory.keys(),
    () => memory.changes(),
    () => memory.read({ key: "plan" }),
    () => memory.read({ key: "incident/old", version: 2 }),
    () => memory.agent.list(),
    () => memory.task.list(),
    () => memory.task.show({ task_id: "completed" }),
    () => memory.board(),
    () => memory.mail.list(),
    () => memory.finding.list(),
    () => memory.token.list(),
    () => builder.brief(),
    () => builder.write({ key: "plan", value: 1 }),
    () => builder.task.update({ task_id: "held", status: "completed" }),
    () => memory.export({ file: join(scratchFolder(), "export.jsonl") }),
  ];
  for (const call of calls) await outcomeOf(call, [...codes, "not_found", "conflict", "invalid", "forbidden"]);
  await memory.doctor();
}

/** Resolves to whether it opened. A file that is refused is left as it was. */
async function openSpoiled(name, bytes, { options }, inspect = () => {}) {
  const path = scratchFolder();
  writeFileSync(join(path, name), bytes);
  const { result: memory } = await outcomeOf(() => openMemory({ path, ...options, onNotice() {} }), DAMAGE);
  if (!memory) return expect(readFileSync(join(path, name)).equals(bytes)).toBe(true);
  try {
    await inspect(memory);
    await useEveryPart(memory, DAMAGE);
  } finally {
    await memory.close();
  }
}

describe.each([
  ["this version's", "file-1/shared_data.json"],
  ["the script's", "../original/file-store/shared_memory/shared_data.json"],
])("%s shared_data.json", (_, file) => {
  const bytes = saved(file);
  const expected = expectationOf("file-1");

  /** What opens shows the values that the file holds. */
  const openText = (spoiled) =>
    openSpoiled("shared_data.json", spoiled, expected, async (memory) => {
      const { shared } = JSON.parse(spoiled.toString().replace(/\b(NaN|-?Infinity)\b/g, "null"));
      for (const [key, { value, ttl }] of Object.entries(shared)) {
        if (ttl !== null || !/^[ -~]+$/.test(key)) continue;
        const { result } = await outcomeOf(() => memory.read({ key, raw: true }), DAMAGE);
        if (result) expect(JSON.parse(result.value_json)).toEqual(value);
      }
    });

  test("with bytes cut or changed is refused untouched, or read as it stands", async () => {
    await fuzz(spoiling, 8, (how) => openText(spoil(bytes, how)));
  });

  test("with junk in any field is refused untouched, or read as it stands", async () => {
    const document = JSON.parse(bytes.toString().replace(/\b(NaN|-?Infinity)\b/g, "null"));
    const places = fc.oneof(...Object.entries(document).map(([name, part]) => placeIn({ [name]: part })));
    await fuzz(fc.noBias(fc.tuple(places, fc.option(oddJson, { nil: undefined }))), 12, ([place, part]) =>
      openText(Buffer.from(JSON.stringify(withPart(document, place, part)))),
    );
  });
});

test.each([
  ["this version's", "sqlite-1/shared_memory.sqlite"],
  ["the script's", "../original/sqlite-store/shared_memory/shared_memory.sqlite"],
])("%s SQLite file with bytes cut or changed gives answers or a clear error", async (_, file) => {
  const [bytes, expected] = [saved(file), expectationOf("sqlite-1")];
  await fuzz(spoiling, 20, (how) => openSpoiled("shared_memory.sqlite", spoil(bytes, how), expected));
});

describe.each(["file", "sqlite"])("an import into %s", (backend) => {
  const bytes = saved("export-1/export.jsonl");
  const { options } = expectationOf("export-1");

  async function importSpoiled(spoiled) {
    const memory = await openMemory({ path: scratchFolder(), backend, ...options, onNotice() {} });
    try {
      const { error } = await outcomeOf(
        () => memory.import({ stream: Readable.from([spoiled]) }),
        ["invalid", "unavailable"],
      );
      if (!error) return await useEveryPart(memory, []);
      expect(error.message).toContain("Nothing was imported");
      expect((await memory.stats()).revision).toBe(0);
    } finally {
      await memory.close();
    }
  }

  test("of a file with bytes changed brings in nothing, or a store that works", async () => {
    await fuzz(spoiling, 10, (how) => importSpoiled(spoil(bytes, how)));
  });

  test("of a file with junk in any field brings in nothing, or a store that works", async () => {
    const lines = bytes
      .toString()
      .trim()
      .split("\n")
      .map((line) => parseJson(line));
    await fuzz(fc.noBias(fc.tuple(placeIn(lines), oddJson)), 10, ([place, part]) =>
      importSpoiled(
        withPart(lines, place, part)
          .map((line) => stringifyJson(line))
          .join("\n"),
      ),
    );
  });
});

test("a task that a changed byte has broken is reported as damage, and doctor names it", async () => {
  const path = scratchFolder();
  const text = saved("sqlite-1/shared_memory.sqlite").toString("latin1");
  writeFileSync(
    join(path, "shared_memory.sqlite"),
    text.replaceAll('"state":"cancelled"', '"state"!"cancelled"'),
    "latin1",
  );
  const memory = await openForTest({ path, ...expectationOf("sqlite-1").options });
  expect(await codeOf(memory.task.show({ task_id: "cancelled" }))).toBe("corrupt");
  expect((await memory.doctor()).findings[0]).toMatchObject({
    check: "integrity",
    message: expect.stringContaining("task cancelled"),
  });
});

test("a value of the script's that nests past the limit and holds a big integer still reads", async () => {
  const path = scratchFolder();
  const value = `${"[".repeat(300)}12345678901234567890${"]".repeat(300)}`;
  writeFileSync(join(path, "shared_data.json"), `{"shared": {"deep": {"value": ${value}}}}`);
  const memory = await openForTest({ path });
  expect((await memory.read({ key: "deep" })).value.flat(300)).toEqual([12345678901234567890n]);
});
