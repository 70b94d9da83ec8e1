// The user's repository, of which the fleet changes only its own branches and worktrees.
import { rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { DEFAULT_LANDING_BRANCH, type LandSettings } from "../../../config/fleet-settings.js";
import { MemorySyncError } from "../../../errors.js";
import { backOff } from "../../../time/back-off.js";
import { TASK_BRANCHES } from "./branch-names.js";
import { FLEET, Git, gitFailure, withoutGitLocation } from "./git.js";
import { Note } from "./note.js";
import { safeName, stateFolder } from "./state-folder.js";

/** Git holds a ref's lock for milliseconds, so one this old was left by a git that was killed. */
const ABANDONED_LOCK_MS = 5000;

/** Commits, each undefined if there is no such branch. */
export interface Tips {
  landed: string | undefined;
  base: string | undefined;
  /** Of the branch that was asked for. */
  branch: string | undefined;
}

const usage = (message: string) => new MemorySyncError("usage", message);

export class Repository {
  private lastTurn: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly git: Git,
    readonly env: NodeJS.ProcessEnv,
    /** The `.git` folder that all worktrees share. */
    readonly gitFolder: string,
    /** The fleet's folder, relative to the top of the checkout. Programs start at the same place in a worktree. */
    readonly prefix: string,
    readonly landingBranch: string,
    readonly baseBranch: string,
  ) {}

  /** The repository that holds `folder`. It is refused, with the remedy, unless a fleet can work in it. */
  static async open(folder: string, land: LandSettings, environment: NodeJS.ProcessEnv): Promise<Repository> {
    const env = withoutGitLocation(environment);
    const git = new Git(folder, env);
    const found = await git.attempt(["rev-parse", "--git-common-dir", "--show-prefix"]).catch((error) => {
      throw usage(error.message);
    });
    if (found.code !== 0) {
      if (!found.stderr.includes("not a git repository")) throw usage(gitFailure(["rev-parse"], found).message);
      throw usage(`Worktrees need a git repository, and ${folder} is not in one. Run git init there, and commit.`);
    }
    const [common = "", prefix = ""] = found.stdout.split("\n");
    const gitFolder = resolve(folder, common);
    if ((await git.run(["rev-list", "-n1", "--all"])) === "") {
      throw usage(`The repository at ${folder} has no commit for worktrees to start from. Commit something first.`);
    }

    const { branch = DEFAULT_LANDING_BRANCH } = land;
    await checkBranchName(git, "land.branch", branch);
    if (`${branch}/`.startsWith(TASK_BRANCHES) || TASK_BRANCHES.startsWith(`${branch}/`)) {
      throw usage(`land.branch cannot be ${branch}, as the tasks' branches are under ${TASK_BRANCHES}.`);
    }
    const rememberedBase = new Note(gitFolder, `base-of-${safeName(branch, branch)}`);
    const base = land.base ?? rememberedBase.read() ?? (await git.run(["branch", "--show-current"]));
    if (base === "" || base === branch) {
      const state = base === "" ? "No branch is checked out" : `${branch} is the landing branch`;
      throw usage(`${state}, so the fleet has no base. Check out the branch to build on, or name it in land.base.`);
    }
    await checkBranchName(git, "land.base", base);
    const repository = new Repository(
      new Git(gitFolder, { ...env, GIT_DIR: gitFolder }),
      env,
      gitFolder,
      prefix,
      branch,
      base,
    );
    if ((await repository.tips()).base === undefined) throw usage(repository.missingBase);
    rememberedBase.write(base);
    return repository;
  }

  get missingBase(): string {
    return `The fleet's base is the branch ${this.baseBranch}, which does not exist. Name another in land.base.`;
  }

  /** Where its worktrees go. */
  get worktreesFolder(): string {
    const label = basename(dirname(this.gitFolder));
    return stateFolder(this.env, "worktrees", safeName(label, this.gitFolder));
  }

  async tips(branch = this.landingBranch): Promise<Tips> {
    const refs = [this.landingBranch, branch, this.baseBranch].map((name) => `refs/heads/${name}`);
    refs.push(`refs/remotes/${this.baseBranch}`);
    const lines = await this.git.run(["for-each-ref", "--format=%(refname) %(objectname)", ...refs]);
    const commits = new Map(lines.split("\n").map((line) => line.split(" ") as [string, string]));
    const [landed, own, local, remote] = refs.map((ref) => commits.get(ref));
    return { landed, base: local ?? remote, branch: own };
  }

  /** An id that came from the store is checked here before it goes on any other command line. */
  async hasCommit(id: string): Promise<boolean> {
    return /^([0-9a-f]{40}|[0-9a-f]{64})$/.test(id) && this.git.test(["rev-parse", "-q", "--verify", `${id}^{commit}`]);
  }

  async contains(descendant: string | undefined, ancestor: string): Promise<boolean> {
    return descendant !== undefined && this.git.test(["merge-base", "--is-ancestor", ancestor, descendant]);
  }

  /** Whether `commit` brings anything that `others` lack, beyond the fleet's own merges. */
  async hasWork(commit: string, others: readonly (string | undefined)[]): Promise<boolean> {
    const known = others.filter((other) => other !== undefined);
    const lines = await this.git.run(["rev-list", "--format=by %ae %ce", commit, "--not", ...known, "--"]);
    return lines.split("\n").some((line) => line.startsWith("by ") && line !== `by ${FLEET.email} ${FLEET.email}`);
  }

  /** The folder in which a branch is checked out, if any. Moving the branch would show there as edits. */
  async checkoutOf(branch: string): Promise<string | undefined> {
    const worktrees = (await this.worktreeCommand(["list", "--porcelain"]))
      .split("\n\n")
      .map((each) => each.split("\n"));
    return worktrees.find((lines) => lines.includes(`branch refs/heads/${branch}`))?.[0]?.slice("worktree ".length);
  }

  /** False, with nothing changed, if the branch is not at `from`. Undefined stands for no branch, in both. */
  async moveBranch(branch: string, from: string | undefined, to: string | undefined): Promise<boolean> {
    const ref = `refs/heads/${branch}`;
    const args = ["update-ref", "--no-deref", "-m", "memory-sync", ...(to ? [ref, to] : ["-d", ref]), from ?? ""];
    for (let failures = 1; ; failures++) {
      const result = await this.git.attempt(args);
      if (result.code === 0) return true;
      if ((await this.tips(branch)).branch !== from) return false;
      if (!result.stderr.includes(".lock': File exists") || failures > 20) throw gitFailure(args, result);
      const lock = join(this.gitFolder, `${ref}.lock`);
      const age = Date.now() - (statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
      if (age > ABANDONED_LOCK_MS) rmSync(lock, { force: true });
      else await backOff(failures, { firstMs: 20, longestMs: 1000 });
    }
  }

  /** For a branch with nothing to lose. It stays if a person has it checked out, or git will not let it go. */
  async deleteBranch(branch: string, tip: string): Promise<void> {
    if (!(await this.checkoutOf(branch))) await this.moveBranch(branch, tip, undefined).catch(() => {});
  }

  /** Git fails when it reads a worktree that another git is making. So ours take turns, and try again after others'. */
  worktreeCommand(args: readonly string[]): Promise<string> {
    const turn = this.lastTurn.then(async () => {
      for (let failures = 1; ; failures++) {
        const result = await this.git.attempt(["worktree", ...args]);
        if (result.code === 0) return result.stdout;
        if (!/worktrees.*commondir/.test(result.stderr) || failures > 5) throw gitFailure(["worktree"], result);
        await backOff(failures, { firstMs: 20, longestMs: 500 });
      }
    });
    this.lastTurn = turn.catch(() => {});
    return turn;
  }
}

async function checkBranchName(git: Git, setting: string, name: string): Promise<void> {
  const isPlain = !name.startsWith("-") && !name.includes("\0") && name !== "HEAD";
  if (isPlain && (await git.test(["check-ref-format", `refs/heads/${name}`]))) return;
  throw usage(`${setting} is ${JSON.stringify(name)}, which git does not allow as a branch's name.`);
}
