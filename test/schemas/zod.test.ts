import { expect, test } from "vitest";
import { z } from "zod";
import { scratchFolder } from "../support/scratch.js";
import { openForTest } from "../support/server.js";

const times = [
  "2026-03-01T09:30:00Z",
  "2026-03-01T09:30Z",
  "2026-03-01T09:30:00",
  "2026-03-01T09:30:00.5+02:00",
  "2026-02-30T00:00:00Z",
];
const emails = ["a+b@example.com", "jörg@example.com", "a..b@example.com", "a@localhost", "a@b_c.example", "nobody"];

// Zod decides which of each list are valid, and each list has both kinds.
const cases = {
  duration: [z.iso.duration(), ["PT1.5S", "PT1H5S", "PT1,5S", "P1Y2D", "P1W", "P", "-PT5S"]],
  datetime: [z.iso.datetime(), times],
  "local datetime": [z.iso.datetime({ local: true, offset: true }), times],
  "datetime in minutes": [z.iso.datetime({ precision: -1 }), times],
  time: [z.iso.time(), ["09:30", "09:30:00.123456789", "09:30:00Z", "24:00"]],
  date: [z.iso.date(), ["2024-02-29", "0000-01-01", "2023-02-29"]],
  url: [
    z.url(),
    ["https://a.example/?a[]=1", "https://a.example/wiki/Köln", "https://a.example/a b", "a:b", "a.example"],
  ],
  email: [z.email(), [...emails, "a@b-.example", `${"a".repeat(70)}@${"b".repeat(70)}.example`]],
  "email as browsers have it": [z.email({ pattern: z.regexes.html5Email }), emails],
  "email in any script": [z.email({ pattern: z.regexes.unicodeEmail }), emails],
  hostname: [z.hostname(), ["a.example", "a.example.", "ab--c.example", "xn--a.example", "-a"]],
  guid: [z.guid(), ["00000000-0000-f000-0000-00000000000A", "1234"]],
  ipv6: [z.ipv6(), ["::1", "2001:db8::", ":::"]],
  cidr: [z.cidrv4(), ["192.0.2.0/24", "192.0.2.0"]],
  base64: [z.base64(), ["", "aGk=", "aGk"]],
  emoji: [z.emoji(), ["😀", "👩‍🚀", "a"]],
  phone: [z.e164(), ["+14155550100", "0100"]],
  hash: [z.hash("md5"), ["0".repeat(32), "0"]],
  lowercase: [z.string().lowercase(), ["é", "A"]],
  includes: [z.string().includes("a-b").startsWith("[x]"), ["[x]\na-b", "a-b"]],
  template: [z.templateLiteral(["v", z.number(), "-", z.enum(["a.b", "c"])]), ["v1.5-a.b", "v1-axb"]],
  "hyphen after a class": [z.string().regex(/^[\w-.]+$/), ["a-b.c", "a,b"]],
  "bare braces": [z.string().regex(/^{\w+}\[x]$/), ["{a}[x]", "a[x]"]],
  "flag i": [z.string().regex(/^yes$/i), ["YES", "no"]],
  "flags of two patterns": [z.string().regex(/a.b/s).regex(/^b/m), ["a\nb", "a-b"]],
  steps: [z.number().multipleOf(0.01), [0.07, 19.99, 1e20, 0.001]],
  record: [z.record(z.string().regex(/^[\w-.]+$/), z.int()), [{ "a-b": 1 }, { "a b": 1 }]],
  tuple: [
    z.tuple([z.string()], z.int()),
    [
      ["a", 1, 2],
      ["a", "b"],
    ],
  ],
};

test.each(Object.entries(cases))(
  "Zod's %s takes and refuses in the store what it does in Zod",
  async (_, [field, values]) => {
    const memory = await openForTest({ path: scratchFolder(), backend: "file", durability: "process" });
    await memory.schema.register({ name: "case", schema: z.object({ field }) });
    const verdicts = values.map((value) => [value, field.safeParse(value).success]);
    const takes = (value) =>
      memory.validate({ schema: "case", value: { field: value } }).then(
        () => true,
        ({ code }) => code !== "invalid" && code,
      );
    expect(await Promise.all(values.map(async (value) => [value, await takes(value)]))).toEqual(verdicts);
    expect(new Set(verdicts.map(([, isValid]) => isValid)).size).toBe(2);
  },
);
