// A run's private folder. It holds the store's secrets, so it must not outlast its worker.
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { join } from "node:path";
import { tryLock } from "../git/process-lock.js";
import { stateFolder, statePath } from "../git/state-folder.js";

/** Written only once the folder's lock is held. */
export const TOOLS_FILE = "tools.cjs";

const REMOVAL = { recursive: true, force: true };

export interface RunFolder {
  path: string;
  remove(): void;
}

/** Not in the temporary folder, where a sandboxed model could rewrite what is run outside its sandbox. */
export function makeRunFolder(env: NodeJS.ProcessEnv): RunFolder {
  const path = mkdtempSync(join(stateFolder(env, "runs"), "run-"));
  const lock = tryLock(join(path, "lock"));
  // Its input ends when this process dies.
  const guard = spawn("/bin/sh", ["-c", 'read -r line; rm -rf "$0"', path], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
    cwd: "/",
  });
  guard.on("error", () => {}).unref();
  (guard.stdin as Socket | null)?.on("error", () => {}).unref();
  return {
    path,
    remove() {
      lock?.release();
      rmSync(path, REMOVAL);
      guard.kill();
    },
  };
}

/** For what ends the guard as well, such as a power cut. */
export function removeAbandonedRuns(env: NodeJS.ProcessEnv): void {
  const runs = statePath(env, "runs");
  for (const name of existsSync(runs) ? readdirSync(runs) : []) {
    const tools = join(runs, name, TOOLS_FILE);
    try {
      const lock = existsSync(tools) ? tryLock(join(runs, name, "lock")) : undefined;
      lock?.release();
      if (lock) rmSync(join(runs, name), REMOVAL);
    } catch (error) {
      // Otherwise its run ended just then.
      if (existsSync(tools)) throw error;
    }
  }
}
