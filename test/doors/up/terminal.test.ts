import { existsSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { runCommandLine } from "../../../src/doors/cli/run.js";
import { writeFiles } from "../../support/repository.js";
import { eventually, obedient, project } from "./fleet.js";

const commands = { up: () => import("../../../src/doors/cli/commands/up.js") };

function upOnTerminal({ place }, answer, flags = []) {
  const stop = new AbortController();
  const screen = { text: "" };
  const output = { isTTY: true, columns: 100, write: (text) => (screen.text += text) };
  const stdin = () => Object.assign(Readable.from([Buffer.from(answer)]), { isTTY: true });
  const terminal = { ...place, stdout: output, stderr: output, stdin, interruption: () => stop.signal };
  const ended = runCommandLine(["up", "--port", "0", ...flags], terminal, commands);
  const shows = (pattern) => eventually(() => screen.text).toMatch(pattern);
  return { screen, ended, shows, stop: () => Promise.resolve(stop.abort()).then(() => ended) };
}

test("on a terminal it asks before it runs programs, the first time and when they change", async () => {
  const workers = { builder: { command: ["echo", "\x1b[2Jhidden"] } };
  const fleet = await project({ workers, notify: [{ command: ["say"] }] });
  async function asks(answer, flags) {
    const up = upOnTerminal(fleet, answer, flags);
    await up.shows(/Dashboard|Nothing was started/);
    return { code: await up.stop(), asked: up.screen.text.split("Run them?").slice(0, -1).join() };
  }
  const refused = await asks("\n");
  expect(refused).toEqual({ code: 2, asked: expect.stringMatching(/workers\.builder +echo.*notify\[0\] +say/s) });
  expect([refused.asked.includes("\x1b"), existsSync(join(fleet.folder, "shared_memory"))]).toEqual([false, false]);
  expect(await asks("y\n")).toEqual({ code: 0, asked: refused.asked });
  expect(await asks("")).toEqual({ code: 0, asked: "" });

  writeFiles(fleet.folder, {
    "config.json": JSON.stringify({ sharedMemory: { workers, land: { check: ["sleep"] } } }),
  });
  expect(await asks("")).toEqual({ code: 2, asked: expect.stringMatching(/has changed.*land\.check +sleep/s) });
  expect(await asks("", ["--yes"])).toEqual({ code: 0, asked: "" });
});

test("on a terminal it shows who works on what and what needs attention, as text, and clears that at the end", async () => {
  const fleet = await project({ workers: { builder: { command: obedient, count: 2 } } });
  const up = upOnTerminal(fleet, "y\n");
  await up.shows(/No tasks yet/);
  await fleet.assign("slow", "exec sleep 600", { title: "Wait \x1b[2J here" });
  await fleet.assign("ask", `echo '{"status": "blocked", "message": "Which colour?"}'`);
  await up.shows(
    /builder-\d +\S*slow\S* +\ds ago +Wait \\u001b\[2J here\n\n\S*Needs attention.*\n.*ask.*Which colour\?/,
  );
  await fleet.assign("news", "true", {}, "operator");
  await fleet.reaches("news", "completed");
  await fleet.assign("sign", "true", { review_by: "operator" });
  await up.shows(/Which colour.*\n\S*mail\S* .*sign/);
  expect(await up.stop()).toBe(0);
  expect(up.screen.text).not.toContain("\x1b[2J");
  expect(up.screen.text).not.toContain("Task news completed");
  expect(up.screen.text.split("\x1b[J").at(-1)).not.toContain("Ctrl-C");
});
