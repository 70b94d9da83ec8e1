// A process that backs up the folder which it has open. Each file that it closes takes its locks on that file along.
import { cp, rm } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

export async function keepCopying(from, to) {
  for (;;) {
    await sleep(Math.random() * 200, undefined, { ref: false });
    // Files come and go under it.
    await cp(from, to, { recursive: true }).catch(() => {});
    await rm(to, { recursive: true, force: true });
  }
}

// The server is given this file with --import.
if (process.env.STRESS_COPY) void keepCopying(...JSON.parse(process.env.STRESS_COPY));
