import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { recoverAbandoned, recoverEarlier } from "../../../../src/doors/worker/git/abandoned-worktrees.js";
import { failure } from "../../../support/doors.js";
import { repository, writeFiles } from "../../../support/repository.js";
import { stepsIn } from "./fleet-steps.js";

const read = (folder, file) => readFileSync(join(folder, file), "utf8");

test("a folder that cannot hold a fleet is refused with the remedy", async () => {
  const refusal = async (repo, land) => (await failure(stepsIn(repo, land))).message;
  const repo = repository(null);
  expect(await refusal(repo)).toMatch(/has no commit/);
  repo.commit({ a: "" });
  expect(await refusal(repo, { base: "trunk" })).toMatch(/trunk, which does not exist/);
  expect(await refusal(repo, { branch: "--force" })).toMatch(/land\.branch is "--force"/);
  expect(await refusal(repo, { branch: "fleet" })).toMatch(/land\.branch cannot be fleet/);
  expect(await refusal(repo, { branch: "main" })).toMatch(/main is the landing branch/);
  repo.git("checkout", "-q", "--detach");
  expect(await refusal(repo)).toMatch(/No branch is checked out/);
  rmSync(join(repo.folder, ".git"), { recursive: true });
  expect(await refusal(repo)).toMatch(/is not in one\. Run git init/);
  expect(await refusal({ ...repo, env: { PATH: "/nowhere" } })).toMatch(/git could not be started/);
});

test("the base stays the branch of the first start when the user moves on", async () => {
  const repo = repository();
  await stepsIn(repo);
  repo.git("checkout", "-qb", "experiment");
  expect((await stepsIn(repo)).repository.baseBranch).toBe("main");
  expect((await stepsIn(repo, { base: "experiment" })).repository.baseBranch).toBe("experiment");
});

test("hooks, signing, no identity and git's own variables neither stop the fleet nor let it touch the checkout", async () => {
  const repo = repository({ "notes.txt": "one\n", "deep/file.txt": "deep\n" });
  writeFiles(repo.folder, { "notes.txt": "staged\n", "untracked.txt": "mine\n" });
  repo.git("add", "notes.txt");
  const settings = { "commit.gpgSign": true, "gpg.program": "false", "merge.verifySignatures": true };
  for (const [name, value] of Object.entries({ ...settings, "merge.ff": "only", "user.useConfigOnly": true })) {
    repo.git("config", name, `${value}`);
  }
  const hooks = "pre-commit commit-msg pre-merge-commit post-checkout post-merge reference-transaction".split(" ");
  for (const hook of hooks) {
    writeFiles(repo.folder, { [`.git/hooks/${hook}`]: `#!/bin/sh\ntouch "${repo.root}/hook ran"\nexit 1\n` });
    chmodSync(join(repo.folder, ".git/hooks", hook), 0o755);
  }
  const files = [".git/config", ".git/index", ".git/HEAD", ".git/refs/heads/main", "notes.txt", "untracked.txt"];
  const state = () => [readdirSync(repo.folder), ...files.map((file) => read(repo.folder, file))];
  const before = state();

  const gitDir = join(repo.folder, ".git");
  const env = { ...repo.env, GIT_DIR: gitDir, GIT_WORK_TREE: repo.folder, GIT_INDEX_FILE: join(gitDir, "index") };
  const fleet = await stepsIn({ ...repo, env });
  const [a, b] = await Promise.all([fleet.build("a", { "a.txt": "a\n" }), fleet.build("b", { "b.txt": "b\n" })]);
  expect([(await fleet.merge("a", a)).is, (await fleet.merge("b", b)).is]).toEqual(["landed", "landed"]);
  expect(state()).toEqual(before);
  expect(["a.txt", "b.txt", "notes.txt"].map(repo.landed)).toEqual(["a", "b", "one"]);
  expect(existsSync(join(repo.root, "hook ran"))).toBe(false);
  expect([repo.branches(), repo.leftovers()]).toEqual([["fleet/landed", "main"], []]);
});

