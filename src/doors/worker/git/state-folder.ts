import { createHash } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { homeFolder } from "../../../config/config-file.js";

/** A name for a folder or a branch: `label` made harmless, and a hash that tells apart what `identity` does. */
export function safeName(label: string, identity: string): string {
  const words = label.toLowerCase().match(/[a-z0-9]+/g) ?? [];
  const hash = createHash("sha256").update(identity).digest("hex").slice(0, 10);
  return [words.join("-").slice(0, 40).replace(/-$/, ""), hash].filter(Boolean).join("-");
}

/**
 * A private folder of this user's, made on first use. Worktrees go here: inside a checkout, its test runner and
 * editor would find them, and coding hosts refuse to write under `.git`.
 */
export function stateFolder(env: NodeJS.ProcessEnv, ...names: string[]): string {
  const folder = statePath(env, ...names);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  hideFromGit(statePath(env));
  return folder;
}

/** The same place, without making it. */
export function statePath({ XDG_STATE_HOME: state = "", HOME: home }: NodeJS.ProcessEnv, ...names: string[]): string {
  return join(isAbsolute(state) ? state : join(home || homeFolder(), ".local", "state"), "memory-sync", ...names);
}

/** Keeps a folder out of `git status` and `git add`, should it be inside a checkout. */
export function hideFromGit(folder: string): void {
  const file = join(folder, ".gitignore");
  if (!existsSync(file)) writeFileSync(file, "*\n");
}
