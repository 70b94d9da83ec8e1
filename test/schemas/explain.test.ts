import { expect, test } from "vitest";
import { explain } from "../../src/schemas/explain.js";
import { integer, object, text } from "./refusal.js";

const messages = (schema, value) => explain(schema, value).map((issue) => issue.message);
const shapes = {
  oneOf: [object({ kind: { const: "circle" }, r: integer }), object({ kind: { const: "box" }, w: integer })],
};

test.each([
  ["a tagged union", shapes, { kind: "box", w: "3" }, 'a.w must be an integer, not "3".'],
  ["a wrong tag", shapes, { kind: "Box" }, 'a.kind must be "circle" or "box", not "Box". Did you mean "box"?'],
  [
    "a nullable object",
    { anyOf: [object({ n: integer }), { type: "null" }] },
    {},
    "a.n is missing. It must be an integer.",
  ],
  ["a union of types", { anyOf: [text, { type: "null" }] }, 1, "a must be text or null, not 1."],
  [
    "a closed object",
    object({ "name?": text }, { additionalProperties: false }),
    { nmae: "" },
    'a.nmae is not a field here. Did you mean "name"?',
  ],
  ["a dictionary", { additionalProperties: integer }, { "x y": "" }, 'a["x y"] must be an integer, not "".'],
  ["a draft-07 tuple", { items: [text], additionalItems: false }, ["", 1], "a[1] must be absent, not 1."],
  ["a 2020-12 tuple", { prefixItems: [text], items: integer }, ["", ""], 'a[1] must be an integer, not "".'],
  [
    "draft-07 dependencies",
    { dependencies: { x: ["y"] }, properties: { y: text } },
    { x: 1 },
    "a.y is missing. It must be text.",
  ],
  [
    "a condition",
    JSON.parse('{"if":{"required":["x"]},"then":{"properties":{"x":{"type":"null"}}}}'),
    { x: 1 },
    "a.x must be null, not 1.",
  ],
  [
    "repeats",
    { type: "array", uniqueItems: true },
    [1, 1],
    "a must be an array with no repeats, not an array of 2 items.",
  ],
  [
    "an overlap",
    { oneOf: [integer, { type: "number" }] },
    1,
    'a fits 2 of the schema\'s "oneOf" choices. It must fit exactly one.',
  ],
  [
    "unevaluated fields",
    { allOf: [object({ size: integer })], unevaluatedProperties: false },
    { size: 1, x: 1 },
    "a.x is not a field here. Leave it out: this takes only size.",
  ],
  ["a rule with no type", { minLength: 3 }, "x", 'a must be text of at least 3 characters, not "x".'],
])("names the one field at fault in %s", (_, field, value, message) => {
  expect(messages(object({ a: field }), { a: value })).toEqual([message]);
});

test("fields named like those of Object.prototype are ordinary fields", () => {
  const schema = JSON.parse(
    '{"required":["toString","__proto__"],"properties":{"valueOf":{"type":"string"},"__proto__":{"type":"integer"}}}',
  );
  expect(explain(schema, {}).map((issue) => issue.path)).toEqual(["toString", "__proto__"]);
  expect(messages(schema, JSON.parse('{"toString":1,"__proto__":"x"}'))).toEqual([
    '__proto__ must be an integer, not "x".',
  ]);
  expect(messages(schema, JSON.parse('{"toString":1,"__proto__":1}'))).toEqual([]);
});

test("a bigint is an integer, compared digit for digit", () => {
  const int64 = { type: "integer", maximum: 2n ** 63n - 1n };
  expect([2n ** 63n - 1n, 2n ** 63n].map((value) => explain(int64, value).length)).toEqual([0, 1]);
  expect(explain({ type: "number", multipleOf: 0.5 }, 10n ** 20n)).toEqual([]);
  expect(explain({ enum: [3] }, 3n)).toEqual([]);
});

test("an undefined field is absent", () => {
  const schema = object({ a: {} }, { additionalProperties: false });
  expect(explain(schema, { a: undefined, b: undefined }).map((issue) => issue.path)).toEqual(["a"]);
});

test("a format with no type is named in the refusal", () => {
  expect(explain(object({ a: { format: "email" } }), { a: "nobody" })[0].expected).toBe("text in email format");
});

test.each([
  [2n ** 53n, 2 ** 53],
  [2 ** 53, 2n ** 53n],
])("a const past 2^53 takes its own digits, as a number or a bigint, and not the next", (constant, value) => {
  const schema = object({ a: { const: constant } });
  expect(explain(schema, { a: value })).toEqual([]);
  expect(explain(schema, { a: 2n ** 53n + 1n })).toHaveLength(1);
});
