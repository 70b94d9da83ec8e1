import { expect, test } from "vitest";
import { runCommand } from "../../support/command.js";
import { serve, sqliteStore } from "../../support/server.js";
import { argumentsOf, shell } from "./shell.js";

/** `$` runs a line, split as a shell would. */
function fleet(options) {
  const typed = shell(options);
  const words = (line) => argumentsOf(`memory-sync ${line}`);
  const $ = (line) => typed.ok(...words(line));
  return {
    ...typed,
    $,
    tryTo: (line) => typed.run(...words(line)),
    assign: (id, flags = "") =>
      $(`task assign --task-id ${id} --assigned-to builder --title T --description D ${flags}`),
    view: async (id) => (await typed.json("task", "show", id)).task,
    /** Runs the first printed command that starts so. */
    follow: (text, start) => typed.ok(...argumentsOf(text.match(new RegExp(`memory-sync ${start}.*`))[0])),
  };
}

test("delays, timeouts, schedules and stages are written as people say them", async () => {
  const { $, assign, view, tryTo } = fleet();
  const before = Date.now();
  const flags = "--not-before 10m --timeout 45m --review-by auditor --review-by operator";
  expect(await assign("t", flags)).toMatch(/^Assigned t to builder: waiting, until .* \(in 10m\)/);
  const task = await view("t");
  expect(task).toMatchObject({ timeout: 2700, stages: ["auditor", "operator"] });
  expect(Date.parse(task.not_before) - 600_000).toBeGreaterThanOrEqual(before);
  expect(Date.parse(task.not_before) - 600_000).toBeLessThanOrEqual(Date.now());
  expect(await $("task show t")).toMatch(/Timeout +45m for an attempt\nReviewer +auditor, then operator/);
  expect((await tryTo("task claim --agent builder")).stderr).toContain("Its next task is due at");

  await assign("hourly", "--repeat 1h");
  await assign("weekly", "--repeat '0 9 * * 1' --timezone Europe/Paris");
  expect(await $("task show hourly")).toMatch(/Repeats +every 1h/);
  expect(await $("task show weekly")).toMatch(/Repeats +0 9 \* \* 1 \(Europe\/Paris\)/);

  expect(await $("task edit t --not-before null --timeout null --review-by null")).toMatch(/^Changed .* t is ready/);
  expect(await view("t")).toMatchObject({ not_before: null, timeout: null, stages: [] });
  expect(await $("task show t")).toContain("timeout: 2700 to null");
  expect(await $("task edit t --title T")).toMatch(/^Nothing changed/);
});

test("a deadline of today is not overdue until the day ends", async () => {
  let offset = 0;
  const { assign, view } = fleet({ store: { clockOffset: () => offset } });
  const day = new Date(2090, 5, 1);
  await assign("t", "--deadline 2090-06-01");
  offset = day.setHours(23, 0) - Date.now();
  expect((await view("t")).overdue).toBe(false);
  offset += 3_660_000;
  expect((await view("t")).overdue).toBe(true);
});

test("the same assignment again says so, and other content names the command that edits", async () => {
  const { assign, tryTo } = fleet();
  await assign("t", "--review-by auditor");
  expect(await assign("t", "--review-by auditor")).toContain("already assigned t");
  const { code, stderr } = await tryTo("task assign --task-id t --assigned-to builder --title Other --description D");
  expect([code, stderr]).toEqual([4, expect.stringContaining("Next: memory-sync task edit t")]);
});

test("a question reaches the operator, whose printed answer reaches the next claim", async () => {
  const { $, tryTo, follow } = fleet();
  await tryTo(`task assign --task-id t --assigned-to builder --title T --description D --input '{"repo": "shelves"}'`);
  await $("task claim --agent builder");
  await $("task note t 'Half done, on branch foo' --agent builder");
  await $("task update t blocked --message 'Oak or pine?' --agent builder");
  const inbox = await $("mail inbox");
  expect(inbox).toContain("| Oak or pine?");
  expect(await follow(inbox.replace("ANSWER", "Oak"), "task answer")).toContain("t is ready");
  expect(await $("mail inbox")).toBe("No mail.\n");
  for (const text of [await $("task claim --agent builder"), await $("task show t")]) {
    expect(text).toContain("Also from operator\n  | repo: shelves");
    expect(text).toMatch(
      /Handover\n {2}note · builder.*\n {2}\| Half done.*\n {2}question.*\n.*pine\?\n {2}answer · operator.*\n {2}\| Oak\n/,
    );
  }
});

