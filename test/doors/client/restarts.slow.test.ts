import { expect, test } from "vitest";
import { backends, flagsOf } from "../../support/backends.js";
import { openForTest, serveProcess } from "../../support/server.js";
import { goBetween } from "./go-between.js";

test.each(backends)(
  "no increment is lost or doubled while a server on $name is killed again and again",
  async ({ fresh }) => {
    const flags = flagsOf(fresh());
    let server = await serveProcess(flags);
    const { url } = await goBetween(() => server);
    const memory = await openForTest({ url });
    const counts = Array.from({ length: 16 }, () => 0);
    const total = () => counts.reduce((sum, count) => sum + count);
    let isDone = false;
    const writers = counts.map(async (_, at) => {
      while (!isDone) expect((await memory.increment({ key: `n${at}` })).value).toBe(++counts[at]);
    });
    for (let kills = 0; kills < 5; kills++) {
      const before = total();
      const next = await serveProcess(flags);
      await expect.poll(total, { timeout: 60_000 }).toBeGreaterThan(before + 50);
      const killed = server;
      server = next;
      killed.child.kill("SIGKILL");
    }
    isDone = true;
    await Promise.all(writers);
    for (const [at, count] of counts.entries()) expect((await memory.read({ key: `n${at}` })).value).toBe(count);
  },
);
