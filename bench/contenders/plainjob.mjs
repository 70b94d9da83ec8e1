import Database from "better-sqlite3";
import { better, defineQueue } from "plainjob";
import { record } from "./workload.mjs";

/** Its calls are synchronous, so one loop is its best. Its own worker would add a query for cron jobs to each task. */
export function tasks({ folder, durability }) {
  const database = new Database(`${folder}/queue.sqlite`);
  const queue = defineQueue({ connection: better(database) });
  // It sets NORMAL itself, which in WAL mode does not sync a commit.
  if (durability === "disk") database.pragma("synchronous = FULL");
  const assign = (prefix, count) => {
    for (let number = 0; number < count; number++) queue.add("research", record(`${prefix}-${number}`));
  };
  return {
    assign,
    fill: database.transaction(assign),
    getReady() {},
    drain() {
      for (let completed = 0; ; completed++) {
        const claim = queue.getAndMarkJobAsProcessing("research");
        if (!claim) return completed;
        JSON.parse(queue.getJobById(claim.id).data);
        queue.markJobAsDone(claim.id);
      }
    },
    rest() {},
    close: () => queue.close(),
  };
}
