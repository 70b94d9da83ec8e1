// Keeps a second `up` off a store, and tells the next one if this one died.
import { existsSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../../config/settings.js";
import { MemorySyncError } from "../../errors.js";
import { tryLock } from "../worker/git/process-lock.js";
import { safeName, stateFolder } from "../worker/git/state-folder.js";

interface Running {
  pid: number;
  /** Whose tasks are this `up`'s. */
  agents: string[];
}

export interface Instance {
  /** The agents of an `up` that died without handing its tasks back. */
  orphaned: string[];
  /** `isClean`: every task was handed back. */
  end(isClean: boolean): void;
}

/** A local store must exist by now. */
export function beginInstance({ path, url = "" }: Settings, env: NodeJS.ProcessEnv, agents: string[]): Instance {
  const folder = path === undefined ? stateFolder(env, "up", safeName("database", url)) : realpathSync(path);
  const file = join(folder, ".memory-sync.up.json");
  const lock = tryLock(join(folder, ".memory-sync.up.lock"));
  const before: Running | undefined = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
  if (!lock) {
    const which = before ? `, as process ${before.pid}` : "";
    throw new MemorySyncError("conflict", `This fleet is already up${which}. Nothing was started.`);
  }
  const orphaned = before?.agents ?? [];
  // The orphans stay on record, in case this one dies before it has taken their tasks back.
  const running: Running = { pid: process.pid, agents: [...new Set([...orphaned, ...agents])] };
  writeFileSync(`${file}.new`, JSON.stringify(running), { flush: true });
  renameSync(`${file}.new`, file);
  return {
    orphaned,
    end(isClean) {
      if (isClean) rmSync(file, { force: true });
      lock.release();
    },
  };
}
