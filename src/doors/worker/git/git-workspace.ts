// Gives a worker's claims their worktrees.
import { type LandSettings, toSeconds, type WorkerSettings } from "../../../config/fleet-settings.js";
import { hasCode, messageOf } from "../../../errors.js";
import type { Workspace } from "../workspace.js";
import type { OperatorNotices } from "./operator-notices.js";
import type { Repository } from "./repository.js";
import { BranchInUse, openForReview, openForWork } from "./task-worktrees.js";

export interface GitWorkspaceOptions extends Pick<WorkerSettings, "worktree" | "prepare"> {
  /** Called only when a claim needs a worktree. */
  repository(): Promise<Repository>;
  land: LandSettings;
  notices: OperatorNotices;
}

/** Without `worktree`, only the review of a submitted branch gets one: in any other folder it would judge other code. */
export function gitWorkspace({ worktree = false, prepare, repository, land, notices }: GitWorkspaceOptions): Workspace {
  return {
    submits: worktree,
    async open({ task, attempt, review }, { agent, call, log, signal }) {
      if (!worktree && !(review && task.branch)) return undefined;
      const opening = {
        ...{ task, attempt, agent, log, signal, onKept: notices.kept },
        repository: await repository(),
        prepare: prepare ?? land.prepare,
        timeout: toSeconds(land.timeout),
      };
      if (review) return openForReview(opening, task.branch?.commit);
      const place = await openForWork(opening).catch(async (error) => {
        const message = messageOf(error);
        if (error instanceof BranchInUse) {
          await call("task.update", { task_id: task.task_id, attempt, status: "blocked", message });
        } else if (hasCode(error, "unavailable")) await notices.raise("worktree", "Tasks cannot start", message);
        throw error;
      });
      await notices.clear("worktree").catch(() => {});
      return place;
    },
  };
}
