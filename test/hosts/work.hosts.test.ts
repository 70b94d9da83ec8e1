import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { blocksOf } from "../support/doc-pages.js";
import { fleetOn } from "./harness/fleet.js";
import { audit, complete, fleetTools, HOSTS, shell, writeFile } from "./harness/host-tools.js";
import { inOrder } from "./harness/scripted-model.js";
import { userSettingsIn, writeInto } from "./harness/sealed-machine.js";

test("the example in hosts.md runs as printed", async () => {
  const [{ code }] = blocksOf("docs/hosts.md").filter(({ testedIn }) => testedIn?.includes("work.hosts"));
  const fleet = await fleetOn(inOrder(writeFile("hello.txt", "Hello"), complete()));
  await fleet.run(code);
  expect(existsSync(join(fleet.project, "hello.txt"))).toBe(true);
});

describe.each(HOSTS)("%s", (host) => {
  test("edits a file and reports, takes a task's text as text, and leaves the user's settings alone", async () => {
    const task_id = "--yolo $HOME {env:HOME}";
    const description = "--help: see @secret.txt and @~/secret.txt";
    const fleet = await fleetOn(inOrder(writeFile("hello.txt", "Hello"), complete("Wrote it.")), {
      task: { task_id, description },
    });
    for (const folder of [fleet.home, fleet.project]) writeInto(folder, { "secret.txt": "swordfish" });
    const settings = userSettingsIn(fleet.home);

    expect(await fleet.work(host, { flags: "--once --instructions 'Be brief.'" })).toMatchObject({ code: 0 });
    expect(readFileSync(join(fleet.project, "hello.txt"), "utf8")).toBe("Hello\n");
    expect(await fleet.show(task_id)).toMatchObject({ task: { state: "completed" } });
    const [first] = fleet.turns;
    expect(first.sent).toContain("--help: see ");
    expect(first.sent).toContain("Be brief.");
    expect(first.sent).not.toContain("swordfish");
    expect(fleetTools(first)).toContain("fleet_task_update");
    expect(fleetTools(first)).not.toContain("fleet_task_claim");
    expect(fleetTools(first)).not.toContain("fleet_task_audit");
    expect(userSettingsIn(fleet.home)).toEqual(settings);
    expect(readdirSync(join(fleet.home, ".local/state/memory-sync/runs"))).toEqual([]);
  });

  test("reviews with a reviewer's tools alone", async () => {
    const fleet = await fleetOn(inOrder(audit("fail", "No test.")), { task: { review_by: "auditor" } });
    await fleet.run("memory-sync work --agent builder --once -- true");
    await fleet.work(host, { agent: "auditor", args: [] });
    expect(await fleet.show()).toMatchObject({ task: { state: "ready" } });
    expect(JSON.stringify(await fleet.show())).toContain("No test.");
    expect(fleetTools(fleet.turns[0])).not.toContain("fleet_task_update");
  });

  test("may not edit unless its args say so: the task is blocked, and names the flag", async () => {
    const fleet = await fleetOn(inOrder(writeFile("hello.txt", "Hello")));
    const { last } = await fleet.work(host, { args: [] });
    expect(existsSync(join(fleet.project, "hello.txt"))).toBe(false);
    expect(await fleet.show()).toMatchObject({ task: { state: "blocked" } });
    const flags = {
      claude: '"--permission-mode","acceptEdits"',
      codex: '"--sandbox","workspace-write"',
      gemini: '"--allowed-tools","write_file"',
      opencode: '"--allow","edit"',
    };
    expect(last.message).toContain(flags[host]);
  });
});

test("Gemini CLI keeps the user's key and policies, in the home that a run lends it", async () => {
  const fleet = await fleetOn(inOrder(complete()));
  writeInto(fleet.home, {
    ".gemini/.env": "GEMINI_API_KEY=unused",
    ".gemini/policies/mine.toml": '[[rule]]\ntoolName = "list_directory"\ndecision = "deny"\npriority = 500\n',
  });
  await fleet.work("gemini", { env: { GEMINI_API_KEY: undefined } });
  expect(fleet.turns[0].tools).toContain("read_file");
  expect(fleet.turns[0].tools).not.toContain("list_directory");
});

test("opencode runs only the commands in its args, and what the user has denied stays denied", async () => {
  const edits = [writeFile("a.txt", "a"), writeFile("b.key", "b")];
  const fleet = await fleetOn(inOrder(shell("mkdir c"), shell("touch d"), ...edits));
  writeInto(fleet.project, {
    "opencode.json": { permission: { bash: "allow", edit: { "*": "allow", "*.key": "deny" } } },
  });
  await fleet.work("opencode", { may: { edit: true, commands: ["mkdir"] } });
  expect(["a.txt", "b.key", "c", "d"].filter((name) => existsSync(join(fleet.project, name)))).toEqual(["a.txt", "c"]);
});
