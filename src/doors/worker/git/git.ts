// The one place that runs the `git` command.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { MemorySyncError, messageOf } from "../../../errors.js";

/** Given on each command line, so the user's config is never written. */
const OVERRIDES = Object.entries({
  // Nothing of the user's may prompt, veto a step, or start a process that outlives us.
  "core.hooksPath": "/dev/null",
  "core.fsmonitor": false,
  "commit.gpgSign": false,
  "merge.verifySignatures": false,
  "core.safecrlf": false,
  "gc.auto": 0,
  "maintenance.auto": false,
  "submodule.recurse": false,
  // These would hide a file or an edit, or resolve a conflict unseen.
  "core.sparseCheckout": false,
  "core.ignoreStat": false,
  "rerere.enabled": false,
  // A worktree is removed once its work is committed, so the commit must outlast a power cut.
  "core.fsync": "objects,reference",
}).flatMap(([name, value]) => ["-c", `${name}=${value}`]);

/** Set inside a git hook or alias. They would point a command in a worktree at the user's checkout. */
const LOCATION_VARIABLE = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|IMPLICIT_WORK_TREE)$/;

export const withoutGitLocation = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATION_VARIABLE.test(name)));

export interface Author {
  name: string;
  email: string;
}

/** Of the merges that the fleet makes by itself. */
export const FLEET: Author = { name: "memory-sync", email: "landing@memory-sync.invalid" };

export const authorFor = (agent: string): Author => ({
  name: `${agent} (memory-sync)`,
  email: "agent@memory-sync.invalid",
});

export interface GitOptions {
  stdin?: string;
  author?: Author;
}

export interface GitResult {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Git in one folder. */
export class Git {
  constructor(
    private readonly cwd: string,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** With both named, git does not search upward, where it might find another repository. */
  inWorktree(folder: string, gitFolder: string): Git {
    return new Git(folder, { ...this.env, GIT_DIR: gitFolder, GIT_WORK_TREE: folder });
  }

  /** Its output, less the last newline. Rejects unless it succeeds. */
  async run(args: readonly string[], options?: GitOptions): Promise<string> {
    const result = await this.attempt(args, options);
    if (result.code !== 0) throw gitFailure(args, result);
    return result.stdout.replace(/\n$/, "");
  }

  /** For a command that is given `-z`. */
  async list(args: readonly string[]): Promise<string[]> {
    return (await this.run(args)).split("\0").filter(Boolean);
  }

  /** For a command that says no with exit code 1. */
  async test(args: readonly string[]): Promise<boolean> {
    const result = await this.attempt(args);
    if (result.code !== 0 && result.code !== 1) throw gitFailure(args, result);
    return result.code === 0;
  }

  async attempt(args: readonly string[], { stdin, author = FLEET }: GitOptions = {}): Promise<GitResult> {
    const env = {
      ...this.env,
      ...{ GIT_AUTHOR_NAME: author.name, GIT_AUTHOR_EMAIL: author.email },
      ...{ GIT_COMMITTER_NAME: FLEET.name, GIT_COMMITTER_EMAIL: FLEET.email },
      ...{ GIT_TERMINAL_PROMPT: "0", GIT_LITERAL_PATHSPECS: "1", LC_ALL: "C" },
    };
    // In a group of its own, git finishes its step and drops its locks even when we are interrupted or killed.
    const child = spawn("git", [...OVERRIDES, ...args], { cwd: this.cwd, env, detached: process.platform !== "win32" });
    try {
      await once(child, "spawn");
    } catch (error) {
      const message = `git could not be started in ${this.cwd} (${messageOf(error)}). Is it installed and on the PATH?`;
      throw new MemorySyncError("unavailable", message);
    }
    child.stdin.on("error", () => {}).end(stdin);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code, stdout, stderr };
  }
}

export function gitFailure(args: readonly string[], { stdout, stderr }: GitResult): MemorySyncError {
  return new MemorySyncError("unavailable", `git ${args[0]} failed: ${(stderr || stdout).trim().slice(-2000)}`);
}
