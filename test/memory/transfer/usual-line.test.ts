import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parseLine } from "../../../src/memory/transfer/export-line.js";
import { usualLine } from "../../../src/memory/transfer/usual-line.js";
import { savedFolder } from "../../formats/saved-stores.js";

const lines = readFileSync(join(savedFolder, "export-2/export.jsonl"), "utf8").trim().split("\n");
const usual = lines.filter(usualLine);

test("the shortcut takes an export's entries, indexes and writes, and reads them as the full parser does", () => {
  expect(new Set(usual.map((line) => JSON.parse(line).kind))).toEqual(new Set(["entry", "index", "change"]));
  expect(usual.map(usualLine)).toEqual(usual.map(parseLine));
});

test("the shortcut takes no edited line that the full parser would refuse or read otherwise", () => {
  const pieces = ["", ...'0139"\\,} \0\ud800\u00a0é', "\\u0000", "\\u0001", "\\ud800", ',"value":1', ',"schema":"a"'];
  const edits = fc.tuple(fc.constantFrom(...usual), fc.nat(220), fc.nat(2), fc.constantFrom(...pieces));
  const agree = ([line, at, cut, piece]) => {
    const edited = line.slice(0, at) + piece + line.slice(at + cut);
    const item = usualLine(edited);
    if (item) expect(item).toEqual(parseLine(edited));
  };
  fc.assert(fc.property(edits, agree), { numRuns: 5000 });
});

test.each(["2027-02-29T00:00:00.000Z", "2027-13-01T00:00:00.000Z", "2027-01-01T24:00:00.000Z"])(
  "the shortcut does not take %s, which does not exist",
  (time) => {
    const at = (time) => `{"kind":"entry","key":"a","revision":1,"agent_id":"ada","timestamp":"${time}","value":1}`;
    expect(usualLine(at("2028-02-29T23:59:59.999Z"))).toMatchObject({ time: Date.UTC(2028, 2) - 1 });
    expect(usualLine(at(time))).toBeUndefined();
  },
);
