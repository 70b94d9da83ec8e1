// Lands one commit. The only step that lasts is the move of the branch, which is atomic, and a commit that the branch
// already holds is not merged again. So this can be killed anywhere and run again.
import { type LandSettings, mergeCommand, toSeconds } from "../../../config/fleet-settings.js";
import { recoverEarlier } from "./abandoned-worktrees.js";
import { type TaskIdentity, taskBranch, taskName } from "./branch-names.js";
import { commitMessage } from "./commit-message.js";
import { filesWithMarkers } from "./conflict-markers.js";
import { failureOf } from "./project-command.js";
import type { Repository, Tips } from "./repository.js";
import type { WorkKept } from "./save-work.js";
import { Worktree } from "./worktree.js";

export interface Landing {
  repository: Repository;
  land: LandSettings;
  task: TaskIdentity & { title: string };
  commit: string;
  signal: AbortSignal;
  log(text: string): void;
  onKept(kept: WorkKept): unknown;
  /** The last step before the branch moves. It rejects if the task is no longer to be landed. */
  confirm(): Promise<void>;
}

export interface LandingResult {
  /** `obstacle`: not the task's fault, and it takes a person to clear it. */
  is: "landed" | "conflict" | "failed" | "obstacle";
  message: string;
}

const obstacle = (message: string): LandingResult => ({ is: "obstacle", message });

export async function landCommit(landing: Landing): Promise<LandingResult> {
  const { repository, task, commit } = landing;
  const { landingBranch } = repository;
  await recoverEarlier(repository, taskName(task), landing.onKept);
  if (!(await repository.hasCommit(commit))) {
    return obstacle(
      `The commit ${commit} is not in ${repository.gitFolder}. A fleet's worktrees share one repository.`,
    );
  }
  for (;;) {
    const tips = await repository.tips(taskBranch(task));
    if (await repository.contains(tips.landed, commit)) {
      // A person may have added to the task's branch since.
      const { branch } = tips;
      if (branch && (await repository.contains(tips.landed, branch)))
        await repository.deleteBranch(taskBranch(task), branch);
      return { is: "landed", message: `${landingBranch} is at ${tips.landed?.slice(0, 12)}` };
    }
    const merged = (await checkedOut(repository)) ?? (await mergeAndCheck(landing, tips));
    if (typeof merged !== "string") return merged;
    // The check may have taken minutes.
    const since = await checkedOut(repository);
    if (since) return since;
    await landing.confirm();
    // If another lander has moved the branch, the next round merges onto its work.
    await repository.moveBranch(landingBranch, tips.landed, merged);
  }
}

async function checkedOut(repository: Repository): Promise<LandingResult | undefined> {
  const folder = await repository.checkoutOf(repository.landingBranch);
  if (folder === undefined) return undefined;
  return obstacle(`${repository.landingBranch} is checked out in ${folder}. Switch to another branch there.`);
}

/** The merge commit, if it passed. */
async function mergeAndCheck(landing: Landing, tips: Tips): Promise<string | LandingResult> {
  const { repository, task, commit } = landing;
  const { landingBranch, baseBranch } = repository;
  if (tips.base === undefined) return obstacle(repository.missingBase);
  const merged = await inWorktree(landing, tips.landed ?? tips.base, async (worktree) => {
    const baseConflict = await worktree.mergeBase(tips);
    if (baseConflict) {
      const remedy = `On ${baseBranch}, run ${mergeCommand(landing.land)} and commit the resolution.`;
      return obstacle(`${baseBranch} conflicts with ${landingBranch}. ${remedy}\n${baseConflict.description}`);
    }
    const start = await worktree.head();
    const message = commitMessage(`Land: ${task.title}`, { Task: task.task_id });
    const conflict = await worktree.merge(commit, message, "--no-ff");
    if (conflict) return conflictWith(`It conflicts with what has landed since.\n${conflict.description}`);
    const result = await worktree.head();
    const marked = await filesWithMarkers(worktree.git, start, result);
    if (marked.length > 0) return conflictWith(`Conflict markers are left in: ${marked.slice(0, 50).join(", ")}`);
    return { start, result, failure: await checkFailure(landing, worktree) };
  });
  if ("is" in merged) return merged;
  if (merged.failure === undefined) return merged.result;

  landing.log("That failed. To see whether this task is the cause, once more without its change:\n");
  const alone = await inWorktree(landing, merged.start, (worktree) => checkFailure(landing, worktree));
  if (alone === undefined) return { is: "failed", message: merged.failure };
  const subject = tips.landed === undefined ? baseBranch : `${baseBranch}, merged with ${landingBranch},`;
  return obstacle(
    `${subject} fails the check without any task's change. Commit a fix to ${baseBranch}, or correct the land settings and restart.\n${alone}`,
  );
}

const conflictWith = (message: string): LandingResult => ({ is: "conflict", message });

async function inWorktree<T>({ repository, task }: Landing, commit: string, use: (worktree: Worktree) => Promise<T>) {
  const worktree = await Worktree.create(repository, taskName(task), commit);
  return use(worktree).finally(() => worktree.remove());
}

async function checkFailure({ repository, land, signal, log }: Landing, worktree: Worktree) {
  const options = { cwd: worktree.startFolder(), env: repository.env, timeout: toSeconds(land.timeout), signal, log };
  const failure = land.prepare && (await failureOf(land.prepare, options));
  return failure ?? (land.check && (await failureOf(land.check, options)));
}
