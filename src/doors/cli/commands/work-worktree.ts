// `work` in a git repository. With --worktree it lands finished branches too, so that it needs no `up` beside it.

import { findStore } from "../../../config/find-store.js";
import { LANDING, mergeCommand } from "../../../config/fleet-settings.js";
import { hasCode } from "../../../errors.js";
import { FleetRepository } from "../../worker/git/fleet-repository.js";
import { withoutGitLocation } from "../../worker/git/git.js";
import type { LandingEvent } from "../../worker/git/lander.js";
import { OperatorNotices } from "../../worker/git/operator-notices.js";
import { work } from "../../worker/work.js";
import type { WorkOptions } from "../../worker/work-options.js";
import type { Invocation } from "../invocation.js";
import { describeAgentEvent } from "../render/agent-events.js";

/** Resolves to the number of claims. */
export async function workInRepository(
  invocation: Invocation,
  worktree: boolean,
  options: WorkOptions,
): Promise<number> {
  const { terminal, flags, program } = invocation;
  const { onNotice } = options;
  const [connection, found] = [
    await invocation.connect(),
    await findStore(invocation.findOptions, invocation.terminal),
  ];
  const repository = new FleetRepository(terminal.cwd, found, terminal.env, new OperatorNotices(connection, onNotice));
  const workspace = repository.workspaceFor({ worktree });
  if (!worktree) return work(connection, { ...options, workspace });

  await repository.recover();
  const [finish, broken] = [new AbortController(), new AbortController()];
  const signal = AbortSignal.any([options.signal, broken.signal]);
  function onEvent(landing: LandingEvent): void {
    const event = { agent: LANDING, ...landing };
    try {
      if (flags.json) invocation.printJson(event);
      else invocation.print(describeAgentEvent(event));
    } catch (error) {
      broken.abort(error);
    }
  }
  const landers = `${program} up, or ${program} work --worktree,`;
  const landing = repository.land(connection, { signal, finish: finish.signal, onEvent, onNotice }).catch((error) => {
    if (!hasCode(error, "forbidden")) return broken.abort(error);
    onNotice(`This token cannot act as ${LANDING}. Finished work waits for ${landers} run on the store itself.`);
  });
  const env = withoutGitLocation(options.env);
  const claims = await work(connection, { ...options, workspace, signal, env }).finally(() => {
    finish.abort();
    return landing;
  });
  broken.signal.throwIfAborted();
  if (claims === 0 || signal.aborted) return claims;

  const { tasks } = await invocation.call("task.list", { state: "in_review" });
  if (tasks.some(({ branch }) => branch)) onNotice(`Some work is still in review. ${landers} lands it once it passes.`);
  if (!flags.json) invocation.print(`Take what has landed with: ${mergeCommand(found.settings.land)}`);
  return claims;
}
