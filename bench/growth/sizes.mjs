// The same calls on a small and a large store, in turns.
import { median } from "../harness/figures.mjs";
import { seededRandom } from "../stores/seeded-data.mjs";
import { everydayCases } from "../wide/cases.mjs";
import { library } from "../wide/doors.mjs";
import { timeCase } from "../wide/time-case.mjs";

const FLAT = ["read", "write", "task.claim", "mail.inbox", "brief", "stats", "keys", "task.list"];
const SEARCH_MS = {
  "search for a rare word": 50,
  "search for a word in every value": 100,
  "search for common words, by tag": 100,
  "search by an agent with none": 50,
};
/** Few enough that the small store stays small. */
const CALLS_A_ROUND = 30;

/** The median milliseconds of a case on each side. The first round only warms up. */
async function timeOnEach(name, sides, { rounds, seconds }) {
  const figures = sides.map(() => []);
  for (let round = 0; round <= rounds; round++) {
    for (const [at, { door, scene }] of sides.entries()) {
      const times = [];
      const end = performance.now() + seconds * 1000;
      while (times.length < CALLS_A_ROUND && performance.now() < end) {
        times.push(await timeCase(name, everydayCases[name], door, scene));
      }
      if (round > 0) figures[at].push(median(times));
    }
  }
  return figures.map(median);
}

async function compareSizes(stores, names, settings) {
  const sides = [];
  try {
    for (const { place, shape } of stores) {
      const door = await library(place);
      sides.push({ door, scene: { memory: door.memory, shape, random: seededRandom(7) } });
    }
    const results = [];
    for (const work of names) {
      const [small, large] = await timeOnEach(work, sides, settings);
      results.push({
        work,
        unit: "ms",
        small,
        large,
        ...(SEARCH_MS[work] ? { under: SEARCH_MS[work] } : { ratio: 2 }),
      });
    }
    return results;
  } finally {
    for (const { door } of sides) await door.close();
  }
}

export const flatCalls = (stores, settings) => compareSizes(stores, FLAT, settings);
export const searches = (stores, settings) => compareSizes(stores, Object.keys(SEARCH_MS), settings);
