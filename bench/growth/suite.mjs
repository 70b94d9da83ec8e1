// What a thousandfold store costs. A result's `ratio` bounds large over small, and its `under` the large figure.
import { rounded, textTable } from "../harness/figures.mjs";
import { copyOfStore } from "../stores/kept-stores.mjs";
import { longRun, transfers } from "./footprint.mjs";
import { largeGraphs } from "./graphs.mjs";
import { filters, flatCalls, parkedTasks, searches } from "./sizes.mjs";

const backends = ["sqlite", "postgres"];
const parts = {
  calls: flatCalls,
  search: searches,
  filters,
  parked: parkedTasks,
  graphs: largeGraphs,
  "long-run": longRun,
  transfer: transfers,
};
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
    const stores = {};
    try {
      for (const part of chosen(Object.keys(parts))) {
        const shapes = ["small", part === "parked" ? "parked" : "large"];
        for (const shape of shapes) stores[shape] ??= await copyOfStore(settings.scratch, backend, shape);
        console.log(`${backend}: ${part}`);
        const pair = shapes.map((shape) => stores[shape]);
        for (const result of await parts[part](pair, settings)) results.push({ backend, ...result });
      }
    } finally {
      for (const store of Object.values(stores)) await store.discard();
    }
  }
  console.log(`\n${textTable(header, results.map(cellsOf))}`);
  return { results };
}
