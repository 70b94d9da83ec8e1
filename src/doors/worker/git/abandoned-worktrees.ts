// Saves and removes the worktrees that dead workers left.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GRACE_MS } from "../command.js";
import type { Repository } from "./repository.js";
import { saveAndRemove, WorkKept } from "./save-work.js";
import { recordsFolder, Worktree } from "./worktree.js";

/** A live worker that has lost its task takes this long to notice, stop its program and save. */
const PATIENCE_MS = GRACE_MS + 5000;

type OnKept = (kept: WorkKept) => unknown;

function recordNames(repository: Repository): string[] {
  const folder = recordsFolder(repository);
  return existsSync(folder) ? readdirSync(folder).filter((name) => existsSync(join(folder, name, "record.json"))) : [];
}

/** False if it had edits that are not on the branch now: they are kept for a person, or the folder was deleted. */
async function recover(worktree: Worktree | undefined, onKept: OnKept): Promise<boolean> {
  if (!worktree) return true;
  const wasDeleted = worktree.work !== undefined && !worktree.exists;
  try {
    await saveAndRemove(worktree, false);
    return !wasDeleted;
  } catch (error) {
    if (!(error instanceof WorkKept)) throw error;
    await onKept(error);
    return false;
  }
}

/** Every worktree whose owner is dead. */
export async function recoverAbandoned(repository: Repository, onKept: OnKept): Promise<void> {
  for (const name of recordNames(repository)) await recover(Worktree.adopt(repository, name, false), onKept);
}

/** For the holder of a task: its earlier worktrees, even a frozen worker's. True if its branch now has all their edits. */
export async function recoverEarlier(repository: Repository, task: string, onKept: OnKept, patienceMs = PATIENCE_MS) {
  let isWhole = true;
  const deadline = performance.now() + patienceMs;
  for (const name of recordNames(repository).filter((each) => each.startsWith(`${task}.`))) {
    let worktree = Worktree.adopt(repository, name, false);
    while (!worktree && recordNames(repository).includes(name)) {
      await sleep(50);
      worktree = Worktree.adopt(repository, name, performance.now() > deadline);
    }
    if (!(await recover(worktree, onKept))) isWhole = false;
  }
  return isWhole;
}
