import { readFileSync } from "node:fs";
import Type from "typebox";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { checkSchema } from "../../../src/schemas/evolution/check-schema.js";
import { changesBetween } from "../../../src/schemas/evolution/compatibility.js";
import { exampleOf } from "../../../src/schemas/example.js";
import { explain } from "../../../src/schemas/explain.js";
import { fieldTable } from "../../../src/schemas/field-table.js";
import { recordSchemas } from "../../../src/schemas/records.js";
import { object, pathsOf, refusalOf, text } from "../refusal.js";

const zodTree = z.object({
  label: z.string().min(1),
  get kids() {
    return z.array(zodTree);
  },
});
const zod = z.object({
  id: z.uuid(),
  email: z.email(),
  link: z.url().optional(),
  at: z.iso.datetime(),
  day: z.iso.date(),
  host: z.ipv4(),
  code: z.string().regex(/^[A-Z]{3}-\d{4}$/),
  branch: z.string().startsWith("fix/"),
  cuid: z.cuid2(),
  score: z.number().gt(0).lt(1),
  count: z.int().min(5).multipleOf(5),
  pair: z.tuple([z.string(), z.boolean()]),
  sizes: z.record(z.enum(["s", "m"]), z.int()),
  shape: z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("dot") }),
    z.object({ kind: z.literal("box"), w: z.int() }),
  ]),
  tree: zodTree.nullable(),
});
const typeBox = Type.Object({
  tree: Type.Cyclic({ Tree: Type.Object({ label: Type.String(), kids: Type.Array(Type.Ref("Tree")) }) }, "Tree"),
  pair: Type.Tuple([Type.String(), Type.Boolean()]),
  sizes: Type.Record(Type.String(), Type.Number()),
  both: Type.Intersect([Type.Object({ a: Type.String() }), Type.Object({ b: Type.Integer() })], {
    unevaluatedProperties: false,
  }),
  level: Type.Optional(Type.Union([Type.Literal("low"), Type.Literal("high")])),
});
const deepFault = { tree: { label: "a", kids: [{ label: 1, kids: [] }] }, pair: ["a", "b"] };
const deepPaths = ["pair[1]", "tree.kids[0].label"];

describe.each([
  ["Zod 2020-12", z.toJSONSchema(zod), deepFault, deepPaths],
  ["Zod draft-07", z.toJSONSchema(zod, { target: "draft-7", reused: "ref" }), deepFault, deepPaths],
  ["TypeBox", typeBox, deepFault, deepPaths],
  [
    "Pydantic",
    JSON.parse(readFileSync("test/fixtures/schemas/pydantic-incident.json", "utf8")),
    { ticket: "OPS_1", alert: { kind: "page" }, cause: { text: "", causes: [{}] }, chat_id: 10n ** 18n },
    ["alert.phone", "cause.causes[0].text", "ticket"],
  ],
])("a schema from %s", (name, emitted, fault, paths) => {
  const schema = JSON.parse(JSON.stringify(emitted));

  test("is sound, and the same as itself", () => {
    expect(checkSchema(schema)).toHaveLength(name === "Pydantic" ? 1 : 0);
    expect(changesBetween(schema, structuredClone(schema))).toEqual([]);
  });

  test("has a row and an example value for every field", () => {
    const names = Object.keys(schema.properties);
    expect(fieldTable(schema).map((row) => row.field)).toEqual(expect.arrayContaining(names));
    expect(Object.keys(exampleOf(schema))).toEqual(names);
    if (name.startsWith("Zod")) zod.parse(exampleOf(schema));
  });

  test("is enforced all the way down", () => {
    expect(
      explain(schema, { ...exampleOf(schema), ...fault })
        .map((issue) => issue.path)
        .sort(),
    ).toEqual(paths);
  });
});

test.each(Object.entries(recordSchemas))("the built-in %s is sound", (_, schema) => {
  expect(checkSchema(schema)).toEqual([]);
});

test("the field table lists nested fields once, in words", () => {
  expect(
    fieldTable(
      z.toJSONSchema(z.object({ tree: zodTree.nullable().describe("The root"), n: z.int().max(9).optional() })),
    ),
  ).toEqual([
    { field: "tree", required: true, type: "null or an object with label and kids", description: "The root" },
    { field: "tree.label", required: true, type: "non-empty text", description: "" },
    { field: "tree.kids", required: true, type: "an array (each an object with label and kids)", description: "" },
    { field: "n", required: false, type: "an integer of at most 9", description: "" },
  ]);
});

test("the field table lists fields that are named only where they are required", () => {
  const schema = {
    type: "object",
    required: ["id"],
    oneOf: [{ required: ["card"] }, { required: ["iban"], properties: { bic: text } }],
  };
  expect(fieldTable(schema).map(({ field, required, type }) => [field, required, type])).toEqual([
    ["bic", false, "text"],
    ["id", true, "any value"],
    ["card", false, "any value"],
    ["iban", false, "any value"],
  ]);
});

test("a schema that nothing fits has no example", () => {
  expect(exampleOf(object({ self: { $ref: "#" } }))).toBeUndefined();
});

test.each([
  [{ $ref: "https://example.invalid/other.json" }, "$ref"],
  [{ $ref: "other.json#/$defs/A" }, "$ref"],
  [{ $ref: "#/$defs/Missing" }, "$ref"],
  [{ $ref: "#/required" }, "$ref"],
  [{ $ref: "#/%" }, "$ref"],
  [{ $dynamicRef: "#meta" }, "$dynamicRef"],
  [{ type: "str" }, "type"],
  [{ type: "string", minlength: 1 }, "minlength"],
  [{ type: "string", minimum: 1 }, "minimum"],
  [{ type: "string", required: true }, "required"],
  [{ type: "string", nullable: true }, "nullable"],
  [{ type: "string", format: "datetime" }, "format"],
  ...["(", "(?x) a b", "[[:alpha:]]", "[a-z&&[^x]]", "a*+", "\\h"].map((pattern) => [{ pattern }, "pattern"]),
  [{ patternProperties: { "(?i)a": text } }, "patternProperties"],
  [{ type: "number", exclusiveMinimum: true }, "exclusiveMinimum"],
  [{ type: "array", items: text, additionalItems: false }, "additionalItems"],
  [{ else: text }, "else"],
  [{ enum: "a" }, "enum"],
  [{ $schema: "http://json-schema.org/draft-04/schema#" }, "$schema"],
])("%j is refused, as it would not be enforced", async (field, keyword) => {
  expect(pathsOf(await refusalOf(() => checkSchema(object({ a: field }))))).toContain(`schema.properties.a.${keyword}`);
});

test.each([
  { $ref: "#" },
  object(
    { a: { $ref: "#/$defs/A" } },
    { $defs: { A: { anyOf: [text, { $ref: "#/$defs/B" }] }, B: { not: { $ref: "#/$defs/A" } } } },
  ),
])("a loop of references is refused: %j", async (schema) => {
  expect((await refusalOf(() => checkSchema(schema))).message).toContain("loop");
});

test.each([{}, text, { title: "A sample record", count: 3 }])("%j does not describe a record", async (schema) => {
  await refusalOf(() => checkSchema(schema));
});

test("a long chain of references is no crash", () => {
  const link = (at) => [`d${at}`, object({ "next?": at < 900 ? { $ref: `#/$defs/d${at + 1}` } : text })];
  const chain = { $ref: "#/$defs/d0", $defs: Object.fromEntries(Array.from({ length: 901 }, (_, at) => link(at))) };
  expect(() => checkSchema(chain)).toThrow(expect.objectContaining({ code: "too_large" }));
});
