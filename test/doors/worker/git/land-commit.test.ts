import { readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { failure } from "../../../support/doors.js";
import { repository, writeFiles } from "../../../support/repository.js";
import { stepsIn } from "./fleet-steps.js";

const noBugs = { check: ["sh", "-c", "! grep -r BUG --include=*.txt ."] };
const outcome = (is, message) => ({ is, message: expect.stringMatching(message) });

test("a commit lands once, however often and by however many it is landed", async () => {
  const repo = repository();
  const [one, other] = [await stepsIn(repo), await stepsIn(repo)];
  const [a, b] = [await one.build("a", { "a.txt": "a" }), await one.build("b", { "b.txt": "b" })];
  await one.merge("a", a, () => other.merge("b", b));
  expect((await other.merge("a", a)).is).toBe("landed");
  expect(repo.git("log", "--first-parent", "--format=%s", "main..fleet/landed")).toBe("Land: Do a\nLand: Do b");
  expect([repo.branches(), repo.leftovers()]).toEqual([["fleet/landed", "main"], []]);
});

test("a task that is called off during its check does not land, and keeps its branch", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const branch = await fleet.build("a", { "a.txt": "a" });
  await expect(fleet.merge("a", branch, () => Promise.reject(new Error("Cancelled")))).rejects.toThrow("Cancelled");
  expect([repo.branches(), repo.leftovers()]).toEqual([[branch.name, "main"], []]);
});

test("a conflict is begun in the builder's next worktree, and its markers never land", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const b = await fleet.build("b", { "notes.txt": "b\n" });
  await fleet.buildAndLand("a", { "notes.txt": "a\n" });
  expect(await fleet.merge("b", b)).toEqual(outcome("conflict", /CONFLICT.*notes\.txt/));

  const interrupted = await fleet.open("b");
  expect(await interrupted.close("lost")).toEqual(b);
  const careless = await fleet.open("b");
  expect(careless.note).toContain("conflicts in: notes.txt");
  expect(readFileSync(join(careless.folder, "notes.txt"), "utf8")).toMatch(/^<{7}.*\nb\n={7}\na\n>{7}/);
  expect(await fleet.merge("b", await careless.close("reported"))).toEqual(outcome("conflict", /markers.*notes\.txt/));
  expect(repo.landed("notes.txt")).toBe("a");

  const careful = await fleet.open("b");
  expect(careful.note).toContain("conflict markers in: notes.txt");
  writeFiles(careful.folder, { "notes.txt": "a\nb\n" });
  expect((await fleet.merge("b", await careful.close("reported"))).is).toBe("landed");
  expect(repo.landed("notes.txt")).toBe("a\nb");
});

test("markers are found in a file that git does not diff, and allowed where .gitattributes says so", async () => {
  const markers = "<<<<<<< ours\r\n=======\r\n>>>>>>> theirs\r\n";
  const repo = repository({ ".gitattributes": "*.lock -diff\n*.md conflict-marker-size=32\n", "old.txt": markers });
  const fleet = await stepsIn(repo);
  expect((await fleet.buildAndLand("a", { "deps.lock": markers })).is).toBe("conflict");
  const harmless = { "guide.md": markers, "old.txt": `${markers}more\n`, "title.rst": "Heading\n=======\n" };
  expect((await fleet.buildAndLand("b", harmless)).is).toBe("landed");
});

test("the check judges the merged result, and its failure comes back with its output", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo, { check: ["sh", "-c", "! test -f a -a -f b || { echo clash >&2; exit 3; }"] });
  const b = await fleet.build("b", { b: "" });
  await fleet.buildAndLand("a", { a: "" });
  const before = repo.git("rev-parse", "fleet/landed");
  expect(await fleet.merge("b", b)).toEqual(outcome("failed", /exited with code 3\.\nclash$/));
  expect(repo.git("rev-parse", "fleet/landed")).toBe(before);
});

test("a check that hangs is stopped, and none sees a secret", async () => {
  const repo = repository();
  const secrets = { MEMORY_SYNC_TOKEN: "s3cret", ANTHROPIC_AUTH_TOKEN: "s3cret", OPENROUTER_API_KEY: "s3cret" };
  const land = { timeout: "1s", check: ["sh", "-c", "test -f hang || exit 0; env; exec sleep 600"] };
  const fleet = await stepsIn({ ...repo, env: { ...repo.env, ...secrets, COLOUR: "green" } }, land);
  const result = await fleet.buildAndLand("a", { hang: "" });
  expect(result).toEqual(outcome("failed", /did not finish in 1 s.*COLOUR=green/s));
  expect(result.message).not.toContain("s3cret");
});

test("the user's commits reach new worktrees at once, and the landing branch only through the check", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo, noBugs);
  await fleet.buildAndLand("a", { "a.txt": "a" });
  const before = repo.git("rev-parse", "fleet/landed");
  repo.commit({ "user.txt": "BUG" });
  const place = await fleet.open("b");
  expect(["a.txt", "user.txt"].map((file) => readFileSync(join(place.folder, file), "utf8"))).toEqual(["a", "BUG"]);
  writeFiles(place.folder, { "b.txt": "b" });
  const b = await place.close("reported");
  expect(await fleet.merge("b", b)).toEqual(outcome("obstacle", /fails the check without any task.*user\.txt:BUG/s));
  expect(repo.git("rev-parse", "fleet/landed")).toBe(before);

  expect((await fleet.buildAndLand("mend", { "user.txt": "mended" })).is).toBe("landed");
  expect((await fleet.merge("b", b)).is).toBe("landed");
  repo.git("merge", "--ff-only", "fleet/landed");
  expect(repo.git("ls-files")).toBe("a.txt\nb.txt\nnotes.txt\nuser.txt");
});

test("a base that conflicts, a checked-out landing branch and a missing check are no fault of the task's", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  await fleet.buildAndLand("a", { "notes.txt": "fleet\n" });
  repo.commit({ "notes.txt": "user\n" });
  const b = await fleet.build("b", { "b.txt": "b" });
  expect(await fleet.merge("b", b)).toEqual(outcome("obstacle", /main conflicts with.*git merge fleet\/landed/));
  repo.git("merge", "-X", "ours", "fleet/landed");

  const lookAtIt = async () => repo.git("checkout", "-q", "fleet/landed");
  await lookAtIt();
  expect(await fleet.merge("b", b)).toEqual(outcome("obstacle", /fleet\/landed is checked out/));
  repo.git("checkout", "-q", "main");
  const unchecked = await stepsIn(repo, { check: ["no-such-program"] });
  expect(await unchecked.merge("b", b)).toEqual(outcome("obstacle", /no-such-program could not be started/));
  expect(await fleet.merge("b", { commit: "--all" })).toEqual(outcome("obstacle", /is not in/));
  expect((await fleet.merge("b", b)).is).toBe("landed");
  expect(repo.landed("notes.txt")).toBe("user");
});

test("the lock of a git that was killed does not stop landing", async () => {
  const repo = repository();
  const fleet = await stepsIn(repo);
  const lock = ".git/refs/heads/fleet/landed.lock";
  writeFiles(repo.folder, { [lock]: "" });
  utimesSync(join(repo.folder, lock), 1, 1);
  expect((await fleet.buildAndLand("a", { "a.txt": "a" })).is).toBe("landed");
});

test("work whose folder was deleted is not passed off as done", async () => {
  const fleet = await stepsIn(repository());
  const place = await fleet.open("a");
  rmSync(place.folder, { recursive: true });
  expect((await failure(place.close("reported"))).message).toMatch(/was removed while the program ran/);
});
