// Git has one stash for all of a repository's worktrees, so what a program stashes lands on top of the user's own.
import { TASK_BRANCHES } from "./branch-names.js";
import type { Git } from "./git.js";

const STASH_BRANCHES = "fleet/stash/";

/** Moves each entry that was stashed on a task's branch to a branch of its own. */
export async function moveStashesOut(git: Git, branch: string): Promise<void> {
  const isOurs = (subject: string) => subject.startsWith(`WIP on ${branch}: `) || subject.startsWith(`On ${branch}: `);
  for (;;) {
    const listed = await git.list(["stash", "list", "--no-show-signature", "-z", "--format=%H %gs"]);
    const entries = listed.map((line) => ({
      commit: line.split(" ", 1)[0] as string,
      subject: line.replace(/^\w+ /, ""),
    }));
    const at = entries.findIndex(({ subject }) => isOurs(subject));
    const commit = entries[at]?.commit;
    if (commit === undefined) return;
    const name = `${branch.replace(TASK_BRANCHES, STASH_BRANCHES)}-${commit.slice(0, 8)}`;
    await git.run(["update-ref", `refs/heads/${name}`, commit]);
    const dropped = /\((\w+)\)$/.exec(await git.run(["stash", "drop", `stash@{${at}}`]))?.[1];
    if (dropped === undefined || dropped === commit) continue;
    // An entry can be named only by its place, and someone has just stashed or popped another.
    const subject = await git.run(["log", "-1", "--no-show-signature", "--format=%s", dropped]);
    await git.run(["stash", "store", "-m", subject, dropped]);
  }
}
