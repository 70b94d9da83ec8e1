import { openStore } from "../harness/product.mjs";
import { inParallel, repeat } from "../harness/timing.mjs";
import { assignment, keyValueContender } from "./workload.mjs";

export async function keys(options) {
  const memory = await openStore(options);
  const coordinator = memory.as("coordinator");
  return keyValueContender(options, {
    write: (key, value) => coordinator.write({ key, value, schema: "task_assignment" }),
    read: async (key) => (await coordinator.read({ key })).value,
    close: () => memory.close(),
  });
}

export async function fillStore(place) {
  await (await keys(place)).close();
}

export async function tasks({ inFlight, claimNext, ...place }) {
  const memory = await openStore(place);
  const [coordinator, research] = [memory.as("coordinator"), memory.as("research")];
  const nothingLeft = (error) => {
    if (error.code !== "not_found") throw error;
  };
  return {
    assign: (prefix, count) => repeat(count, inFlight, (n) => coordinator.task.assign(assignment(`${prefix}-${n}`))),
    fill: (prefix, count) =>
      coordinator.task
        .assign({ tasks: Array.from({ length: count }, (_, n) => assignment(`${prefix}-${n}`)) })
        .then(() => {}),
    getReady() {},
    async drain() {
      let completed = 0;
      const claim = () => research.task.claim().catch(nothingLeft);
      await inParallel(inFlight, async () => {
        for (let held = await claim(); held; ) {
          const report = { task_id: held.task.task_id, attempt: held.attempt, status: "completed", message: "Done" };
          const { task, next_claim } = await research.task.update(claimNext ? { ...report, claim_next: true } : report);
          if (task.state === "completed") completed++;
          held = claimNext ? next_claim : await claim();
        }
      });
      return completed;
    },
    rest() {},
    close: () => memory.close(),
  };
}
