import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { backends, flagsOf } from "../support/backends.js";
import { startCommand } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import {
  expectUsable,
  follow,
  openDashboard,
  openPage,
  press,
  region,
  rowOf,
  see,
  submit,
  useChromium,
} from "./open-dashboard.js";

useChromium();

/** It asks one question, and once it has the answer it prints, waits for a file to appear, and ends. */
const program = `
  const fs = require("node:fs");
  const claim = fs.readFileSync(0, "utf8");
  if (!claim.includes("Port 8080")) console.log(JSON.stringify({ status: "blocked", message: "Which port?" }));
  else {
    console.log("\\x1b[32mListening\\x1b[0m on 8080");
    const timer = setInterval(() => {
      if (!fs.existsSync(process.argv[1])) return;
      console.log("Shutting down");
      clearInterval(timer);
    }, 50);
  }`;

test.each(backends.map(({ name }) => name))(
  "on %s, behind a path prefix, a person sees a real worker's task through",
  async (backend) => {
    const { page, store, memory } = await openDashboard({ backend, prefix: "/fleet/desk" });
    const signal = join(scratchFolder(), "go");
    const worker = startCommand([
      "work",
      "--agent",
      "builder",
      ...flagsOf(store),
      "--",
      process.execPath,
      "-e",
      program,
      signal,
    ]);
    onTestFinished(() => worker.child.kill() && worker.ended);

    await press(page, "Assign task");
    await submit(page, "Assign", {
      Title: "Serve",
      Description: "Locally",
      Assignee: "builder",
      Reviewers: "operator",
      "Task id": "t",
    });
    await follow(page, /^Mail 1/);
    await press(rowOf(page, "Which port?"), "Answer…");
    await submit(page, "Answer", { "Your answer": "Port 8080" });

    await follow(page, /^Overview/);
    await follow(region(page, "Agents"), "Serve");
    await see(region(page, "Output"), "Listening on 8080", "Running");
    await expectUsable(page);
    writeFileSync(signal, "");
    await see(region(page, "Output"), /Listening on 8080\s+Shutting down/);
    await page.getByLabel("Output of").selectOption({ index: 0 });
    await see(region(page, "Output"), "Which port?");

    await press(region(page, "Standing"), "Approve…");
    await submit(page, "Approve");
    await see(region(page, "Standing"), "Completed by builder");
    expect((await memory.task.show({ task_id: "t" })).task).toMatchObject({ state: "completed", attempts_used: 0 });
  },
);

test("the link that up prints signs in, and its secret leaves the address", async () => {
  const cwd = scratchFolder();
  const workers = { builder: { command: [process.execPath, "-e", "console.log('Built by up')"] } };
  writeFileSync(join(cwd, "config.json"), JSON.stringify({ sharedMemory: { workers } }));
  const up = startCommand(["up", "--port", "0"], { cwd });
  onTestFinished(() => up.child.kill("SIGINT") && up.ended);
  const [start, url] = await up.printed(/(http:\S+)\/#token=\S+/);
  const { page } = await openPage(url, { start });
  await press(page, "Assign task");
  expect(page.url()).toBe(`${url}/#/`);
  await submit(page, "Assign", { Title: "Build", Description: "It", Assignee: "builder" });
  await follow(page, /^Open$/);
  await see(region(page, "Output"), "Built by up");
  await see(region(page, "Standing"), "Completed by builder-1");
});
