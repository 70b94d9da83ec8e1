// The same calls on a small and a large store, in turns.
import { median } from "../harness/figures.mjs";
import { openStore } from "../harness/product.mjs";
import { keyOf, seededRandom } from "../stores/seeded-data.mjs";
import { PARKED } from "../stores/shapes.mjs";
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

const RARE_KEYS = 100;
const rareCases = {
  "keys by a type with 100": ({ timed }) => timed({ type: "rarity" }),
  "keys by an agent with 100": ({ timed }) => timed({ by: "visitor" }),
  "changes by a prefix with 100": ({ timed }) => timed({ prefix: "visits/" }),
};
const FILTERS = [
  ...["keys by a type with none", "keys by an agent with none", "changes by a prefix with none"],
  ...Object.keys(rareCases),
];

const findsNothing = (agent) => (scene) =>
  scene.timed({}, undefined, agent).then(
    () => Promise.reject(new Error(`${agent} claimed a task.`)),
    (error) => error.code === "not_found" || Promise.reject(error),
  );
const idleCases = {
  "task.claim by the paused": findsNothing(PARKED.paused),
  "task.claim with nothing due": findsNothing(PARKED.idle),
};

const cases = { ...everydayCases, ...rareCases, ...idleCases };
const UNDER_MS = { ...SEARCH_MS, ...Object.fromEntries(FILTERS.map((name) => [name, 50])) };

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
        times.push(await timeCase(name, cases[name], door, scene));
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
        ...(UNDER_MS[work] ? { under: UNDER_MS[work] } : { ratio: 2 }),
      });
    }
    return results;
  } finally {
    for (const { door } of sides) await door.close();
  }
}

export const flatCalls = (stores, settings) => compareSizes(stores, FLAT, settings);
export const searches = (stores, settings) => compareSizes(stores, Object.keys(SEARCH_MS), settings);

/** Keys of one agent and type from one end of the store to the other, and as many under one prefix. */
async function addRareKeys({ place, shape }) {
  const memory = await openStore(place);
  try {
    await memory.as("builder").schema.register({ name: "rarity", schema: { type: "object" } });
    for (let number = 0; number < RARE_KEYS; number++) {
      const key = `${keyOf((number * shape.keys) / RARE_KEYS)}/visited`;
      await memory.as("visitor").write({ key, value: { type: "rarity", version: 1, data: { number } } });
      await memory.as("builder").write({ key: `visits/${number}`, value: number });
    }
  } finally {
    await memory.close();
  }
}

export async function filters(stores, settings) {
  for (const store of stores) await addRareKeys(store);
  return compareSizes(stores, FILTERS, settings);
}

export async function parkedTasks(stores, settings) {
  const results = await compareSizes(stores, ["task.claim", ...Object.keys(idleCases)], settings);
  return results.map((result) => ({ ...result, work: `0 and 1,000,000 parked tasks: ${result.work}` }));
}
