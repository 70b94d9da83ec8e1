import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findStore } from "../../src/config/find-store.js";
import { runCommand } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";

const settings = ["user.name=Test", "user.email=test@example.com", "protocol.file.allow=always"];
const git = (cwd, ...words) =>
  execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...words], { cwd, stdio: "pipe" });

const configText = (sharedMemory) => JSON.stringify({ sharedMemory });

/** A repository in `main`, with a worktree beside it. */
function repository(config) {
  const root = realpathSync(scratchFolder());
  const [main, worktree] = [join(root, "main"), join(root, "wt")];
  mkdirSync(join(main, "src"), { recursive: true });
  writeFileSync(join(main, "src/a.txt"), "");
  if (config) writeFileSync(join(main, "config.json"), configText(config));
  git(main, "init");
  git(main, "add", "-A");
  git(main, "commit", "-m", "First");
  git(main, "worktree", "add", worktree);
  return { root, main, worktree };
}

const pathFrom = async (cwd, options = {}) => (await findStore(options, { cwd, env: {} })).settings.path;

test("mail sent from a worktree reaches the main checkout's store", async () => {
  const { main, worktree } = repository({ path: "data" });
  const send = "mail send --agent builder --recipient auditor --subject Hello --body Hi".split(" ");
  expect((await runCommand(send, { cwd: join(worktree, "src") })).code).toBe(0);
  const inbox = await runCommand("mail inbox --agent auditor --json".split(" "), { cwd: main });
  expect(inbox.json.messages).toHaveLength(1);
  expect(existsSync(join(worktree, "data"))).toBe(false);
});

test("a worktree finds a config or a store that was never committed, from a folder that only it has", async () => {
  const { main, worktree } = repository();
  mkdirSync(join(worktree, "new"));
  expect(await pathFrom(worktree)).toBe(join(main, "shared_memory"));
  mkdirSync(join(main, "shared_memory"));
  mkdirSync(join(worktree, "shared_memory"));
  expect(await pathFrom(join(worktree, "new"))).toBe(join(main, "shared_memory"));
  writeFileSync(join(main, "config.json"), configText({ path: "data" }));
  expect(await pathFrom(join(worktree, "new"))).toBe(join(main, "data"));
});

test("a config that only the worktree has, found or named, means the main checkout's folder", async () => {
  const { main, worktree } = repository();
  writeFileSync(join(worktree, "config.json"), configText({ path: "data" }));
  expect(await pathFrom(worktree)).toBe(join(main, "data"));
  expect(await pathFrom(worktree, { config: "config.json" })).toBe(join(main, "data"));
});

test("a path that is named, and a store that only the worktree has, stay where they are", async () => {
  const { worktree } = repository();
  expect(await pathFrom(worktree, { path: "own" })).toBe(join(worktree, "own"));
  mkdirSync(join(worktree, "shared_memory"));
  expect(await pathFrom(worktree)).toBe(join(worktree, "shared_memory"));
});

test("the worktrees of a bare repository share one store", async () => {
  const { root, main } = repository({});
  git(root, "clone", "--bare", main, "bare.git");
  for (const name of ["one", "two"]) {
    git(join(root, "bare.git"), "worktree", "add", `../${name}`);
    expect(await pathFrom(join(root, name))).toBe(join(root, "bare.git/shared_memory"));
  }
});

test("a submodule is no worktree, and its own worktrees use its store", async () => {
  const [{ root, main }, library] = [repository(), repository({})];
  git(main, "submodule", "add", library.main, "library");
  git(join(main, "library"), "worktree", "add", join(root, "other"));
  for (const cwd of [join(main, "library"), join(root, "other")]) {
    expect(await pathFrom(cwd)).toBe(join(main, "library/shared_memory"));
  }
});
