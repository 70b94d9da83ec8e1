import { expect, test } from "vitest";
import { z } from "zod";
import { checkRecord } from "../../src/schemas/check-record.js";
import { exampleOf } from "../../src/schemas/example.js";
import { explain } from "../../src/schemas/explain.js";
import { object, text, typeOf } from "./refusal.js";

// Each of these took minutes or years. One that is merely slow fails too, at the validator's time limit.

const pathsFor = (field, value) => explain(object({ a: field }), { a: value }).map(({ path }) => path);
const sentence = "The quick brown fox jumps over the lazy dog and keeps on running for a while";

test("a pattern that backtracks gives its verdict", () => {
  const words = { ...text, pattern: String.raw`^(\w+\s?)+$` };
  expect([pathsFor(words, `${sentence}!`), pathsFor(words, sentence)]).toEqual([["a"], []]);
});

test("Zod's endsWith gives its verdict on a long text", () => {
  const markdown = z.toJSONSchema(z.string().endsWith(".md"));
  const long = "x".repeat(800_000);
  expect([pathsFor(markdown, long), pathsFor(markdown, `${long}\n.md`)]).toEqual([["a"], []]);
});

test.each(["anyOf", "oneOf"])("a recursive %s is checked and explained at any depth", (keyword) => {
  const branch = (name) => object({ "next?": { $ref: "#" }, [name]: text });
  const schema = { [keyword]: [branch("a"), branch("b"), branch("c")] };
  const nested = (last) => Array.from({ length: 100 }).reduce((next) => ({ next, c: "" }), last);
  expect(explain(schema, nested({ a: "" }))).toEqual([]);
  expect(explain(schema, nested({ a: 1 }))).toMatchObject([{ expected: "text", received: "1" }]);
});

test("uniqueItems tells apart all that differs, among many items", () => {
  const unique = { type: "array", uniqueItems: true };
  const items = [...Array.from({ length: 50_000 }, (_, n) => ({ n })), 2n ** 64n, 2n ** 65n, { constructor: 1 }, {}];
  expect(pathsFor(unique, items)).toEqual([]);
  expect(
    pathsFor(unique, [
      { a: 1, b: [0] },
      { b: [-0], a: 1 },
    ]),
  ).toEqual(["a"]);
});

test.each([
  ["a lookahead", { ...text, pattern: String.raw`^(?=T)(\w+\s?)+$` }, `${sentence}!`, sentence],
  ["patternProperties", { patternProperties: { "^(\\w+\\s?)+$": text } }, { [`${sentence}!`]: "" }, { word: "" }],
])("a check that backtracks in %s is stopped, and the next one works", (_, field, slow, valid) => {
  expect(() => pathsFor(field, slow)).toThrow(expect.objectContaining({ code: "too_large" }));
  expect(pathsFor(field, valid)).toEqual([]);
});

test("many checks in a row leave turns for other work", async () => {
  const type = typeOf(object({ a: { items: text } }));
  const record = { a: Array(1000).fill("") };
  await checkRecord(type, record);
  let hasTurned = false;
  setImmediate(() => {
    hasTurned = true;
  });
  for (let count = 0; count < 10_000 && !hasTurned; count++) await checkRecord(type, record);
  expect(hasTurned).toBe(true);
});

test("a pattern that asks for gigabytes has no example", () => {
  expect(exampleOf(object({ a: { ...text, pattern: "((a{9000}){9000}){9000}" } }))).toBeUndefined();
});
