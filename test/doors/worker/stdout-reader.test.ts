import fc from "fast-check";
import { expect, test } from "vitest";
import { StdoutReader } from "../../../src/doors/worker/stdout-reader.js";

function read(...chunks) {
  const seen = { text: "", records: [], broken: 0 };
  const reader = new StdoutReader({
    text: (text) => (seen.text += text),
    record: ({ name, fields }) => seen.records.push([name, fields]),
    broken: () => seen.broken++,
    quoted() {},
  });
  for (const chunk of chunks) reader.write(chunk);
  reader.end();
  return seen;
}

const failed = { status: "failed", message: 'a "}" and a \\' };
const line = JSON.stringify(failed);

test.each([
  ["without a line end", line],
  ["with a BOM and CRLF", `\ufeff${line}\r\n`],
  ["indented, at the end of some text", `Here:\n  ${JSON.stringify(failed, null, 2)}\n\n`],
  ["in a code fence that ends some text", `I gave up.\n\`\`\`json\n${line}\n\`\`\`\n\n`],
  ["in a fence of tildes, with CRLF", `I gave up.\r\n~~~ json\r\n${line}\r\n~~~`],
  ["in a fence that closes on its line", `I gave up.\n\`\`\`\`\n${line}\`\`\`\``],
  ["in an envelope, amid text", `Here:\n${JSON.stringify({ type: "status_update", data: failed })}\nBye\n`],
  ["before any text", `\n${line}\nBye\n`],
  ["in a list", JSON.stringify([failed], null, 2)],
  ["in an unindented list", `[\n${line}\n]`],
  ["in colour", `\x1b[1m${line}\x1b[0m\n`],
  ["after a stray brace", `{ oops\n${line}\n`],
])("a record %s is not missed", (_, text) => {
  expect(read(text)).toMatchObject({ records: [["status_update", failed]], broken: 0 });
});

test.each([
  '{"level":"info","msg":"listening"}\n',
  '{"status":200,"body":"hi"}\n',
  '{"status":"ok","uptime":3}\n',
  '{"type":"message","data":{}}\n',
  "[INFO] status: fine\n",
  "{ not json }\n",
  "[]\n",
  "```\n",
  '```json\n\n{"a":1}\n```\n',
  `It said:\n${line}\nand then worked.\n`,
  `It said:\n\`\`\`json\n${line}\n\`\`\`\n\nand then worked.\n`,
  "It said:\n{'status': 'failed'}\nand then worked.\n",
  'A pass looks like this:\n{"verdict":"pass","findings":[],"overall_score":100}\n',
  'A letter looks like this:\n{"recipient":"research","subject":"Hi","body":""}\n',
])("%j is ordinary output", (text) => expect(read(text)).toEqual({ text, records: [], broken: 0 }));

test.each([
  `[${line}, 3]`,
  `[\nsome text\n${line}\n`,
  "Trying\n{'status': 'failed'}\n",
  'Trying\n{"type":"status_update","da\n',
])("the record in %j is broken, not skipped", (text) => {
  expect(read(text)).toMatchObject({ records: [], broken: 1 });
});

test("bad news in a list that ends some text is not missed", () => {
  const list = JSON.stringify([{ status: "in_progress" }, failed]);
  expect(read(`I gave up.\n${list}\n`).records.at(-1)).toEqual(["status_update", failed]);
});

test("records in code fences count while there is no other text, and leave none", () => {
  const fenced = `\`\`\`json\n${JSON.stringify(failed, null, 2)}\n\`\`\`\n`;
  expect(read(fenced, fenced)).toEqual({ text: "", records: Array(2).fill(["status_update", failed]), broken: 0 });
});

test("a record past the size limit is broken, not skipped", () => {
  const chunk = "x".repeat(1 << 20);
  expect(read('{"status":"failed","message":"', ...Array(17).fill(chunk), '"}\n')).toMatchObject({ broken: 1 });
});

test("JSON in the middle of a very long line is text", () => {
  expect(read("x".repeat(100_000), line, "\n")).toMatchObject({ records: [], broken: 0 });
});

test("where the pipe cuts the output makes no difference", () => {
  const text = `${JSON.stringify(failed, null, 2)}\n${line}${line}\n{"a":1}\n${line}\nbye`;
  expect(read(text)).toMatchObject({ text: `{"a":1}\n${line}\nbye`, records: { length: 3 } });
  const cuts = fc.array(fc.nat(text.length)).map((places) => [0, ...places.sort((a, b) => a - b)]);
  const same = (at) => expect(read(...at.map((start, next) => text.slice(start, at[next + 1])))).toEqual(read(text));
  fc.assert(
    fc.property(cuts, (at) => void same(at)),
    { seed: 1 },
  );
});
