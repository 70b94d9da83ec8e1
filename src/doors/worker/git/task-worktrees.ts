// The worktree in which an agent works on a task, and the one in which another reviews that work.
import type { Argv } from "../../../config/fleet-settings.js";
import { MemorySyncError } from "../../../errors.js";
import type { Standing } from "../held-task.js";
import type { Place } from "../workspace.js";
import { recoverEarlier } from "./abandoned-worktrees.js";
import { type TaskIdentity, taskBranch, taskName } from "./branch-names.js";
import { commitMessage } from "./commit-message.js";
import { filesWithMarkers } from "./conflict-markers.js";
import { failureOf } from "./project-command.js";
import type { Repository, Tips } from "./repository.js";
import { preparedFiles, saveAndRemove, WorkKept } from "./save-work.js";
import { Worktree } from "./worktree.js";

export interface Opening {
  repository: Repository;
  task: TaskIdentity & { title: string };
  attempt: number;
  agent: string;
  prepare: Argv | undefined;
  /** Seconds for `prepare`. */
  timeout: number | undefined;
  signal: AbortSignal;
  log(text: string): void;
  onKept(kept: WorkKept): unknown;
}

/** Only a person can free it. */
export class BranchInUse extends Error {}

const NO_STASH = "Do not use git stash, which other worktrees share.";

const unavailable = (message: string) => new MemorySyncError("unavailable", message);
const listed = (files: readonly string[]) => files.slice(0, 50).join(", ") + (files.length > 50 ? ", and more" : "");
const joined = (...notes: (string | false | undefined)[]) => notes.filter(Boolean).join("\n");

export async function openForWork(opening: Opening): Promise<Place> {
  const { repository, task, attempt, agent } = opening;
  const branch = taskBranch(task);
  await recoverEarlier(repository, taskName(task), opening.onKept);
  const tips = await repository.tips(branch);
  const checkout = tips.branch && (await repository.checkoutOf(branch));
  if (checkout) throw new BranchInUse(`${branch} is checked out in ${checkout}. Switch to another branch there.`);

  return setUp(opening, tips, undefined, async (worktree) => {
    const start = await worktree.head();
    const hasEarlierWork = tips.branch !== undefined && (await repository.hasWork(tips.branch, [start, tips.base]));
    const toResolve = hasEarlierWork ? await continueBranch(worktree, tips.branch as string, start) : undefined;
    const failure = await prepare(opening, worktree);
    // Earlier work may be what broke it, and only the agent can mend that.
    if (failure && !hasEarlierWork) throw unavailable(`A new worktree could not be prepared. ${failure}`);
    const prepared = opening.prepare ? await preparedFiles(worktree) : [];

    const head = hasEarlierWork ? await worktree.head() : start;
    if (!(await repository.moveBranch(branch, tips.branch, head))) throw unavailable(`${branch} was moved meanwhile.`);
    await worktree.git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    const message = commitMessage(task.title, { Task: task.task_id, Attempt: attempt });
    worktree.setWork({ branch, start, agent, message, prepared });
    return {
      folder: worktree.startFolder(),
      note: joined(
        `You are in a git worktree of your own, on the branch ${branch}. What you leave in it is committed for you, unless git ignores it.`,
        NO_STASH,
        hasEarlierWork && "It already holds the work of earlier attempts at this task: go on from there.",
        toResolve,
        failure && `Preparing it failed. ${failure}`,
      ),
      close: (standing) => finish(opening, worktree, standing),
    };
  });
}

/** With no submitted commit, the review sees what has landed. */
export async function openForReview(opening: Opening, commit: string | undefined): Promise<Place> {
  const { repository, task } = opening;
  if (commit !== undefined && !(await repository.hasCommit(commit))) {
    throw new Error(
      `The commit to review is not in ${repository.gitFolder}. A fleet's worktrees share one repository.`,
    );
  }
  await recoverEarlier(repository, taskName(task), opening.onKept);
  const tips = await repository.tips();
  return setUp(opening, tips, commit, async (worktree) => {
    const failure = await prepare(opening, worktree);
    return {
      folder: worktree.startFolder(),
      note: joined(
        "You are in a git worktree that holds the work to review. Any edits that you make in it are dropped.",
        NO_STASH,
        commit ? await describeChange(worktree, tips) : "The task submitted no change to these files.",
        failure && `Preparing it failed. ${failure}`,
      ),
      close: () => worktree.remove().then(() => undefined),
    };
  });
}

/** Makes a worktree at `commit`, or else at what has landed with the base merged in, and removes it if `use` fails. */
async function setUp(
  opening: Opening,
  tips: Tips,
  commit: string | undefined,
  use: (made: Worktree) => Promise<Place>,
) {
  const { repository, task } = opening;
  const start = commit ?? tips.landed ?? tips.base;
  if (start === undefined) throw unavailable(repository.missingBase);
  const worktree = await Worktree.create(repository, taskName(task), start);
  try {
    // The landing branch itself takes the base only with a check. A conflict with it is the lander's to report.
    if (commit === undefined) await worktree.mergeBase(tips);
    return await use(worktree);
  } catch (error) {
    await worktree.remove();
    throw error;
  }
}

/** Goes to the task's branch and merges `start` into it. Says what is left to resolve, if anything. */
async function continueBranch(worktree: Worktree, tip: string, start: string): Promise<string | undefined> {
  await worktree.resetTo(tip);
  const marked = await filesWithMarkers(worktree.git, start, tip);
  // Another merge would put markers inside markers.
  if (marked.length > 0) return `A merge was left unfinished. Resolve the conflict markers in: ${listed(marked)}`;
  const conflict = await worktree.merge(start, `Merge ${worktree.repository.landingBranch}`, "--no-ff");
  if (!conflict) return undefined;
  const advice = "Edit them so that both changes are kept and no conflict markers remain. You need not run git.";
  return `A merge of what others have landed is begun, with conflicts in: ${listed(conflict.files)}\n${conflict.description}\n${advice}`;
}

async function describeChange({ git }: Worktree, { landed, base }: Tips): Promise<string> {
  const range = ["--no-merges", "HEAD", "--not", ...new Set([landed, base].flatMap((tip) => tip?.slice(0, 12) ?? []))];
  const files = await git.list(["log", "--no-show-signature", "--format=", "--name-only", "-z", ...range, "--"]);
  return `It changes: ${listed([...new Set(files)])}\nTo see how: git log -p ${range.join(" ")}`;
}

async function prepare({ repository, prepare, timeout, signal, log }: Opening, worktree: Worktree) {
  return prepare && failureOf(prepare, { cwd: worktree.startFolder(), env: repository.env, timeout, signal, log });
}

async function finish({ onKept }: Opening, worktree: Worktree, standing: Standing["is"]) {
  const isFinished = standing === "reported";
  const wasRemoved = !worktree.exists;
  const branch = await saveAndRemove(worktree, isFinished).catch(async (error) => {
    if (error instanceof WorkKept) await onKept(error);
    throw error;
  });
  if (wasRemoved && isFinished) throw new Error(`The worktree ${worktree.folder} was removed while the program ran.`);
  return branch;
}
