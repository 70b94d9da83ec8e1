import { expect, test } from "vitest";
import { Digest } from "../../../src/memory/transfer/digest.js";

const row = { key: "k", value: "1", revision: 1, agent: "a", time: 1.5, expiresAt: null, type: null };
const items = [
  { kind: "header", revision: 1, floor: 0, created: 0 },
  { kind: "tally", agent: "a", writes: 1, reads: 1, firstSeen: 1, lastActive: 1 },
  { kind: "counter", name: "n", value: 1 },
  ...[1, 100, 40_000].map((length) => ({ kind: "entry", quiet: false, ...row, value: "é".repeat(length) })),
  { kind: "change", op: "write", hash: "h", ...row },
];

function digestOf(...pages) {
  const digest = new Digest();
  for (const page of pages) digest.add(page);
  return digest.value();
}

function changed(name, value) {
  if (value === null) return name === "type" ? "" : 0;
  return typeof value === "string" ? `${value.slice(0, -1)}山` : typeof value === "number" ? value + 0.001 : !value;
}

test("a digest changes with any one field of any item, and not with where pages end", () => {
  const variants = items.flatMap(({ kind, ...fields }, at) =>
    Object.entries(fields).map(([name, value]) => items.with(at, { kind, ...fields, [name]: changed(name, value) })),
  );
  expect(new Set([items, ...variants].map((page) => digestOf(page))).size).toBe(variants.length + 1);
  expect(digestOf(items.slice(0, 4), items.slice(4))).toBe(digestOf(items));
});