test("a claim brings its subtasks' results, and its dependencies' findings and warnings", async () => {
  const { $, assign } = fleet();
  await assign("base", "--review-by auditor");
  await assign("t", "--dependencies base");
  await $("finding share --agent builder --task-id base --topic Oak --summary Warps --confidence 1 --sources []");
  await $("task update base completed --agent builder");
  await $(
    `task audit base pass --agent auditor --overall-score 80 --findings '{"severity":"low","description":"Rough"}'`,
  );
  expect(await $("task claim --agent builder")).toContain("| Finding: Oak: Warps\n  | Warning (low): Rough");
  await assign("part", "--parent t --agent builder");
  expect(await $("task release t --agent builder")).toBe("t is waiting, with 1 open subtask.\n");
  expect(await $("task show t")).toMatch(/Subtasks\n {2}part +ready +builder +T/);
  await $("task claim --agent builder");
  expect(await $("task update part completed --message Sanded --claim-next --agent builder")).toMatch(
    /^part is completed\.\n\nClaimed t: T.*Subtask part \(completed\): T\n {2}\| Sanded/s,
  );
});

test("the board names a flood, and its printed command undoes it in bulk", async () => {
  const { $, save, follow, tryTo } = fleet();
  save("config.json", '{"sharedMemory": {"limits": {"openTasks": 6}}}');
  const tasks = JSON.stringify(["a", "b", "c"].map((task_id) => ({ task_id })));
  await $(`task assign --agent research --assigned-to builder --title T --description D --input '${tasks}'`);
  const board = await $("board");
  expect(board).toContain("research has assigned 3 tasks that are still open");
  expect(await follow(board, "task cancel")).toBe("Would cancel 3 tasks:\n  a\n  b\n  c\n");
  expect(await follow(board.replace(" --dry-run", ""), "task cancel")).toMatch(/^Cancelled 3 tasks/);
  expect(await $("task retry a b")).toBe("Retried 2 tasks:\n  a\n  b\n");
  expect(await tryTo("task retry b c")).toMatchObject({
    code: 4,
    stdout: expect.stringMatching(/c\nSkipped 1:\n.*"b"/),
  });
});

test("the board shows work that awaits a person's verdict", async () => {
  const { $ } = fleet();
  await $("task assign --task-id t --assigned-to builder --title Ship --description D --review-by human");
  await $("task update t completed --agent builder");
  expect(await $("board")).toContain("Awaits the operator's verdict\n  t  Ship");
  await $("task audit t pass --overall-score 100 --findings []");
  expect(await $("board")).not.toContain("Awaits");
});

test("the command under a failed run's notice works, though the run cannot be retried", async () => {
  const { $, follow } = fleet();
  await $("task assign --task-id t --assigned-to builder --title T --description D --repeat 1h");
  await $("task update t failed --agent builder");
  expect(await follow(await $("mail inbox"), "task")).toContain('Its next run is "t@2"');
});

test("a pause and a spent budget show on the board, in a refused claim and in the briefing", async () => {
  const { $, assign, save, follow, tryTo } = fleet();
  save("config.json", '{"sharedMemory": {"budget": {"tokensPerDay": 10000, "usdPerDay": 5}}}');
  await assign("t");
  await assign("u");
  expect(await $("pause builder")).toMatch(/^Paused: builder\./);
  expect(await $("board")).toContain("Paused: builder.");
  expect(await $("brief --agent builder")).toContain("You are paused, and can claim nothing until the operator");
  const { stderr } = await tryTo("task claim --agent builder");
  expect(await follow(stderr, "resume")).toBe("Nothing is paused.\n");

  await $("task claim t --agent builder");
  await $(`task update t completed --usage '{"tokens": 12000, "cost_usd": 0.5}' --agent builder`);
  expect(await $("usage")).toMatch(/AGENT +TOKENS +COST\nbuilder +12,000 +\$0\.50\nTotal +12,000 +\$0\.50/);
  expect(await $("board")).toMatch(/the whole fleet +12,000 of 10,000 tokens +\$0\.50 of \$5\.00 +SPENT/);
  expect(await $("brief --agent builder")).toContain("the day's budget is spent");
  expect(await $("task show t")).toMatch(/Usage +12,000 tokens, \$0\.50/);
});

test("a next step names the store and the agent only if the line did", async () => {
  const { tryTo, cwd } = fleet();
  expect((await tryTo("task show none")).stderr).toContain("Next: memory-sync task list\n");
  expect((await tryTo("task show none --path other --agent a")).stderr).toContain(
    `Next: memory-sync task list --agent a --path ${cwd}/other\n`,
  );
});

test("a worker's program is under an agent's limits, also through a server", async () => {
  const store = { ...sqliteStore(), limits: { openTasks: 1 } };
  const { url } = await serve(store);
  const { save, cwd } = fleet();
  save("config.json", JSON.stringify({ sharedMemory: store }));
  for (const [agent, where] of [
    ["research", []],
    ["auditor", ["--url", url]],
  ]) {
    const line = ["task", "assign", "--agent", agent, "--assigned-to", "builder", "--title", "T", "--description", "D"];
    const assign = async (env) => (await runCommand([...line, ...where], { cwd, env })).code === 0;
    const program = { MEMORY_SYNC_ATTEMPT: "1" };
    expect([await assign(program), await assign(program), await assign()]).toEqual([true, false, true]);
  }
});
