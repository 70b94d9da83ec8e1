import { setTimeout as sleep } from "node:timers/promises";
import pg from "pg";
import { repeat } from "../harness/timing.mjs";
import { record } from "./workload.mjs";

/** What its documentation recommends for throughput. */
const BATCHING = { localQueue: { size: 500 }, completeJobBatchDelay: 0, failJobBatchDelay: 0 };

export async function tasks({ database, schema, inFlight, version, batching, processes = 1 }) {
  const { Logger, makeWorkerUtils, run } = await import(`graphile-worker-${version}`);
  const pgPool = new pg.Pool({ connectionString: database, max: inFlight + 2, idleTimeoutMillis: 0 });
  pgPool.on("error", console.error).on("connect", (client) => client.on("error", console.error));
  const logger = new Logger(() => (level, message) => level === "error" && console.error(message));
  const shared = { pgPool, schema, logger };
  const utils = await makeWorkerUtils(shared);
  await utils.migrate();
  const hasJobs = async () => (await pgPool.query(`SELECT FROM ${schema}._private_jobs LIMIT 1`)).rowCount > 0;
  let [runner, completed, gate, openGate] = [];
  const add = (prefix, count, lanes) => repeat(count, lanes, (n) => utils.addJob("research", record(`${prefix}-${n}`)));
  return {
    assign: (prefix, count) => add(prefix, count, inFlight),
    fill: (prefix, count) => add(prefix, count, 3),
    /** Its start is not timed. Each of its workers takes a first job, and waits with it. */
    async getReady() {
      completed = 0;
      gate = new Promise((resolve) => (openGate = resolve));
      runner = await run({
        ...shared,
        concurrency: inFlight,
        noHandleSignals: true,
        parsedCronItems: [],
        taskList: { research: () => gate.then(() => void completed++) },
        preset: { worker: batching ? BATCHING : {} },
      });
    },
    async drain() {
      openGate();
      // A job is done once its row is gone. Asking only when the handler has fallen quiet keeps the asking cheap.
      for (let seen = -1; seen !== completed || (await hasJobs()); await sleep(Math.min(5 * processes, 25)))
        seen = completed;
      return completed;
    },
    rest: () => runner.stop(),
    async close() {
      await utils.release();
      await pgPool.end();
    },
  };
}
