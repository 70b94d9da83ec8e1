import fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { checkSchema } from "../../../src/schemas/evolution/check-schema.js";
import { changesBetween } from "../../../src/schemas/evolution/compatibility.js";
import { explain } from "../../../src/schemas/explain.js";
import { integer, object, text } from "../refusal.js";
import { changed, randomOf, recordOf, schemaOf } from "./random-schemas.js";

const breaking = (before, after) =>
  changesBetween(before, after)
    .filter(({ kind }) => kind === "breaking")
    .map(({ message }) => message);
const field = (schema) => object({ a: schema });
const tagged = (kind, more = {}) => object({ kind: { const: kind }, ...more });
const tree = (more) => object({ "kids?": { type: "array", items: { $ref: "#" } }, ...more });

test.each([
  ["a new optional field", field(text), object({ a: text, "b?": integer })],
  [
    "a new optional field in a closed object",
    object({}, { additionalProperties: false }),
    object({ "b?": text }, { additionalProperties: false }),
  ],
  ["a wider enum", field({ enum: ["x"] }), field({ enum: ["y", "x"] })],
  ["an enum opened up", field({ enum: ["x"] }), field(text)],
  ["a wider range", field({ ...integer, exclusiveMinimum: 0, maximum: 5 }), field({ ...integer, minimum: 0 })],
  ["a wider type", field(integer), field({ type: ["number", "string"] })],
  ["a field made nullable", field(object({ n: text })), field({ anyOf: [object({ n: text }), { type: "null" }] })],
  ["a field no longer required", field(text), object({ "a?": text })],
  [
    "a new tagged choice",
    field({ oneOf: [tagged("x")] }),
    field({ oneOf: [tagged("y"), tagged("x", { "n?": text })] }),
  ],
  ["a new optional field of a recursive type", tree({}), tree({ "n?": text })],
])("%s is minor", (_, before, after) => {
  expect(breaking(before, after)).toEqual([]);
  expect(changesBetween(before, after)).not.toEqual([]);
});

test("wording, order and where a definition stands are no change", () => {
  const before = object({ a: { enum: ["x", "y"] }, b: text });
  const after = object(
    { b: { ...text, description: "B" }, a: { $ref: "#/$defs/A" } },
    { $defs: { A: { enum: ["y", "x"] } } },
  );
  expect(changesBetween(before, after)).toEqual([]);
});

test.each([
  [field(text), object({ a: text, b: text }), "b is new and required."],
  [object({ "a?": text }), field(text), "a is now required."],
  [object({ "a?": text }), object({}), "a was removed."],
  [field({ enum: ["x", "y"] }), field({ enum: ["x"] }), 'a no longer takes "y".'],
  [field({ type: "number" }), field(integer), "a was a number, and is now an integer."],
  [
    field({ type: "array", items: field(text) }),
    field({ type: "array", items: field({ ...text, minLength: 1 }) }),
    "a[].a was text, and is now non-empty text.",
  ],
  [field(text), object({ a: text }, { additionalProperties: false }), "The record no longer takes unknown fields."],
  [field({ anyOf: [text, { type: "null" }] }), field(text), "a no longer takes null."],
  [field({ not: { enum: [1] } }), field({ not: { enum: [1, 2] } }), 'a has a changed "not" rule.'],
  [
    field({ oneOf: [{ maximum: 1 }, { minimum: 5 }] }),
    field({ oneOf: [{ maximum: 9 }, { minimum: 5 }] }),
    'a has a changed "oneOf" rule.',
  ],
  [
    object({}, { additionalProperties: text }),
    object({ "n?": integer }, { additionalProperties: text }),
    "n was text, and is now an integer.",
  ],
])("anything else is major, and is named (%#)", (before, after, message) => {
  expect(breaking(before, after)).toEqual([message]);
});

test("the usual edits to a Zod schema are minor", () => {
  const of = (shape) => z.toJSONSchema(z.object(shape));
  const before = of({ a: z.string(), b: z.enum(["x"]), c: z.int().max(3), d: z.object({ n: z.email() }).nullable() });
  const after = of({
    a: z.string().nullish(),
    b: z.enum(["x", "y"]),
    c: z.number(),
    d: z.object({ n: z.email(), m: z.int().optional() }).nullable(),
  });
  expect(breaking(before, after)).toEqual([]);
});

test("a change called minor never refuses a record of declared fields that the old schema took", () => {
  let held = 0;
  const property = (seed) => {
    const random = randomOf(seed);
    const before = schemaOf(random);
    const after = changed(random, before);
    try {
      for (const schema of [before, after]) checkSchema(schema);
    } catch (error) {
      if (error.code === "invalid") return;
      throw error;
    }
    if (breaking(before, after).length > 0) return;
    for (let tries = 0; tries < 30; tries++) {
      const record = recordOf(random, before);
      if (explain(before, record).length > 0) continue;
      expect(explain(after, record), JSON.stringify({ before, after, record })).toEqual([]);
      held++;
    }
  };
  fc.assert(fc.property(fc.noShrink(fc.noBias(fc.integer({ min: 1 }))), property), {
    seed: 4,
    numRuns: 2500,
  });
  expect(held).toBeGreaterThan(3000);
});
