// The repository as a command that runs workers sees it: opened at most once, with its settings.
import { existsSync } from "node:fs";
import type { FoundStore } from "../../../config/find-store.js";
import type { WorkerSettings } from "../../../config/fleet-settings.js";
import { MemorySyncError } from "../../../errors.js";
import type { Connection } from "../../../operations/connection.js";
import { shellWords } from "../../../text/shell-words.js";
import type { Branch, Workspace } from "../workspace.js";
import { recoverAbandoned, recoverEarlier } from "./abandoned-worktrees.js";
import { type TaskIdentity, taskBranch, taskName } from "./branch-names.js";
import { gitWorkspace } from "./git-workspace.js";
import { type LanderOptions, runLander } from "./lander.js";
import { Note } from "./note.js";
import type { OperatorNotices } from "./operator-notices.js";
import { Repository } from "./repository.js";

export class FleetRepository {
  private opening: Promise<Repository> | undefined;

  constructor(
    private readonly folder: string,
    private readonly found: FoundStore,
    private readonly env: NodeJS.ProcessEnv,
    private readonly notices: OperatorNotices,
  ) {}

  readonly open = (): Promise<Repository> => {
    this.opening ??= this.openNow().catch((error) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening;
  };

  workspaceFor({ worktree, prepare }: Pick<WorkerSettings, "worktree" | "prepare">): Workspace {
    const { land = {} } = this.found.settings;
    return gitWorkspace({ worktree, prepare, land, repository: this.open, notices: this.notices });
  }

  /** Saves what dead workers left. */
  async recover(): Promise<void> {
    await recoverAbandoned(await this.open(), this.notices.kept);
  }

  /** The branch of a task whose worker has died, if it holds all that the program left. */
  async savedWork(task: TaskIdentity): Promise<Branch | undefined> {
    const repository = await this.open();
    if (!(await recoverEarlier(repository, taskName(task), this.notices.kept))) return undefined;
    const name = taskBranch(task);
    const { landed, base, branch: commit } = await repository.tips(name);
    return commit && (await repository.hasWork(commit, [landed, base])) ? { name, commit } : undefined;
  }

  async land(connection: Connection, options: Omit<LanderOptions, "repository" | "land" | "notices">): Promise<void> {
    const { land = {} } = this.found.settings;
    await runLander(connection, { ...options, land, repository: await this.open(), notices: this.notices });
  }

  private async openNow(): Promise<Repository> {
    const { configFile, settings } = this.found;
    const { land, notify = [] } = settings;
    const env = Object.entries(this.env).filter(([name]) => !notify.some(({ url_env }) => url_env === name));
    const repository = await Repository.open(this.folder, land ?? {}, Object.fromEntries(env));
    // A worker that was given only the store would otherwise land the fleet's work unchecked.
    const rules = new Note(repository.gitFolder, "land-config");
    const known = rules.read();
    if (configFile) rules.write(land ? configFile : "");
    else if (known && existsSync(known)) {
      const message = `Work lands in this repository by the settings in ${known}. Add: ${shellWords(["--config", known])}`;
      throw new MemorySyncError("usage", message);
    }
    return repository;
  }
}
