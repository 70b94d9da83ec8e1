// `npm start`: `memory-sync up` runs scripted agents on a temporary git repository. This process is the person who
// gives them tasks. `--serve [--port N]` keeps the fleet up afterwards, with its dashboard.
import { once } from "node:events";
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openMemory } from "memory-sync";
import { addOpenWork } from "./open-work.mjs";
import { checkOutcome } from "./outcome.mjs";
import { heading, paint, printTimelines, say } from "./printing.mjs";
import { makeProject, startUp } from "./project.mjs";

const options = { serve: { type: "boolean" }, port: { type: "string", default: "0" } };
const { values: flags } = parseArgs({ options });

const ending = new AbortController();
const interruption = new Error("Interrupted.");
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => ending.abort(interruption));
process.stdout.on("error", () => ending.abort(interruption));

const temporary = mkdtempSync(join(tmpdir(), "memory-sync-example-"));
process.on("exit", () => rmSync(temporary, { recursive: true, force: true }));
const project = makeProject(temporary);
const memory = await openMemory({ config: project.config });
const coordinator = memory.as("coordinator");
const up = startUp(project, flags.port, (error) => ending.abort(error));

const task = (task_id, assigned_to, title, description, dependencies = []) => ({
  task_id,
  assigned_to,
  title,
  description,
  dependencies,
});
const plan = [
  task("survey", "research", "Survey the titles", "What is in them?"),
  task("slugify", "builder", "Write slugify()", "Turn a title into lower-case words joined by dashes.", ["survey"]),
  task("tidy", "builder", "Write tidy()", "Drop a title's stray spaces.", ["survey"]),
  task("publish", "builder", "Publish the links", "Write a link for every title.", ["slugify", "tidy"]),
];

/** Follows the change feed until a task is as wanted. */
async function until(id, isWanted) {
  const { signal } = ending;
  for await (const { value: task } of memory.watch({ kind: "task", after: 0, signal })) {
    if (task.state === "failed") throw new Error(`Task ${task.task_id} failed: ${task.message}`);
    if (task.task_id === id && isWanted(task)) return task;
  }
  throw signal.reason;
}

async function run() {
  const { url, workers, merge } = await up.started(ending.signal);
  say(`memory-sync up runs scripted agents (${workers.join(", ")}) on ${project.folder}`);

  heading("1. A bad record is refused");
  const refusal = await coordinator.task.assign({ ...plan[0], task_id: "typo", priority: "High" }).catch((e) => e);
  if (refusal.code !== "invalid") throw new Error("The bad record was not refused.");
  say(paint("red", refusal.message));

  heading("2. The fleet works through four tasks");
  await coordinator.write({ key: "project", value: { titles: "titles.txt", links: "links.md" } });
  // Until both builders are done, so that their edits conflict on every run.
  await memory.pause({ target: "landing" });
  await coordinator.task.assign({ tasks: plan, context_keys: ["project"] });
  say("Assigned survey, then slugify and tidy side by side, then publish");
  for (const id of ["slugify", "tidy"]) await until(id, ({ reviewer }) => reviewer === "landing");
  appendFileSync(join(project.folder, "titles.txt"), "Notes from Zürich\n");
  project.commit("Add a title");
  say("You commit a new title on main meanwhile");
  await memory.resume({ target: "landing" });

  const { message } = await until("publish", ({ state }) => state === "blocked");
  await memory.as("operator").task.answer({ task_id: "publish", message: "https://example.com" });
  say(`${paint("yellow", `A builder asks: ${message}`)} You answer: https://example.com`);
  await until("publish", ({ state }) => state === "completed");

  heading("3. What happened, read back from the store");
  const shown = await Promise.all(plan.map(({ task_id }) => memory.task.show({ task_id })));
  printTimelines(shown);

  heading(`4. You take the result: ${merge}`);
  project.git(...merge.split(" ").slice(1), "--quiet");
  say(project.git("log", "--first-parent", "--format=%h %s"));
  const checks = await checkOutcome(memory, project, shown);
  for (const [claim, holds] of checks) say(`${holds ? paint("green", "✓") : paint("red", "✗")} ${claim}`);
  if (!checks.every(([, holds]) => holds)) throw new Error("The run did not go as it should.");
  return url;
}

async function serve(url) {
  await addOpenWork(memory);
  heading(`The fleet is up, with some work left open: ${paint("cyan", url)}`);
  say(
    `From another terminal: npx memory-sync board --config ${project.config}\nCtrl-C stops it and removes the project.`,
  );
  if (!ending.signal.aborted) await once(ending.signal, "abort");
  if (ending.signal.reason !== interruption) throw ending.signal.reason;
}

const stuck = setTimeout(() => ending.abort(new Error("The fleet did not finish within two minutes.")), 120_000);
try {
  console.log();
  const url = await run().finally(() => clearTimeout(stuck));
  if (flags.serve) await serve(url);
  else console.log("\nTo look at this fleet in the dashboard: npm start -- --serve");
} catch (error) {
  console.error(`\n${(ending.signal.reason ?? error).message}`);
  process.exitCode = 1;
} finally {
  await up.stop();
  await memory.close();
}
