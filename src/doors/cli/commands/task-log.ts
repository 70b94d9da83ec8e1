import { setTimeout as sleep } from "node:timers/promises";
import { logOperations } from "../../../operations/logs.js";
import { flag } from "../../../operations/operation.js";
import type { InputOf, OutputOf } from "../../../operations/table.js";
import type { Command } from "../command.js";
import type { Invocation } from "../invocation.js";
import { safeLine, safeLines } from "../render/safe-text.js";

type Log = OutputOf<"task.log">;

const { summary, input, positional } = logOperations["task.log"];

export const command: Command<InputOf<"task.log"> & { follow?: boolean }> = {
  summary,
  positional,
  input: {
    ...input,
    properties: { ...input.properties, follow: flag("Go on printing until the task, or the attempt named, has ended") },
  },
  examples: ["task log fix-login --follow"],
  async run(invocation, { follow, ...query }) {
    const { task_id } = query;
    let log = await invocation.call("task.log", query);
    if (!follow) {
      if (invocation.flags.json) return invocation.printJson(log);
      if (log.agent === null) invocation.notice("There is no log: nothing was printed, or it is no longer kept.");
      return show(invocation, log);
    }
    for (;;) {
      show(invocation, log);
      const { attempt, cursor: after } = log;
      if (log.live) log = await invocation.call("task.log", { task_id, attempt, after, wait: 25 });
      else if (query.attempt !== undefined || !(await hasAttemptAfter(invocation, log))) return;
      else log = await invocation.call("task.log", { task_id, attempt: attempt + 1 });
    }
  },
};

/** Waits for the next claim. False once the task has ended. */
async function hasAttemptAfter(invocation: Invocation, { task_id, attempt }: Log): Promise<boolean> {
  for (;;) {
    const { task } = await invocation.call("task.show", { task_id });
    if (task.attempt > attempt) return true;
    if (["completed", "failed", "cancelled"].includes(task.state)) return false;
    await sleep(500, undefined, { signal: invocation.signal }).catch(() => invocation.signal.throwIfAborted());
  }
}

function show(invocation: Invocation, log: Log): void {
  const { text, omitted, cursor, attempt, agent } = log;
  if (text === "") return;
  if (invocation.flags.json) return void invocation.printJson(log);
  if (cursor === omitted + text.length) invocation.notice(safeLine(`Attempt ${attempt}, by ${agent}`));
  if (omitted > 0) invocation.notice(`${omitted} characters are no longer kept.`);
  invocation.terminal.stdout.write(safeLines(text));
}
