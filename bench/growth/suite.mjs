// What a thousandfold store costs. A result's `ratio` bounds large over small, and its `under` the large figure.
import { rounded, textTable } from "../harness/figures.mjs";
import { copyOfStore } from "../stores/kept-stores.mjs";
import { longRun, transfers } from "./footprint.mjs";
import { largeGraphs } from "./graphs.mjs";
import { flatCalls, searches } from "./sizes.mjs";

const backends = ["sqlite", "postgres"];
const parts = { calls: flatCalls, search: searches, graphs: largeGraphs, "long-run": longRun, transfer: transfers };
export const choices = [...backends, ...Object.keys(parts)];

const header = ["Backend", "Work", "Small", "Large", "Ratio", "Target", "Result"];

function cellsOf({ backend, work, unit, small, large, ratio, under }) {
  const met = ratio ? large / small <= ratio : large < under;
  const figures = [small, large].map((figure) => `${rounded(figure)} ${unit}`);
  const target = ratio ? `at most ${ratio}x` : `under ${rounded(under)} ${unit}`;
  return [backend, work, ...figures, `${rounded(large / small, 2)}x`, target, met ? "met" : "missed"];
}

export async function run({ chosen, ...settings }) {
  const results = [];
  for (const backend of chosen(backends)) {
    const stores = [];
    try {
      for (const size of ["small", "large"]) stores.push(await copyOfStore(settings.scratch, backend, size));
      for (const part of chosen(Object.keys(parts))) {
        console.log(`${backend}: ${part}`);
        for (const result of await parts[part](stores, settings)) results.push({ backend, ...result });
      }
    } finally {
      for (const store of stores) await store.discard();
    }
  }
  console.log(`\n${textTable(header, results.map(cellsOf))}`);
  return { results };
}
