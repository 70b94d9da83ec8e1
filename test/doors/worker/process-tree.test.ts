import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { describe, expect, onTestFinished, test } from "vitest";
import { listByProc, listByPs } from "../../../src/doors/worker/process-tree.js";
import { eventually, fleet, isRunning, shell } from "./fleet.js";

const has = (program) => spawnSync("sh", ["-c", `command -v ${program}`]).status === 0;

const daemon = `(setsid sh -c 'echo $$ > pid; exec sleep 600' </dev/null >/dev/null 2>&1 &); until [ -s pid ]; do sleep 0.01; done`;

describe.skipIf(!has("setsid"))("a child that left its group and its parent", () => {
  test("ends when the program exits, and another run's does not", async () => {
    const { assign, start, pid, task } = await fleet();
    await assign({ task_id: "other" });
    const script = `if [ "$MEMORY_SYNC_TASK_ID" = t ]; then ${daemon}; else ${daemon.replaceAll("pid", "other")}; sleep 600; fi`;
    start(["--concurrency", "2"], shell(script));
    const other = await pid("other");
    await assign();
    await eventually(task).toMatchObject({ state: "completed" });
    expect([isRunning(await pid("pid")), isRunning(other)]).toEqual([false, true]);
  });

  test("ends when the worker is killed", async () => {
    const { assign, start, pid } = await fleet();
    await assign();
    const worker = start([], shell(`${daemon}; sleep 600`));
    const sleeper = await pid("pid");
    worker.child.kill("SIGKILL");
    await eventually(() => isRunning(sleeper)).toBe(false);
  });
});

test.skipIf(!has("setsid"))("a child with a group and an environment of its own is found by its parent", async () => {
  const { assign, start, pid } = await fleet();
  await assign();
  const worker = start([], shell(`env -i setsid sh -c 'echo $$ > pid; exec sleep 600' & wait`));
  const sleeper = await pid("pid");
  worker.child.kill("SIGTERM");
  await worker.ended;
  expect(isRunning(sleeper)).toBe(false);
});

test.skipIf(!has("ps") || process.platform !== "linux")("ps tells what /proc does", async () => {
  const child = spawn("sleep", ["600"], { detached: true, env: { PATH: process.env.PATH, TELLTALE: "7" } });
  onTestFinished(() => void child.kill());
  await once(child, "spawn");
  const row = {
    pid: child.pid,
    parent: process.pid,
    group: child.pid,
    environment: expect.stringMatching(/TELLTALE=7[\0 ]/),
  };
  expect(listByProc()).toContainEqual(row);
  expect(await listByPs()).toContainEqual(row);
});
