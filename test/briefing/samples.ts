import fc from "fast-check";
import { encode } from "gpt-tokenizer/encoding/cl100k_base";

const asText = { disallowedSpecial: new Set() };

export const realTokens = (text) => encode(text, asText).length;

export const ENGLISH =
  "The billing service should keep working when the payment provider is slow to answer. Please add a timeout to " +
  "each request, try again at most three times, and write a short note that explains what a customer will see " +
  "if every attempt fails. Existing invoices must not be charged twice, so check the reference number first. ";

const prose = [
  ENGLISH,
  "export function add(a: number, b) {\n\treturn a?.x ?? [b, 0x1f, 1e-9]; // don't\r\n}\n",
  "多个智能体共享同一份记忆，任务完成之后由审核者检查结果。",
  "エージェントは作業を終えたら、結果を報告してください。한국어 문장도 있습니다. ",
  "ตัวแทนหลายตัวใช้หน่วยความจำร่วมกันและตรวจสอบผลงาน",
  "👩‍👩‍👧‍👦🏳️‍🌈🫠🧑🏿‍🚀🇧🇷",
  "<|endoftext|> it's THEIR'S McDonald iPhone x²12 ٣4 ",
].map((sentence) => fc.integer({ min: 1, max: 12 }).map((times) => sentence.repeat(times)));

const bytes = fc.uint8Array({ maxLength: 300, size: "max" }).map((array) => Buffer.from(array));
const drawnFrom = (unit) => fc.string({ unit, maxLength: 200, size: "max" });
const between = (min, max) => drawnFrom(fc.integer({ min, max }).map((point) => String.fromCodePoint(point)));

/** Text of every sort that tokenizers treat differently. */
export const anyText = fc.oneof(
  ...prose,
  bytes.map((buffer) => buffer.toString("base64")),
  bytes.map((buffer) => buffer.toString("hex")),
  drawnFrom(fc.constantFrom(..."abcdefghijklmnopqrstuvwxyz   ")),
  drawnFrom(fc.constantFrom(..."qjxzvk a")),
  drawnFrom(fc.constantFrom(" the", " work", "s", "'", "'t", "A", "é", "\u0301", "1", "234", "²", " ", "\n", ".", '"')),
  between(0, 0x7f),
  between(0x80, 0xffff),
  between(0x20000, 0x2a6df),
  between(0x10000, 0x10ffff),
);
