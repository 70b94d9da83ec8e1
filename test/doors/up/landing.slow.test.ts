import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../../support/repository.js";
import { serve } from "../../support/server.js";
import { freshUrl, hasDatabase } from "../../support/test-database.js";
import { eventually, obedient, project } from "./fleet.js";

const builder = { command: obedient, worktree: true };
const hangsOnce = [
  "sh",
  "-c",
  'test -f "$SCRIPTS/checking" || { echo Testing; echo $$ > "$SCRIPTS/checking"; exec sleep 600; }',
];

async function inCheck(settings) {
  const fleet = await project({ workers: { builder }, land: { check: hangsOnce }, ...settings });
  const up = await fleet.up();
  await fleet.assign("a", "echo two >> notes.txt");
  await eventually(async () => (await fleet.memory.task.log({ task_id: "a" }).catch(() => {}))?.text).toContain(
    "Testing",
  );
  const check = Number(readFileSync(join(fleet.root, "checking"), "utf8"));
  return { fleet, up, isChecking: () => existsSync(`/proc/${check}/cwd`) };
}

test.each([["SIGINT", "SQLite"], ["SIGKILL", "a file store"], ...(hasDatabase() ? [["SIGKILL", "PostgreSQL"]] : [])])(
  "%s during a check ends it, and the next up lands the change at no cost, on %s",
  async (signal, store) => {
    const settings =
      store === "PostgreSQL" ? { backend: "postgres", url: freshUrl() } : store === "SQLite" ? {} : { backend: "file" };
    const { fleet, up, isChecking } = await inCheck(settings);
    expect((await fleet.start(["up"]).ended).code).toBe(4);
    await up.stop(signal);
    await eventually(isChecking).toBe(false);
    expect(fleet.branches()).not.toContain("fleet/landed");
    await fleet.up();
    expect(await fleet.reaches("a", "completed")).toMatchObject({ attempts_used: 0 });
    expect([fleet.landed("notes.txt"), fleet.leftovers()]).toEqual(["one\ntwo", []]);
  },
);

test("cancelling a task stops its check, lands nothing and keeps its branch", async () => {
  const { fleet, up, isChecking } = await inCheck();
  await fleet.memory.task.cancel({ task_id: "a" });
  await up.printed(/landing +a .* stopped/);
  expect([isChecking(), fleet.leftovers()]).toEqual([false, []]);
  expect(fleet.branches()).toEqual([expect.stringMatching(/^fleet\/task\/a-/), "main"]);
});

test("rework on a branch that the user has checked out asks them, and goes on with their commit", async () => {
  const fleet = await project({ workers: { builder }, reviewBy: { builder: "operator" } });
  await fleet.up();
  await fleet.assign("a", "echo fleet >> notes.txt");
  fleet.git("checkout", "-q", (await fleet.reaches("a", "in_review")).branch.name);
  fleet.commit({ "mine.txt": "mine" });
  const operator = fleet.memory.as("operator").task;
  await operator.audit({ task_id: "a", verdict: "fail", findings: [], overall_score: 0 });
  expect((await fleet.reaches("a", "blocked")).message).toContain("is checked out in");
  fleet.git("checkout", "-q", "main");
  await operator.answer({ task_id: "a", message: "Done" });
  await fleet.reaches("a", "in_review");
  await operator.audit({ task_id: "a", verdict: "pass", findings: [], overall_score: 100 });
  await fleet.reaches("a", "completed");
  expect(fleet.landed("mine.txt")).toBe("mine");
});

test("a worker whose token cannot land says what will", async () => {
  const fleet = await project({});
  const { url, owner, token } = await serve();
  writeFiles(fleet.root, { a: "echo a > a.txt" });
  await owner.as("lead").task.assign({ task_id: "a", title: "A", description: "", assigned_to: "builder" });
  const line = ["work", "--url", url, "--agent", "builder", "--worktree", "--once", "--", ...obedient];
  const ended = await fleet.start(line, { MEMORY_SYNC_TOKEN: await token("builder", "agent") }).ended;
  expect(ended).toMatchObject({ code: 0, stderr: expect.stringMatching(/cannot act as landing.*memory-sync up/) });
  expect((await owner.task.show({ task_id: "a" })).task).toMatchObject({ reviewer: "landing" });
});
