// One process of the fleet under stress. It works until it is killed, or its watcher sees the round's end.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openMemory } from "memory-sync";
import { seeded } from "../random.mjs";
import { keepCopying } from "./copying.mjs";
import { recorder } from "./history.mjs";
import { withPlant } from "./plants.mjs";
import { END_KEY, workload } from "./workload.mjs";

/** Calls under way at once, so that commits are grouped. */
const LANES = 3;

const { name, store, folder, seed, plant, copies } = JSON.parse(process.env.STRESS_ACTOR);
const record = recorder(folder, name);
const tell = (word) => writeSync(1, `${word}\n`);
process.stdin.on("close", () => process.exit(1)).resume();

if (copies && store.path) void keepCopying(copies, `${folder}/copy-${name}`);

let memory;
const open = async () => {
  memory = withPlant(await openMemory(store), plant, seeded(`${seed} ${name} plant`));
  return (await memory.changes({ from_now: true })).cursor;
};
let cursor;
while (cursor === undefined) {
  ({ output: cursor } = await record.call("open", {}, open));
  if (cursor === undefined) await memory?.close().then(() => (memory = undefined));
  if (cursor === undefined) await sleep(20);
}

async function lane(number) {
  const random = seeded(`${seed} ${name} ${number}`);
  const step = workload({ name: `${name}.${number}`, memory, record, random, onLateReport: () => tell("late") });
  for (let steps = 1; ; steps++) {
    await step();
    if (steps === 1) tell("working");
    if (steps === 40) tell("seasoned");
    await sleep(random.below(8));
  }
}

/** After an error, it is called again and goes on from the last change that it saw. */
async function watch({ after }) {
  for await (const change of memory.watch({ after })) {
    record.saw(`${name}@${after}`, change);
    cursor = change.revision;
    if (change.key === END_KEY) process.exit(0);
  }
}

for (let number = 0; number < LANES; number++) void lane(number);
// It starts a little in the past, so that catching up is checked too.
for (cursor = Math.max(0, cursor - 20); ; await sleep(20)) await record.call("watch", { after: cursor }, watch);
