import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import { expect, test } from "vitest";

/** From the top down. A folder may import from its own row and those below. */
const layers = [
  ["index", "doors"],
  ["operations"],
  ["doctor"],
  ["briefing"],
  ["search"],
  ["fleet"],
  ["memory"],
  ["config"],
  ["schemas", "storage"],
  ["json", "time", "text", "errors", "limits", "version"],
];

const partOf = (path) => path.split(sep)[0].replace(/\..*/, "");
const levelOf = (part) => layers.findIndex((row) => row.includes(part));

const imports = readdirSync("src", { recursive: true })
  .filter((file) => file.endsWith(".ts"))
  .flatMap((file) =>
    [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)].map(([, path]) => {
      const target = join(dirname(file), path);
      return { file, target, from: partOf(file), to: partOf(target) };
    }),
  );

const offenders = (isWrong) => imports.filter(isWrong).map(({ file, target }) => `${file} imports ${target}`);

test("imports point down the layers", () => {
  expect(imports.length).toBeGreaterThan(500);
  expect(offenders(({ from, to }) => levelOf(from) < 0 || levelOf(to) < levelOf(from))).toEqual([]);
});

test("storage and schemas know nothing of each other", () => {
  expect(offenders(({ from, to }) => [from, to].sort().join() === "schemas,storage")).toEqual([]);
});

test("nothing outside storage reaches into a backend, but for the search index's use of SQLite", () => {
  const isBackend = (target) => /^storage.(file|sqlite|postgres)\b/.test(target);
  expect(
    offenders(({ file, from, target }) => from !== "storage" && isBackend(target) && !/search/.test(file)),
  ).toEqual([]);
});

test("no file of the command imports itself, however indirectly, not even for a type", () => {
  const stem = (path) => path.replace(/\.\w+$/, "");
  let left = imports.filter(({ file }) => file.startsWith(join("doors", "cli", sep)));
  expect(left.length).toBeGreaterThan(100);
  // An import of a file that imports nothing more, or from one that nothing imports, is in no circle.
  for (let before = Number.POSITIVE_INFINITY; left.length < before; ) {
    before = left.length;
    const [sources, targets] = ["file", "target"].map((end) => new Set(left.map((each) => stem(each[end]))));
    left = left.filter(({ file, target }) => sources.has(stem(target)) && targets.has(stem(file)));
  }
  expect(offenders((each) => left.includes(each))).toEqual([]);
});
