import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openMemory } from "../../../src/index.js";
import { startCommand } from "../../support/command.js";
import { repository, writeFiles } from "../../support/repository.js";

/** A scripted agent: it runs the shell script that `assign` was given for its task. */
export const obedient = ["sh", "-c", 'eval "$(cat "$SCRIPTS/$MEMORY_SYNC_TASK_ID")"'];

export const eventually = (look) => expect.poll(look, { timeout: 50_000, interval: 25 });

/** A repository with this config committed in it. */
export async function project(sharedMemory, files = { "notes.txt": "one\n" }) {
  const repo = repository({
    ...files,
    "config.json": JSON.stringify({ sharedMemory: { backend: "sqlite", ...sharedMemory } }),
  });
  const memory = await openMemory({ config: join(repo.folder, "config.json") });
  onTestFinished(() => memory.close());
  const place = { cwd: repo.folder, env: { ...repo.env, SCRIPTS: repo.root } };

  function start(line, env = {}) {
    const started = startCommand(line, { ...place, env: { ...place.env, ...env } });
    onTestFinished(() => started.child.kill("SIGKILL") && started.ended);
    return started;
  }
  async function up(env) {
    const started = start(["up", "--port", "0"], env);
    const [, url, token] = await started.printed(/(http:\S+)\/#token=(\S+)/);
    return { ...started, url, token, stop: (signal = "SIGINT") => started.child.kill(signal) && started.ended };
  }
  function assign(task_id, script, more = {}, by = "lead") {
    writeFiles(repo.root, { [task_id]: script });
    return memory.as(by).task.assign({ task_id, title: task_id, description: "", assigned_to: "builder", ...more });
  }
  const task = async (task_id) => (await memory.task.show({ task_id })).task;
  const reaches = async (id, state) => {
    await eventually(async () => (await task(id)).state).toBe(state);
    return task(id);
  };
  const notices = async () =>
    (await memory.as("operator").mail.inbox()).messages.map(({ subject, body }) => `${subject}: ${body}`);
  return { ...repo, memory, place, start, up, assign, task, reaches, notices };
}
