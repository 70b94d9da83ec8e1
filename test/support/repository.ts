import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratchFolder } from "./scratch.js";

export function writeFiles(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** A new repository on `main`, and an environment with a home of its own, in which git has no identity. */
export function repository(files = { "notes.txt": "one\n" }) {
  const root = realpathSync(scratchFolder());
  const [folder, home] = [join(root, "a project"), join(root, "home")];
  for (const each of [folder, home]) mkdirSync(each);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    XDG_STATE_HOME: join(home, "state"),
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CEILING_DIRECTORIES: root,
  };
  const user = ["-c", "user.name=User", "-c", "user.email=user@example.com"];
  const gitIn = (cwd, ...args) =>
    execFileSync("git", [...user, ...args], { cwd, env, encoding: "utf8", stdio: "pipe" }).replace(/\n$/, "");
  const git = (...args) => gitIn(folder, ...args);
  function commit(changed) {
    writeFiles(folder, changed);
    git("add", "--", ...Object.keys(changed));
    git("commit", "-qm", `Edit ${Object.keys(changed).join(", ")}`);
  }
  git("init", "-q", "-b", "main");
  if (files) commit(files);
  const worktrees = join(env.XDG_STATE_HOME, "memory-sync/worktrees");
  return {
    ...{ root, folder, env, git, gitIn, commit },
    landed: (file) => git("show", `fleet/landed:${file}`),
    branches: () => git("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n"),
    /** The fleet's worktrees, whether git or only the disk knows of them. */
    leftovers: () => [
      ...git("worktree", "list").split("\n").slice(1),
      ...(existsSync(worktrees) ? readdirSync(worktrees).flatMap((name) => readdirSync(join(worktrees, name))) : []),
    ],
  };
}
