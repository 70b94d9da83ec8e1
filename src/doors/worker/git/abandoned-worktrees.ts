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

async function recover(worktree: Worktree | undefined, onKept: OnKept): Promise<void> {
  if (!worktree) return;
  await saveAndRemove(worktree, false).catch((error) =>
    error instanceof WorkKept ? onKept(error) : Promise.reject(error),
  );
}

/** Every worktree whose owner is dead. */
export async function recoverAbandoned(repository: Repository, onKept: OnKept): Promise<void> {
  for (const name of recordNames(repository)) await recover(Worktree.adopt(repository, name, false), onKept);
}

/** For the holder of a task: its earlier worktrees, even those of a worker that is alive but frozen. */
export async function recoverEarlier(repository: Repository, task: string, onKept: OnKept, patienceMs = PATIENCE_MS) {
  const deadline = performance.now() + patienceMs;
  for (const name of recordNames(repository).filter((each) => each.startsWith(`${task}.`))) {
    let worktree = Worktree.adopt(repository, name, false);
    while (!worktree && recordNames(repository).includes(name)) {
      await sleep(50);
      worktree = Worktree.adopt(repository, name, performance.now() > deadline);
    }
    await recover(worktree, onKept);
  }
}
