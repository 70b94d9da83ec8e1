// Memory, log size and the time to move a store, each measured in a process of its own.
import { statSync } from "node:fs";
import { openStore } from "../harness/product.mjs";
import { startRemote } from "../harness/remote.mjs";
import { repeat, timeOf } from "../harness/timing.mjs";
import { keyOf, seededValue } from "../stores/seeded-data.mjs";

const peakMegabytes = () => (process.resourceUsage().maxRSS * 1024) / 1e6;

/** The far side of `inOwnProcess`. */
export async function watchedStore(place) {
  const memory = await openStore(place);
  const values = Array.from({ length: 1000 }, (_, number) => seededValue(number, 300));
  return {
    async costOf(operation, input) {
      const ms = await timeOf(() => memory[operation](input));
      return { seconds: ms / 1000, peak: peakMegabytes() };
    },
    async afterWrites(count) {
      await repeat(count, 64, (number) => memory.write({ key: keyOf(number % 1000), value: values[number % 1000] }));
      const wal = statSync(`${place.folder}/store/shared_memory.sqlite-wal`, { throwIfNoEntry: false });
      return { memory: peakMegabytes(), wal: wal && wal.size / 1e6 };
    },
    close: () => memory.close(),
  };
}

async function inOwnProcess(place, work) {
  const { call, stop } = await startRemote(import.meta.url, "watchedStore", place);
  return work(call).finally(stop);
}

async function transferCosts(store) {
  const costOf = (place, operation, input) => inOwnProcess(place, (call) => call("costOf", operation, input));
  const copy = store.emptyPlace();
  const file = `${copy.folder}/export.jsonl`;
  return {
    export: await costOf(store.place, "export", { file }),
    import: await costOf(copy, "import", { file }),
    migrate: await costOf(copy, "migrate", { to: `${copy.folder}/migrated` }),
  };
}

/** What version 2.0.0 took for the large store, on two cores. The target is a third of that. */
const RELEASED_SECONDS = { sqlite: { import: 36, migrate: 36 }, postgres: { import: 56, migrate: 46 } };

export async function transfers(stores) {
  const [small, large] = [await transferCosts(stores[0]), await transferCosts(stores[1])];
  const pair = (name, figure) => ({ small: small[name][figure], large: large[name][figure] });
  return [
    ...Object.keys(small).map((name) => ({
      work: `${name}: peak memory`,
      ...pair(name, "peak"),
      unit: "MB",
      under: 200,
    })),
    ...Object.entries(RELEASED_SECONDS[stores[0].place.backend]).map(([name, seconds]) => ({
      work: `${name}: time`,
      ...{ ...pair(name, "seconds"), unit: "s", under: seconds / 3 },
    })),
  ];
}

export function longRun([store]) {
  return inOwnProcess(store.emptyPlace(), async (call) => {
    const [early, late] = [await call("afterWrites", 100_000), await call("afterWrites", 400_000)];
    const parts = { memory: "peak memory", ...(late.wal !== undefined && { wal: "WAL size" }) };
    return Object.entries(parts).map(([part, title]) => ({
      work: `100,000 and 500,000 writes: ${title}`,
      ...{ unit: "MB", small: early[part], large: late[part], ratio: 1.25 },
    }));
  });
}
