import PgBoss from "pg-boss";
import { record } from "./workload.mjs";

/** Its own `work` sleeps half a second between jobs, so it is driven by its calls, as fast as they go. */
export async function tasks({ database, schema }) {
  const boss = new PgBoss({ connectionString: database, schema, max: 2, supervise: false, schedule: false });
  await boss.on("error", console.error).start();
  await boss.createQueue("research");
  const jobOf = (id) => ({ name: "research", data: record(id) });
  return {
    fill: (prefix, count) => boss.insert(Array.from({ length: count }, (_, n) => jobOf(`${prefix}-${n}`))),
    getReady() {},
    async drain() {
      for (let completed = 0; ; completed++) {
        const [job] = await boss.fetch("research");
        if (!job) return completed;
        await boss.complete("research", job.id);
      }
    },
    rest() {},
    close: () => boss.stop({ graceful: false }),
  };
}
