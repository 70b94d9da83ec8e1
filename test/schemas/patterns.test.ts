import fc from "fast-check";
import { IsRegex } from "typebox/format";
import { expect, test } from "vitest";
import { linearTest } from "../../src/schemas/linear-pattern.js";
import { toRegExp, withUnicodeClasses } from "../../src/schemas/pattern-syntax.js";
import { link } from "../../src/schemas/schema-graph.js";
import { accepts, asStored } from "../../src/schemas/validator.js";

const inClass =
  String.raw`a b-k 0-9 \d \D \w \W \s \S \b \- \] \\ . [ : ^ $ é 😀 \n \u00e9 \u{1F600} \ud83d\ude00 \p{L} \P{Lu}`.split(
    " ",
  );
const alone =
  String.raw`a K é 😀 - . \. \/ \\ u \d \w \W \s \S \n \v \0 \x41 \u00e9 \ud83d\ude00 \ud83d \p{L} [] [^]`.split(" ");
const { pattern } = fc.letrec((tie) => ({
  atom: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(...alone),
    fc
      .tuple(fc.constantFrom("[", "[^"), fc.array(fc.constantFrom(...inClass), { minLength: 1, maxLength: 3 }))
      .map(([open, parts]) => `${open}${parts.join("")}]`),
    fc.tuple(fc.constantFrom("(", "(?:", "(?<name>"), tie("pattern")).map(([open, inner]) => `${open}${inner})`),
  ),
  term: fc.oneof(fc.constantFrom("^", "$", "\\b", "|"), {
    weight: 4,
    arbitrary: fc
      .tuple(tie("atom"), fc.constantFrom("", "", "*", "+?", "?", "{2}", "{0,2}"))
      .map((parts) => parts.join("")),
  }),
  pattern: fc.array(tie("term"), { minLength: 1, maxLength: 3 }).map((terms) => terms.join("")),
}));
const text = fc.string({
  unit: fc.constantFrom(..."aAbkKu0_-.[]:\\/ éÉ😀\n\r\v\b\0\u00a0\u2028\ufeff٣", "\ud83d"),
  maxLength: 4,
});

test("a pattern gives the verdicts that JavaScript gives", () => {
  let compared = 0;
  const agrees = (source, texts) => {
    if (!IsRegex(source)) return;
    const native = new RegExp(source, "u");
    const matches = linearTest(toRegExp(source));
    expect(texts.map(matches)).toEqual(texts.map((each) => native.test(each)));
    compared++;
  };
  fc.assert(fc.property(pattern, fc.array(text, { minLength: 20 }), agrees), { seed: 15, numRuns: 1500 });
  expect(compared).toBeGreaterThan(1000);
});

test("white space is what it is in JavaScript, for every character", () => {
  const characters = Array.from({ length: 0x10001 }, (_, code) => String.fromCodePoint(code));
  for (const native of [/\s/u, /[^\S]/u, /[^.]|^$/u, /./u]) {
    const matches = linearTest(native);
    expect(characters.filter((each) => matches(each) !== native.test(each))).toEqual([]);
  }
});

test.each([String.raw`(a)\1`, "(?=a)", "(?<!a)b", "a{1001}", "a{01}"])("/%s/ is left to JavaScript", (source) => {
  expect(linearTest(toRegExp(source))).toBeUndefined();
});

test.each([
  ["Pydantic's", true, { title: "Person" }, { title: "Home Town" }],
  ["one that asks for it", true, {}, { pattern: "(?u)^\\w+$" }],
  [
    "Zod's",
    false,
    { $schema: "https://json-schema.org/draft/2020-12/schema", title: "Person" },
    { title: "Home Town" },
  ],
  ["TypeBox's", false, { title: "Person" }, {}],
])("in a schema that is %s, whether \\w takes any script is %s", (_, takes, model, field) => {
  const schema = link({ ...model, type: "object", properties: { home_town: { pattern: "^\\w+$", ...field } } });
  const verdicts = ["Bonn", "Köln", "a b"].map((home_town) => accepts(schema, asStored({ home_town })));
  expect(verdicts).toEqual([true, takes, false]);
});

test("words and digits in any script are matched in linear time", () => {
  const matches = linearTest(toRegExp(String.raw`(?u)^([^\W\d]+\s?)+\d$`));
  expect(["Köln Süd ٣", `${"Köln ".repeat(50)}!`].map(matches)).toEqual([true, false]);
});

test.each([
  [".", /[^\n]/u],
  ["\\s", /\p{White_Space}/u],
  ["[\\s]", /\p{White_Space}/u],
  ["\\S", /\P{White_Space}/u],
  ["[\\S]", /\P{White_Space}/u],
])("in Pydantic's schemas, %s takes what it takes there", (source, meant) => {
  const native = toRegExp(withUnicodeClasses(`^${source}$`));
  const linear = linearTest(native);
  const characters = [..."\ufeff😀", ...Array.from({ length: 0x3002 }, (_, code) => String.fromCodePoint(code))];
  expect(characters.filter((each) => [native.test(each), linear(each)].includes(!meant.test(each)))).toEqual([]);
});
