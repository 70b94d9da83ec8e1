import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openMemory } from "../../../src/index.js";
import { flagsOf } from "../../support/backends.js";
import { commandPath, startCommand } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

export const eventually = (probe) => expect.poll(probe, { timeout: 20_000, interval: 25 });
export const shell = (script) => ["sh", "-c", script];
export const printing = (...lines) => [
  "printf",
  "%s\\n",
  ...lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))),
];

/** A process that has ended counts as gone even before its parent has reaped it. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** A store, a working folder, and real `memory-sync work` processes on them. */
export async function fleet(store = { path: scratchFolder(), backend: "sqlite" }) {
  const memory = await openMemory(store);
  onTestFinished(() => memory.close());
  const folder = scratchFolder();

  function start(flags, command, { agent = "builder", where = flagsOf(store), env = {} } = {}) {
    const line = ["work", ...where, "--agent", agent, ...flags, "--", ...command];
    const worker = startCommand(line, { cwd: folder, env: { CLI: commandPath, NODE: process.execPath, ...env } });
    onTestFinished(() => void worker.child.kill("SIGKILL"));
    return worker;
  }

  const show = (task_id = "t") => memory.task.show({ task_id });
  const file = (name) => (existsSync(join(folder, name)) ? readFileSync(join(folder, name), "utf8") : "");
  return {
    memory,
    folder,
    start,
    file,
    task: async (id) => (await show(id)).task,
    events: async (id) => (await show(id)).timeline.map(({ event }) => event),
    assign: (fields) =>
      memory
        .as("coordinator")
        .task.assign({ task_id: "t", assigned_to: "builder", title: "Build", description: "", ...fields }),
    once: (command, options) => start(["--once"], command, options).ended,
    /** The pid that the command wrote to this file. */
    async pid(name) {
      await eventually(() => file(name)).toMatch(/^\d+\n$/);
      return Number(file(name));
    },
  };
}