test.each(["--upload-pack=x", "../../escape", "a b~^:?*[\\@{1}.lock", "任务", "x\nTask: forged\0", "y".repeat(1000)])(
  "a task's id and title are only ever text: %#",
  async (id) => {
    const repo = repository();
    const fleet = await stepsIn(repo);
    const branch = await fleet.build(id, { "-rf *": "kept\n" });
    expect(branch.name).toMatch(/^fleet\/task\/[a-z0-9][a-z0-9-]{9,50}$/);
    expect((await fleet.merge(id, branch)).is).toBe("landed");
    expect(repo.landed("-rf *")).toBe("kept");
    expect(repo.git("log", "-1", "--format=%B", "fleet/landed").match(/^Task:/gm)).toHaveLength(1);
  },
);

test("a program starts where the config is, and a task that changes nothing leaves no branch", async () => {
  const repo = repository({ "packages/app/index.js": "app\n" });
  const place = await (await stepsIn(repo, {}, join(repo.folder, "packages/app"))).open("look");
  expect(read(place.folder, "index.js")).toBe("app\n");
  expect(await place.close("reported")).toBeUndefined();
  expect([repo.branches(), repo.leftovers()]).toEqual([["main"], []]);
});

test.each([
  ["commits", (git) => git("commit", "-qam", "Mine")],
  ["amends the fleet's merge", (git) => git("commit", "-qa", "--amend", "--no-edit")],
  ["moves to a branch of its own", (git) => [git("checkout", "-qb", "mine"), git("commit", "-qam", "Mine")]],
  ["is killed inside git", (git) => writeFiles(git("rev-parse", "--absolute-git-dir"), { "index.lock": "" })],
  ["deletes .git", (_git, folder) => rmSync(join(folder, ".git"))],
])("the work is kept when the program %s", async (_name, act) => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  await fleet.buildAndLand("first", { "first.txt": "" });
  repo.commit({ "user.txt": "" });
  const place = await fleet.open("a");
  writeFiles(place.folder, { "notes.txt": "two\n" });
  act((...args) => repo.gitIn(place.folder, ...args), place.folder);
  await fleet.merge("a", await place.close("reported"));
  expect(repo.landed("notes.txt")).toBe("two");
});

test("deletions and a file that became a folder are committed, and what prepare made is not", async () => {
  const repo = repository({ gone: "", swapped: "" });
  const fleet = await stepsIn(repo, { prepare: ["sh", "-c", "ln -s /nowhere modules; test -f draft || touch draft"] });
  const place = await fleet.open("a");
  for (const name of ["gone", "swapped"]) rmSync(join(place.folder, name));
  writeFiles(place.folder, { "swapped/inner": "", draft: "edited" });
  utimesSync(join(place.folder, "draft"), 1, 1);
  const { commit } = await place.close("reported");
  expect(repo.git("ls-tree", "-r", "--name-only", commit)).toBe("draft\nswapped/inner");
});

test("what prepare alone did to tracked files is not the agent's work", async () => {
  const repo = repository({ "*": "lock\n", edited: "", gone: "", other: "" });
  const fleet = await stepsIn(repo, {
    prepare: ["sh", "-c", "echo x | tee -a '*' edited; rm gone; touch -t 200001010000 edited"],
  });
  expect(await fleet.build("idle", {})).toBeUndefined();
  const { commit } = await fleet.build("a", { edited: "mine", other: "mine" });
  expect(repo.git("diff", "--name-only", "main", commit)).toBe("edited\nother");
});

test("a prepare that fails on the base is no fault of the task's, and one that the task broke is left to it", async () => {
  const repo = repository({ ok: "" });
  const fleet = await stepsIn(repo, { prepare: ["sh", "-c", "cat ok"] });
  const first = await fleet.open("a");
  rmSync(join(first.folder, "ok"));
  await first.close("held");
  const second = await fleet.open("a");
  expect(second.note).toMatch(/Preparing it failed.*No such file/s);
  await second.close("lost");
  repo.git("rm", "-q", "ok");
  repo.git("commit", "-qm", "Break it");
  expect(await failure(fleet.open("b"))).toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/could not be prepared/),
  });
  expect(repo.leftovers()).toEqual([]);
});

test("a reviewer sees the submitted commit, and its edits are dropped", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const branch = await fleet.build("a", { "notes.txt": "two\n", "new.txt": "" });
  const place = await fleet.review("a", branch);
  expect(read(place.folder, "notes.txt")).toBe("two\n");
  expect(place.note).toContain("It changes: new.txt, notes.txt\n");
  expect(repo.gitIn(place.folder, ...place.note.match(/git (log.*)/)[1].split(" "))).toContain("+two");
  writeFiles(place.folder, { "notes.txt": "the reviewer's\n" });
  repo.gitIn(place.folder, "commit", "-qam", "Tidy");
  await place.close("reported");
  expect([repo.git("rev-parse", branch.name), repo.leftovers()]).toEqual([branch.commit, []]);
});

