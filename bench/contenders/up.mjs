// `memory-sync up` with 16 workers, in a repository of 1,000 files. Each task's program says on a pipe that it has started.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { devNull } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openMemory } from "../../dist/library/index.js";
import { quantile, sum } from "../harness/figures.mjs";
import { COMMAND, settingsOf } from "../harness/product.mjs";
import { startServer } from "../harness/programs.mjs";
import { timeOf } from "../harness/timing.mjs";

const STARTS = 20;
const IDLE_MS = 5000;

function makeRepository(folder) {
  for (let file = 0; file < 1000; file++) {
    mkdirSync(join(folder, `part-${file % 50}`), { recursive: true });
    writeFileSync(join(folder, `part-${file % 50}`, `${file}.js`), `export const line = ${file};\n`.repeat(100));
  }
  const user = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com"];
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull };
  for (const args of [
    ["init", "-q", "-b", "main"],
    ["add", "."],
    ["commit", "-qm", "Start"],
  ]) {
    execFileSync("git", [...user, ...args], { cwd: folder, env });
  }
}

export async function ours(place) {
  const { worktree = false, figure } = place;
  const [folder, pipe] = [join(place.folder, "project"), join(place.folder, "started")];
  makeRepository(folder);
  execFileSync("mkfifo", [pipe]);
  const started = new Socket({ fd: openSync(pipe, "r+"), writable: false });
  const config = join(folder, "config.json");
  const workers = { builder: { command: ["sh", "-c", 'echo > "$0"', pipe], count: 16, worktree } };
  writeFileSync(config, JSON.stringify({ sharedMemory: { ...settingsOf(place), workers } }));
  process.env.XDG_STATE_HOME = place.folder;
  const { pid, stop } = await startServer([COMMAND, "up", "--port", "0", "--json"], folder);
  const memory = await openMemory({ config });

  async function startOne() {
    const task_id = crypto.randomUUID();
    const task = { task_id, assigned_to: "builder", title: "Start", description: "" };
    const delay = await timeOf(() => Promise.all([once(started, "data"), memory.as("coordinator").task.assign(task)]));
    while ((await memory.task.show({ task_id })).task.state !== "completed") await sleep(20);
    await sleep(20);
    return delay;
  }
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
  const processorMs = () =>
    sum(readdirSync(`/proc/${pid}/task`).map((id) => Number.parseInt(read(`task/${id}/schedstat`), 10))) / 1e6;

  const figures = {
    /** The 95th percentile of milliseconds from calling task.assign to the program's first output. */
    async start() {
      const delays = [];
      while (delays.length < STARTS) delays.push(await startOne());
      return quantile(delays, 0.95);
    },
    async core() {
      const before = processorMs();
      const elapsed = await timeOf(() => sleep(IDLE_MS));
      return (100 * (processorMs() - before)) / elapsed;
    },
    async memory() {
      await sleep(IDLE_MS / 2);
      return (Number(/VmRSS:\s*(\d+)/.exec(read("status"))[1]) * 1024) / 1e6;
    },
  };
  // So that idle is measured with everything loaded.
  await startOne();
  return { round: figures[figure], close: () => Promise.all([stop(), memory.close()]) };
}
