// One round, in a process of its own: a new store, actors under faults, and then the check. It prints its result.
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openMemory } from "memory-sync";
import { startCluster } from "../../test/support/postgres-cluster.mjs";
import { check, tally } from "../check/check.mjs";
import { seeded } from "../random.mjs";
import { Actors } from "./actors.mjs";
import { now, readHistory } from "./history.mjs";
import { operatorOf } from "./operator.mjs";
import { playRestores } from "./restores.mjs";
import { Server } from "./server.mjs";
import { fillDisk } from "./small-disk.mjs";
import { readSurvivor } from "./survivor.mjs";
import { END_KEY, LEASE_MS } from "./workload.mjs";

const ACTORS = 5;
const KILLS_PER_PAUSE = 10;
const KILLS_PER_OUTAGE = 25;
const KILLS_PER_SERVER_KILL = 10;

const { backend, kills, seed, plant, folder, disk, hasSmallDisk } = JSON.parse(process.argv[2]);
const random = seeded(seed);
const cluster = backend === "postgres" ? await startCluster() : undefined;
// The checker needs the whole log.
const store = { ...(cluster ? { url: cluster.url } : { backend, path: join(disk, "store") }), history: 1_000_000 };
const actors = new Actors({ folder, seed, plant, copies: store.path });
const server = new Server(store, folder);
const operator = operatorOf({ store, folder, plant, random: seeded(`${seed} operator`) });
const counts = { kills: 0, "kills of the server": 0, pauses: 0, "full disks": 0, restarts: 0 };
const outages = [];

const cleanUps = [() => actors.killAll(), () => server.stop()];
const cleanUp = () => Promise.all(cleanUps.map((stop) => stop())).then(cluster?.stop);
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => cleanUp().then(() => process.exit(1)));

/** The same store through another folder, whose data file is a link. */
function linkedStore() {
  const [path, file] = [join(disk, "linked"), backend === "file" ? "shared_data.json" : "shared_memory.sqlite"];
  mkdirSync(path);
  symlinkSync(join(store.path, file), join(path, file));
  return { ...store, path };
}

const linked = cluster ? store : linkedStore();
let started = 0;
const startActor = () => actors.start([store, linked, { url: server.url }][started++ % 3]);

async function killServer() {
  const start = now();
  await server.stop();
  await server.start();
  counts["kills of the server"]++;
  outages.push({ start, end: now() });
}

async function outage() {
  const start = now();
  if (cluster) await cluster.restart();
  else await sleep(100 + random.below(300), fillDisk(disk)).then((free) => free());
  counts[cluster ? "restarts" : "full disks"]++;
  outages.push({ start, end: now() });
}

async function victim() {
  await actors.until("an actor to get some work done", () => actors.those("working").length > 0);
  await sleep(random.below(80));
  return random.pick(actors.those("working"));
}

/** Pauses and outages overlap with the kills. */
async function injectFaults() {
  const pauses = [];
  let lastOutage;
  for (; counts.kills < kills; counts.kills++) {
    if (counts.kills % KILLS_PER_PAUSE === 2) {
      pauses.push(actors.pause(await victim(), 2 * LEASE_MS).then(() => counts.pauses++));
    }
    if (counts.kills % KILLS_PER_OUTAGE === 5 && (cluster || hasSmallDisk)) {
      await lastOutage;
      lastOutage = outage();
    }
    if (counts.kills % KILLS_PER_SERVER_KILL === 7) {
      await sleep(random.below(80)).then(killServer);
      continue;
    }
    // Now and then it is one that may still be opening the store.
    const target = random.chance(0.1) ? await sleep(random.below(100), [...actors.running].at(-1)) : await victim();
    await actors.kill(target);
    startActor();
  }
  await Promise.all([...pauses, lastOutage]);
}

async function play() {
  await operator.startSeries();
  await server.start();
  for (let count = 0; count < ACTORS; count++) startActor();
  const leastPauses = plant === "ignored-pause" ? 4 : 1;
  let isOver = false;
  const pausing = (async () => {
    await actors.until("work to begin", () => actors.timesSaid("working") > 0);
    for (let count = 0; count < leastPauses || !isOver; count++) await operator.pauseForAWhile().then(() => sleep(750));
  })();
  const working = (async () => {
    await injectFaults();
    const isEnough = () => actors.those("working").length === ACTORS && actors.those("seasoned").length > 0;
    await actors.until("work to go on after the faults", () => isEnough() && actors.timesSaid("late") >= 3);
  })();
  await Promise.all([pausing, working.finally(() => (isOver = true))]);
  const memory = await openMemory(store);
  await memory.write({ key: END_KEY, value: true }).finally(memory.close);
  await actors.until("every watcher to see the last change", () => actors.running.size === 0);

  await server.stop();
  const survivor = await readSurvivor(store);
  const hasRestores = !cluster && [undefined, "ignored-condition", "missed-change"].includes(plant);
  const restored = hasRestores ? await playRestores(store, { folder, seed, plant }, cleanUps) : undefined;
  const run = { ...readHistory(folder), ...survivor, restored, outages, mishaps: actors.mishaps };
  const violations = check(run);
  if (violations.length > 0)
    writeFileSync(join(folder, "survivor.json"), JSON.stringify({ ...survivor, outages, chains: restored?.chains }));
  return { counts: { ...counts, ...tally(run) }, violations };
}

const broken = (error) => ({ counts, violations: [{ rule: "the round runs to its end", detail: error.stack }] });
console.log(JSON.stringify(await play().catch(broken).finally(cleanUp)));