test("a takeover from a frozen worker goes on with its edits in a new folder, and it can add nothing later", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const frozen = await fleet.open("a");
  writeFiles(frozen.folder, { "half.txt": "half\n" });
  await recoverAbandoned(fleet.repository, () => {});
  expect(existsSync(frozen.folder)).toBe(true);
  await recoverEarlier(fleet.repository, repo.branches()[0].replace("fleet/task/", ""), () => {}, 0);

  const next = await fleet.open("a");
  expect([next.folder === frozen.folder, read(next.folder, "half.txt")]).toEqual([false, "half\n"]);
  writeFiles(frozen.folder, { "late.txt": "" });
  expect(await frozen.close("lost")).toBeUndefined();
  const { commit } = await next.close("reported");
  expect([repo.git("ls-tree", "--name-only", commit), repo.leftovers()]).toEqual(["half.txt\nnotes.txt", []]);
});

test("a task that is claimed again while its last worker is still tidying up waits for that", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const first = await fleet.open("a");
  const [second] = await Promise.all([fleet.open("a"), first.close("lost")]);
  writeFiles(second.folder, { "a.txt": "a" });
  await fleet.merge("a", await second.close("reported"));
  expect([repo.landed("a.txt"), repo.leftovers()]).toEqual(["a", []]);
});

test("a task's branch is not moved under a user who has checked it out", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const branch = await fleet.build("a", { "a.txt": "" });
  repo.git("checkout", "-q", branch.name);
  expect((await failure(fleet.open("a"))).message).toContain(`is checked out in ${repo.folder}`);
  expect((await fleet.merge("a", branch)).is).toBe("landed");
  expect(repo.git("rev-parse", "HEAD")).toBe(branch.commit);
});

test.each(["a repository of its own", "a submodule"])("edits in %s are kept for a person, not lost", async (kind) => {
  const repo = repository({ ".gitmodules": '[submodule "inner"]\n\tpath = inner\n\turl = ../inner\n' });
  if (kind === "a submodule") {
    repo.git("update-index", "--add", "--cacheinfo", `160000,${repo.git("rev-parse", "HEAD")},inner`);
    repo.git("commit", "-qm", "Add a submodule");
  }
  const fleet = await stepsIn(repo);
  expect(await fleet.build("untouched", {})).toBeUndefined();
  const place = await fleet.open("a");
  mkdirSync(join(place.folder, "inner"), { recursive: true });
  if (kind !== "a submodule") repo.gitIn(join(place.folder, "inner"), "init", "-q");
  writeFiles(place.folder, { "inner/code.js": "work", "outer.txt": "" });
  expect((await failure(place.close("reported"))).message).toMatch(/another repository: inner.*is kept at/s);
  await recoverAbandoned(fleet.repository, () => {});
  expect([read(place.folder, "inner/code.js"), fleet.kept.length]).toEqual(["work", 1]);
  const next = await fleet.open("a");
  expect(existsSync(join(next.folder, "outer.txt"))).toBe(true);
  await next.close("lost");
});

test("what a program stashes leaves the user's stash, and is kept on a branch", async () => {
  const repo = repository({ "notes.txt": "one\n" });
  const stash = (folder, text, ...more) => {
    writeFiles(folder, { "notes.txt": text });
    repo.git("-C", folder, "stash", "--quiet", ...more);
  };
  stash(repo.folder, "before", "-m", "before");
  const place = await (await stepsIn(repo)).open("t");
  stash(place.folder, "first");
  stash(repo.folder, "meanwhile", "-m", "meanwhile");
  stash(place.folder, "second", "-m", "named");
  await place.close("reported");
  expect(repo.git("stash", "list", "--format=%gs").split("\n")).toEqual(["On main: meanwhile", "On main: before"]);
  const kept = repo.git("for-each-ref", "--format=%(refname)", "refs/heads/fleet/stash").split("\n");
  expect(kept.map((ref) => repo.git("show", `${ref}:notes.txt`)).sort()).toEqual(["first", "second"]);
});
