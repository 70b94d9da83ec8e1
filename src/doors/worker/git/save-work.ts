// Commits what a program left in its worktree, and only then removes the folder.
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../../errors.js";
import { shellWords } from "../../../text/shell-words.js";
import type { Branch } from "../workspace.js";
import { authorFor } from "./git.js";
import { moveStashesOut } from "./stashes.js";
import { editedSubmodules } from "./submodules.js";
import type { Work, Worktree } from "./worktree.js";

/** Some edits could not be committed, so their folder is left to a person. */
export class WorkKept extends Error {
  constructor(
    readonly folder: string,
    reason: string,
  ) {
    const removal = shellWords(["git", "worktree", "remove", "--force", folder]);
    super(`${reason}\nThe worktree is kept at ${folder}. When you are done with it: ${removal}`);
  }
}

/**
 * Resolves to the branch, if it holds any work. `isFinished`: its agent said that the work is done, so a conflict that
 * it left as it was counts as resolved.
 */
export async function saveAndRemove(worktree: Worktree, isFinished: boolean): Promise<Branch | undefined> {
  const { work, repository } = worktree;
  if (!work || !worktree.exists) return worktree.remove().then(() => undefined);
  try {
    await save(worktree, work, isFinished);
  } catch (error) {
    await worktree.keep();
    throw new WorkKept(worktree.folder, `Not all of the work could be committed. ${messageOf(error)}`);
  }
  try {
    // If it fails, the entries are still in the stash.
    await moveStashesOut(worktree.git, work.branch).catch(() => {});
    worktree.setWork(undefined);
    const { landed, base, branch: commit } = await repository.tips(work.branch);
    if (commit === undefined) return undefined;
    if (await repository.hasWork(commit, [landed, base, work.start])) return { name: work.branch, commit };
    // Before the worktree goes, which is what the task's next holder waits for.
    await worktree.git.run(["update-ref", "--no-deref", "HEAD", commit]);
    await repository.deleteBranch(work.branch, commit);
    return undefined;
  } finally {
    await worktree.remove();
  }
}

const modifiedAt = (worktree: Worktree, path: string) =>
  lstatSync(join(worktree.folder, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

async function listFiles(worktree: Worktree, which: "--others" | "--modified"): Promise<Work["prepared"]> {
  const paths = await worktree.git.list(["ls-files", which, "--exclude-standard", "-z"]);
  return paths.map((path) => [path, modifiedAt(worktree, path)]);
}

/** What `prepare` has just made, changed or deleted, so that it is not committed as the agent's work. */
export async function preparedFiles(worktree: Worktree): Promise<Work["prepared"]> {
  // The files of a merge that is begun are the agent's to resolve.
  const conflicted = new Set(await worktree.unmergedFiles());
  const changed = (await listFiles(worktree, "--modified")).filter(([path]) => !conflicted.has(path));
  return [...(await listFiles(worktree, "--others")), ...changed];
}

async function save(worktree: Worktree, work: Work, isFinished: boolean): Promise<void> {
  const { git, repository } = worktree;
  // The program may have been killed in the middle of a git command.
  rmSync(join(worktree.gitFolder, "index.lock"), { force: true });
  const prepared = new Map(work.prepared);
  const added = (await listFiles(worktree, "--others"))
    .filter(([path, time]) => prepared.get(path) !== time)
    .map(([path]) => path);
  // Git lists a nested repository as a folder, and would commit a pointer to it and none of its files.
  const nested = [...added.filter((path) => path.endsWith("/")), ...(await editedSubmodules(worktree))];
  const changed = prepared.size > 0 ? await listFiles(worktree, "--modified") : [];
  const exclusions = changed.flatMap(([path, time]) =>
    prepared.get(path) === time ? `:(exclude,literal)${path}` : [],
  );
  if (exclusions.length === 0) await git.run(["add", "--update"]);
  else
    await git.run(["--no-literal-pathspecs", "add", "--update", "--pathspec-from-file=-", "--pathspec-file-nul"], {
      stdin: exclusions.join("\0"),
    });
  const files = added.filter((path) => !path.endsWith("/"));
  if (files.length > 0)
    await git.run(["update-index", "--add", "--replace", "-z", "--stdin"], { stdin: files.join("\0") });
  const tree = await git.run(["write-tree"]);

  const { branch: tip } = await repository.tips(work.branch);
  const names = ["HEAD", "MERGE_HEAD", "HEAD^{tree}", "AUTO_MERGE"];
  const found = await git.run(["cat-file", "--batch-check=%(objectname)"], { stdin: `${names.join("\n")}\n` });
  const [head = tip ?? work.start, merging, headTree, conflicted] = found
    .split("\n")
    .map((id) => (id.includes(" ") ? undefined : id));
  // The next attempt begins the same merge again, and is told of its conflicts.
  const isUntouchedMerge = merging !== undefined && tree === conflicted && !isFinished;
  const hasEdits = !isUntouchedMerge && (tree !== headTree || merging !== undefined);
  if (hasEdits || head !== tip) {
    // The program may have left the branch. Its tip stays a parent, so that no commit is lost.
    const parents = new Set([head, merging, tip && !(await repository.contains(head, tip)) ? tip : undefined]);
    const flags = [...parents].flatMap((parent) => (parent ? ["-p", parent] : []));
    const options = { stdin: work.message, author: authorFor(work.agent) };
    const commit = await git.run(["commit-tree", "--no-gpg-sign", ...flags, tree], options);
    if (!(await repository.moveBranch(work.branch, tip, commit)))
      throw new Error(`${work.branch} was moved meanwhile.`);
  }
  if (nested.length > 0)
    throw new Error(`A branch cannot hold changes inside another repository: ${nested.join(", ")}.`);
}
