import { rmSync } from "node:fs";
import { quantile } from "../harness/figures.mjs";
import { copyOfStore } from "../stores/kept-stores.mjs";
import { seededRandom } from "../stores/seeded-data.mjs";
import { everydayCases, onceCases, operationOf, tokenCases, wholeStoreCases } from "./cases.mjs";
import { doors } from "./doors.mjs";
import { timeCase } from "./time-case.mjs";

const CALLS = { fewest: 2, most: 7, withinMs: 150 };

/** The lower median, so that of two calls the first, which loads code, does not count. */
async function typicalTime(call) {
  const times = [];
  const end = performance.now() + CALLS.withinMs;
  while (times.length < CALLS.fewest || (times.length < CALLS.most && performance.now() < end)) {
    times.push(await call());
  }
  return quantile(times, Math.floor((times.length - 1) / 2) / (times.length - 1));
}

/** Every wanted case through every door that offers it, on one store. */
export async function measureStore({ scratch, backend, size, isWanted }) {
  const store = await copyOfStore(scratch, backend, size);
  const open = {};
  const results = [];

  async function measure(cases, doorNames, figureOf) {
    const scene = { memory: open.library.memory, as: open.library.as, shape: store.shape, folder: store.place.folder };
    for (const door of doorNames) {
      const spare = store.emptyPlace();
      for (const [name, run] of Object.entries(cases)) {
        if (!isWanted(name) || !open[door].offers(operationOf(name))) continue;
        const random = seededRandom(results.length);
        const ms = await figureOf(() => timeCase(name, run, open[door], { ...scene, random, spare })).catch((cause) => {
          throw new Error(`${name} failed through ${door} on the ${size} ${backend} store`, { cause });
        });
        results.push({ name, door, backend, size, ms });
      }
      for (const made of [spare.folder, `${scene.folder}/export.jsonl`]) rmSync(made, { recursive: true, force: true });
    }
  }

  try {
    for (const [name, openDoor] of Object.entries(doors)) open[name] = await openDoor(store.place);
    const all = Object.keys(doors);
    await measure(everydayCases, all, typicalTime);
    // Beside the work on a big store, the door makes no difference.
    await measure(wholeStoreCases, size === "small" ? all : ["library"], (call) => call());
    await measure(onceCases, ["library"], (call) => call());
    await measure(tokenCases, all, typicalTime);
  } finally {
    for (const door of Object.values(open)) await door.close();
    await store.discard();
  }
  return results;
}
