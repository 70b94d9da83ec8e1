import type { Static } from "typebox";
import { HOST_NAMES } from "../../../config/fleet-settings.js";
import { invalid, MemorySyncError } from "../../../errors.js";
import { DEFAULT_LEASE_MS } from "../../../fleet/tasks/task.js";
import { duration, flag, positiveDuration } from "../../../operations/operation.js";
import { explain } from "../../../schemas/explain.js";
import { didYouMean } from "../../../schemas/issues.js";
import { nearest } from "../../../schemas/nearest.js";
import { plainCommand } from "../../worker/plain-command.js";
import type { Program } from "../../worker/program.js";
import { defineCommand } from "../command.js";
import type { Invocation } from "../invocation.js";
import { safeLines } from "../render/safe-text.js";
import { describeWorkEvent } from "../render/work-events.js";
import { workerEnvironment } from "../worker-environment.js";
import { workInRepository } from "./work-worktree.js";

const input = {
  type: "object",
  properties: {
    command: {
      type: "array",
      items: { type: "string" },
      minItems: 1,
      description: "The program and its arguments, or a host's arguments",
    },
    host: { type: "string", enum: HOST_NAMES, description: "A coding agent to run, in place of a program" },
    instructions: { type: "string", description: "With --host: added to its prompt" },
    verdict: {
      type: "string",
      enum: ["record", "exit-code"],
      description: "What gives a review's verdict (default record)",
    },
    timeout: positiveDuration("Stop a run after this long (default: the task's own timeout, or else 2h)"),
    stall: positiveDuration("Stop a run after this long with no output or report"),
    worktree: flag("Give each task a git branch and worktree, and land finished work"),
    concurrency: { type: "integer", minimum: 1, maximum: 256, description: "Tasks at a time (default 1)" },
    once: flag("Wait for one task, do it, and exit"),
    wait: duration("Exit after this long with nothing to do; 0 drains the queue"),
    lease: positiveDuration("How long a task stays held if this worker dies (default 30m)"),
  },
} as const;

export const command = defineCommand({
  summary: "Run a program on each task that an agent can claim, and report the result.",
  input,
  positional: ["command"],
  examples: [
    "work --agent builder --concurrency 4 -- python3 build.py",
    "work --agent auditor --verdict exit-code -- npm test",
  ],
  async run(invocation, given) {
    const issues = explain(input, given);
    if (issues.length > 0) throw invalid("The input to work is not valid", issues);
    const { agent } = invocation;
    if (agent === undefined) throw new MemorySyncError("usage", "Say who works: --agent NAME or MEMORY_SYNC_AGENT.");
    const { concurrency = 1, once = false, lease = DEFAULT_LEASE_MS / 1000, wait, timeout, stall } = given;
    const unheard = new AbortController();
    const signal = AbortSignal.any([invocation.signal, unheard.signal]);
    await introduce(invocation, agent);

    const claims = await workInRepository(invocation, given.worktree ?? false, {
      ...{ agent, concurrency, once, lease, wait, timeout, stall, signal },
      program: await programOf(invocation, agent, given),
      env: await workerEnvironment(invocation),
      onNotice: (message) => invocation.notice(message),
      onEvent(event) {
        try {
          if (invocation.flags.json) invocation.printJson(event);
          else invocation.print(describeWorkEvent(event));
        } catch (error) {
          // With stdout gone, the worker stops as it does for a signal, and strands no task.
          unheard.abort(error);
        }
      },
    });
    unheard.signal.throwIfAborted();
    if (once && claims === 0 && !signal.aborted) {
      throw new MemorySyncError("not_found", `There is nothing for ${agent} to claim.`);
    }
  },
});

async function programOf(invocation: Invocation, agent: string, given: Static<typeof input>): Promise<Program> {
  const { command: [name, ...args] = [], host, instructions, verdict } = given;
  if (host && verdict)
    throw new MemorySyncError("usage", "A host gives its verdict through the tools. Leave out --verdict.");
  if (host) {
    const { workerHost } = await import("./work-host.js");
    return workerHost(invocation, agent, { host, args: given.command, instructions });
  }
  if (name === undefined) throw new MemorySyncError("usage", "COMMAND is missing. Give a program after --, or --host.");
  if (instructions !== undefined) throw new MemorySyncError("usage", "--instructions is for --host. Leave it out.");
  return plainCommand([name, ...args], {
    verdict,
    onStderr: (text) => invocation.terminal.stderr.write(safeLines(text)),
  });
}

/** Fails at once on a wrong address, and points out the two slips that would look like an empty queue. */
async function introduce(invocation: Invocation, agent: string): Promise<void> {
  const { agents } = await invocation.call("agent.list", {});
  invocation.noteMissingStore();
  const known = agents.flatMap(({ id, roles }) => [id, ...roles]);
  if (known.includes(agent)) return;
  const hint = didYouMean(nearest(agent, known));
  invocation.notice(`warning: ${agent} is not a known agent, so it gets no tasks until it is registered.${hint}`);
}
