import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { hosts } from "../../../src/doors/worker/hosts/list.js";
import { openMemory } from "../../../src/index.js";
import { shellWords } from "../../../src/text/shell-words.js";
import { sealedMachine, writeInto } from "./sealed-machine.js";

export const EVENTUALLY = { timeout: 120_000, interval: 100 };

/** The project's store, as a coordinator outside the machine sees it. */
export async function storeOf({ project }) {
  const store = await openMemory({ config: join(project, "config.json") });
  onTestFinished(() => store.close());
  const memory = store.as("coordinator");
  return {
    memory,
    assign: (task) => memory.task.assign({ assigned_to: "builder", title: "Greet", description: "Say hello", ...task }),
    show: (task_id = "t1") => memory.task.show({ task_id }),
  };
}

/** A machine whose project has a store, and in it the task `t1` for `builder`. */
export async function fleetOn(script, { settings, task } = {}) {
  const machine = await sealedMachine(script);
  const sharedMemory = { backend: "sqlite", agents: ["coordinator", "builder", "auditor"], ...settings };
  writeInto(machine.project, { "config.json": { sharedMemory } });
  const store = await storeOf(machine);
  await store.assign({ task_id: "t1", ...task });

  function startWork(
    host,
    { agent = "builder", flags = "--once", may = { edit: true }, args = hosts[host].allow(may), ...options } = {},
  ) {
    const line = `exec memory-sync work --json --agent ${agent} --host ${host} ${flags} -- ${shellWords(args)}`;
    const { child, output, ended } = machine.start(line, options);
    const events = () =>
      output.stdout
        .split("\n")
        .slice(0, -1)
        .map((text) => JSON.parse(text));
    return { child, events, ended: ended.then((end) => ({ ...end, events: events(), last: events().at(-1) })) };
  }

  /** Serves the store, and gives the environment of an agent with a token. */
  async function serve(agent) {
    const { token } = await store.memory.token.create({ agent_id: agent });
    const { output } = machine.start("exec memory-sync serve");
    await expect.poll(() => output.stdout, EVENTUALLY).toContain("Listening");
    return { MEMORY_SYNC_TOKEN: token };
  }
  const serverUrl = "http://127.0.0.1:8080";
  return { ...machine, ...store, serve, serverUrl, startWork, work: (host, options) => startWork(host, options).ended };
}

/** Every file under a folder, with its text. Not a store's: closing one would drop this process's SQLite locks. */
export function filesIn(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files
    .map(({ parentPath, name }) => join(parentPath, name))
    .filter((path) => !path.includes("/shared_memory/"));
  return Object.fromEntries(paths.map((path) => [path.slice(folder.length + 1), readFileSync(path, "utf8")]));
}
