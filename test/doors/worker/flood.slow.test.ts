import { expect, test } from "vitest";
import { fleet, shell } from "./fleet.js";

test("output far larger than the worker's heap is read to its end, whatever its shape", async () => {
  const { memory, assign, start, task } = await fleet();
  await assign({ task_id: undefined, tasks: ["line", "lines", "open", "stderr"].map((task_id) => ({ task_id })) });
  const script = `flood() { head -c 100000000 /dev/zero | tr '\\0' x; }
    case $MEMORY_SYNC_TASK_ID in
      line) flood;;
      lines) flood | fold -w 1000;;
      open) printf '{"blob": "'; flood;;
      stderr) flood >&2;;
    esac; echo; echo END`;
  const worker = start(["--wait", "0"], shell(script), { env: { NODE_OPTIONS: "--max-old-space-size=64" } });
  worker.child.stderr.removeAllListeners("data").resume();
  expect(await worker.ended).toMatchObject({ code: 0 });
  for (const task_id of ["line", "lines", "open", "stderr"]) {
    expect(await task(task_id)).toMatchObject({ state: "completed", message: expect.stringMatching(/END$/) });
    expect((await memory.task.log({ task_id })).cursor).toBeGreaterThan(100_000_000);
  }
});
