// Every operation through every door, on every backend and size.
import { rounded, textTable } from "../harness/figures.mjs";
import { openStore } from "../harness/product.mjs";
import { shapeNames } from "../stores/shapes.mjs";
import { caseNames, everydayCases, operationOf, operationsWithoutCase } from "./cases.mjs";
import { measureStore } from "./measure-store.mjs";

const backends = ["file", "sqlite", "postgres"];
const operations = [...new Set(caseNames.map(operationOf))];
export const choices = [...backends, ...shapeNames, ...operations];

const WORST = 12;
const shown = (ms) => (ms === undefined ? "-" : rounded(ms, 2));
const find = (results, wanted) =>
  results.find((result) => Object.entries(wanted).every(([field, value]) => result[field] === value))?.ms;

/** The library on every store, and the other doors on one. --json has the rest. */
function overview(results) {
  const columns = [
    ...backends.map((backend) => [backend, shapeNames.map((size) => ({ backend, size, door: "library" }))]),
    ["command / HTTP / MCP", ["command", "http", "mcp"].map((door) => ({ backend: "sqlite", size: "small", door }))],
  ];
  const cellsOf = (name) =>
    columns.map(([, parts]) => parts.map((part) => shown(find(results, { name, ...part }))).join(" / "));
  const measured = caseNames.filter((name) => results.some((result) => result.name === name));
  return [["Case", ...columns.map(([title]) => title)], measured.map((name) => [name, ...cellsOf(name)])];
}

/** Each case and size at its worst, by how much longer it takes than on the small store. */
function outliers(results, onBackends) {
  const worst = new Map();
  const grown = results
    .filter(({ name, backend, size }) => onBackends.includes(backend) && size !== "small" && name in everydayCases)
    .map(({ ms, ...place }) => ({ ...place, ms, small: find(results, { ...place, size: "small" }) }))
    .sort((a, b) => b.ms - (b.small ?? 0) - (a.ms - (a.small ?? 0)));
  for (const result of grown) {
    if (!worst.has(result.name + result.size)) worst.set(result.name + result.size, result);
  }
  return [...worst.values()].map(({ name, backend, size, door, ms, small }) => [
    ...[name, backend, size, door],
    ...[ms, small].map(shown),
  ]);
}

async function requireCases(scratch) {
  const memory = await openStore({ backend: "file", ...(await scratch.place()) });
  const missing = operationsWithoutCase(memory);
  await memory.close();
  if (missing.length > 0) throw new Error(`No case for ${missing.join(", ")}. Add one to bench/wide/cases.mjs.`);
}

export async function run({ chosen, scratch }) {
  await requireCases(scratch);
  const isWanted = (name) => chosen(operations).includes(operationOf(name));
  const results = [];
  for (const backend of chosen(backends)) {
    for (const size of chosen(shapeNames)) {
      const start = performance.now();
      results.push(...(await measureStore({ scratch, backend, size, isWanted })));
      console.log(`${backend}, ${size}: ${rounded((performance.now() - start) / 1000)} s`);
    }
  }
  // A file store is read and written whole, so its outliers would crowd out all others.
  const worst = [
    ...outliers(results, ["sqlite", "postgres"]).slice(0, WORST),
    ...outliers(results, ["file"]).slice(0, 3),
  ];
  const tables = {
    wide: overview(results),
    outliers: [["Case", "Backend", "Store", "Door", "ms", "ms on the small store"], worst],
  };
  console.log(`\nMilliseconds through the library (${shapeNames.join(" / ")}), then the doors on small SQLite`);
  for (const table of Object.values(tables)) console.log(`\n${textTable(...table)}`);
  return { results };
}
