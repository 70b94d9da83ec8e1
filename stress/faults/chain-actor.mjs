// A process at work while the store is restored. Each of its writes names the value that it read and means to replace.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { openMemory } from "memory-sync";
import { seeded } from "../random.mjs";
import { recorder } from "./history.mjs";
import { withPlant } from "./plants.mjs";

const key = "chain";
const { name, store, folder, seed, plant } = JSON.parse(process.env.STRESS_ACTOR);
const record = recorder(folder, name);
const random = seeded(`${seed} ${name} chain`);
const tell = (word) => writeSync(1, `${word}\n`);
process.stdin.on("close", () => process.exit(1)).resume();

const memory = withPlant(await openMemory({ ...store, onNotice: () => tell("notice") }), plant, random);
const builder = memory.as("builder");

async function watch() {
  for (let count = 0; ; count++) {
    const follow = async () => {
      const { cursor } = await memory.changes({ from_now: true });
      for await (const { revision, value } of memory.watch({ after: cursor, prefix: key })) {
        record.saw(`${name}.${count}@${cursor}`, { revision, key: value });
      }
    };
    await record.call("watch", {}, follow);
    await sleep(10);
  }
}

void watch();
for (let count = 0; ; count++) {
  const { output, error } = await record.call("read", { key }, builder.read);
  // Some hold their revision for long enough that it could be given again.
  await sleep(random.below(random.chance(0.1) ? 300 : 10));
  if (!output && error !== "not_found") continue;
  const value = { token: `${name}-${count}`, replaces: output?.value.token };
  const written = await record.call("write", { key, value, if_revision: output?.revision ?? 0 }, builder.write);
  if (written.output) tell("wrote");
}
