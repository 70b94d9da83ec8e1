import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Git } from "./git.js";
import type { Worktree } from "./worktree.js";

/** Submodules with edits, or with commits that exist nowhere else. */
export async function editedSubmodules({ git, folder, repository }: Worktree): Promise<string[]> {
  if (!existsSync(join(folder, ".gitmodules"))) return [];
  const edited: string[] = [];
  for (const entry of await git.list(["ls-files", "--stage", "-z"])) {
    if (!entry.startsWith("160000 ")) continue;
    const path = entry.slice(entry.indexOf("\t") + 1);
    const inner = join(folder, path);
    const names = existsSync(inner) ? readdirSync(inner) : [];
    if (names.includes(".git") ? await hasOwnWork(new Git(inner, repository.env)) : names.length > 0) edited.push(path);
  }
  return edited;
}

async function hasOwnWork(git: Git): Promise<boolean> {
  const edits = await git.run(["status", "--porcelain", "--untracked-files=normal"]);
  const unpublished = await git.run(["rev-list", "-n1", "HEAD", "--not", "--remotes", "--tags"]);
  return edits + unpublished !== "";
}
