// How one round's figure is taken from a contender's processes.
import { setTimeout as sleep } from "node:timers/promises";
import { quantile, sum } from "../harness/figures.mjs";
import { timeOf } from "../harness/timing.mjs";

export const ownRound = ([member], seconds) => member.call("round", seconds);

const BATCH = 2000;
let batches = 0;

/** Tasks per second: all processes assign a batch, and then all claim and complete until none is left. */
export async function taskRound(members, seconds) {
  const all = (call) => Promise.all(members.map(call));
  let [done, elapsed] = [0, 0];
  while (elapsed < seconds * 1000) {
    elapsed += await timeOf(() => all((member) => member.call("assign", `t${++batches}`, BATCH / members.length)));
    await all((member) => member.call("getReady"));
    elapsed += await timeOf(async () => {
      const completed = sum(await all((member) => member.call("drain")));
      if (completed !== BATCH) throw new Error(`${completed} of ${BATCH} tasks were completed.`);
    });
    await all((member) => member.call("rest"));
    done += BATCH;
  }
  return (done * 1000) / elapsed;
}

/** Tasks per second, claimed and completed from a full queue. Neither filling it nor a worker's start is timed. */
export async function drainRound(members) {
  const all = (method) => Promise.all(members.map((member) => member.call(method)));
  await members[0].call("fill", `t${++batches}`, BATCH);
  await all("getReady");
  let completed = 0;
  const elapsed = await timeOf(async () => {
    completed = sum(await all("drain"));
  });
  await all("rest");
  if (completed !== BATCH) throw new Error(`${completed} of ${BATCH} tasks were completed.`);
  return (BATCH * 1000) / elapsed;
}

/** Every process runs the same round at once, and their rates add up. */
export const sharedRound = async (members, seconds) =>
  sum(await Promise.all(members.map((member) => member.call("round", seconds))));

const SIGNALS = 100;
const listening = new WeakSet();

async function startListening(waiter) {
  if (listening.has(waiter)) return;
  listening.add(waiter);
  await waiter.call("listen");
  await sleep(200);
}

/** The 99th percentile of milliseconds from calling write to waking elsewhere. Infinite if a write goes unheard. */
export async function wakeRound([writer, waiter]) {
  await startListening(waiter);
  for (let sent = 0; sent < SIGNALS; sent++) {
    await writer.call("signal");
    await sleep(2 + (sent % 7));
  }
  const delays = await waiter.call("delays");
  for (let waited = 0; delays.length < SIGNALS && waited < 1200; waited += 50) {
    await sleep(50);
    delays.push(...(await waiter.call("delays")));
  }
  return delays.length < SIGNALS ? Number.POSITIVE_INFINITY : quantile(delays, 0.99);
}

/** The percentage of a core that a waiter uses while nothing happens, over two of its slow polls. */
export async function idleRound([waiter]) {
  await startListening(waiter);
  const before = await waiter.call("processorMs");
  const elapsed = await timeOf(() => sleep(2000));
  return (100 * ((await waiter.call("processorMs")) - before)) / elapsed;
}
