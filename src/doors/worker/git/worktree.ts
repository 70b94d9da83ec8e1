// One git worktree of the fleet's. A record in `.git` is written before it and removed after it, so that whatever a
// kill leaves can be found, and the record's lock tells whether its owner is alive.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type Git, gitFailure } from "./git.js";
import { type ProcessLock, tryLock } from "./process-lock.js";
import type { Repository, Tips } from "./repository.js";

/** What it takes to commit a program's edits without the worker that started it. */
export interface Work {
  branch: string;
  /** What had landed when the attempt began, with the base merged in. */
  start: string;
  agent: string;
  message: string;
  /** The files that `prepare` made or changed, with their times. */
  prepared: [path: string, modified: number][];
}

export interface WorktreeRecord {
  folder: string;
  /** Only while the folder may hold edits. Half made or half removed, its missing files would pass for deletions. */
  work?: Work | undefined;
}

export interface Conflict {
  files: string[];
  /** In git's words, which also cover conflicts that leave no markers. */
  description: string;
}

const REMOVAL = { recursive: true, force: true, maxRetries: 5 };

export const recordsFolder = ({ gitFolder }: Repository): string => join(gitFolder, "memory-sync", "worktrees");

export class Worktree {
  readonly git: Git;
  /** Git's own files for this worktree. */
  readonly gitFolder: string;
  private readonly recordFolder: string;

  private constructor(
    readonly repository: Repository,
    name: string,
    private record: WorktreeRecord,
    private readonly lock: ProcessLock | undefined,
  ) {
    this.gitFolder = join(repository.gitFolder, "worktrees", name);
    this.recordFolder = join(recordsFolder(repository), name);
    this.git = repository.git.inWorktree(record.folder, this.gitFolder);
  }

  /** A new folder, on no branch. `task` is a `taskName`. */
  static async create(repository: Repository, task: string, commit: string): Promise<Worktree> {
    const name = `${task}.${randomBytes(3).toString("hex")}`;
    const folder = join(repository.worktreesFolder, name);
    mkdirSync(join(recordsFolder(repository), name), { recursive: true });
    const worktree = new Worktree(repository, name, { folder }, tryLock(join(recordsFolder(repository), name, "lock")));
    try {
      worktree.setWork(undefined);
      await repository.worktreeCommand(["add", "--quiet", "--detach", "--no-checkout", folder, commit]);
      await worktree.git.run(["reset", "--quiet", "--hard"]);
      return worktree;
    } catch (error) {
      await worktree.remove();
      throw error;
    }
  }

  /** Takes over another's worktree. Undefined if it is gone or, unless `force` is set, its owner is alive. */
  static adopt(repository: Repository, name: string, force: boolean): Worktree | undefined {
    const file = join(recordsFolder(repository), name, "record.json");
    let lock: ProcessLock | undefined;
    try {
      // Its maker takes the lock and then writes the record, so this never takes the lock from under it.
      if (!existsSync(file)) return undefined;
      lock = tryLock(join(recordsFolder(repository), name, "lock"));
      return lock || force ? new Worktree(repository, name, JSON.parse(readFileSync(file, "utf8")), lock) : undefined;
    } catch (error) {
      lock?.release();
      if (existsSync(file)) throw error;
      return undefined;
    }
  }

  get folder(): string {
    return this.record.folder;
  }

  get work(): Work | undefined {
    return this.record.work;
  }

  /** Where programs start. */
  startFolder(): string {
    const folder = join(this.folder, this.repository.prefix, ".");
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** False once another has taken it over, or a person has deleted it. */
  get exists(): boolean {
    return existsSync(this.folder) && existsSync(this.recordFolder);
  }

  setWork(work: Work | undefined): void {
    this.record = { folder: this.folder, work };
    const file = join(this.recordFolder, "record.json");
    writeFileSync(`${file}.new`, JSON.stringify(this.record), { flush: true });
    renameSync(`${file}.new`, file);
  }

  head(): Promise<string> {
    return this.git.run(["rev-parse", "HEAD"]);
  }

  /** After a conflict the merge is left begun. */
  async merge(commit: string, message: string, fastForward: "--ff" | "--no-ff"): Promise<Conflict | undefined> {
    const args = ["merge", fastForward, "--commit", "--no-edit", "--no-log", "--no-stat", "-m", message, commit];
    const result = await this.git.attempt(args);
    if (result.code === 0) return undefined;
    const files = await this.unmergedFiles();
    const lines = result.stdout.split("\n").filter((line) => line.startsWith("CONFLICT"));
    if (files.length + lines.length === 0) throw gitFailure(args, result);
    return { files, description: lines.slice(0, 50).join("\n") };
  }

  async unmergedFiles(): Promise<string[]> {
    const entries = await this.git.list(["ls-files", "--unmerged", "-z"]);
    return [...new Set(entries.map((entry) => entry.slice(entry.indexOf("\t") + 1)))];
  }

  /** For a worktree at the landing branch: merges the base in, or after a conflict stays where it was. */
  async mergeBase({ landed, base }: Tips): Promise<Conflict | undefined> {
    if (landed === undefined || base === undefined || landed === base) return undefined;
    const { baseBranch, landingBranch } = this.repository;
    const conflict = await this.merge(base, `Merge ${baseBranch} into ${landingBranch}`, "--ff");
    if (conflict) await this.resetTo(landed);
    return conflict;
  }

  /** For a worktree that is on no branch. */
  async resetTo(commit: string): Promise<void> {
    await this.git.run(["reset", "--quiet", "--hard", commit]);
  }

  async remove(): Promise<void> {
    try {
      if (this.work && existsSync(this.recordFolder)) this.setWork(undefined);
      // In one step, because half of it would break every git command that lists worktrees.
      if (existsSync(this.gitFolder)) {
        mkdirSync(this.recordFolder, { recursive: true });
        renameSync(this.gitFolder, join(this.recordFolder, "git"));
      }
      // What cannot be deleted, such as a container's files, keeps its record and is tried again at the next start.
      await rm(this.folder, REMOVAL).then(
        () => rmSync(this.recordFolder, REMOVAL),
        () => {},
      );
    } finally {
      this.lock?.release();
    }
  }

  /** Leaves the folder to a person: the fleet forgets it, and frees its branch. */
  async keep(): Promise<void> {
    try {
      if (existsSync(this.folder)) await this.git.attempt(["update-ref", "--no-deref", "HEAD", "HEAD"]);
      rmSync(this.recordFolder, REMOVAL);
    } finally {
      this.lock?.release();
    }
  }
}
