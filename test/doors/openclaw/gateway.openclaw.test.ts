import { execSync } from "node:child_process";
import { copyFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { toolDefinitions } from "../../../src/doors/tools/definitions.js";
import { commandPath, runCommand } from "../../support/command.js";
import { blocksOf } from "../../support/doc-pages.js";
import { scratchFolder } from "../../support/scratch.js";
import { sealedHost } from "./host/sealed-host.js";

// One gateway and one story: each test goes on from the one before.

const examples = blocksOf("docs/openclaw.md").filter(({ testedIn }) => testedIn);
const takeExample = (words) => examples.splice(examples.findIndex(({ code }) => code.includes(words)) >>> 0, 1)[0].code;

const FINDING = "The cart has no wheels";
const home = scratchFolder();
let host: Awaited<ReturnType<typeof sealedHost>>;

/** The model's answer to a task's next run waits here until the test lets it go. */
const gates = new Map();
function holdNextRun(task, when = () => true) {
  const gate = { when, isReached: false };
  gate.opened = new Promise((resolve) => {
    gate.open = resolve;
  });
  gates.set(task, gate);
  return gate;
}

function stepsOf({ agent, prompt, results }) {
  const task_id = /"task_id":"(\w+)"/.exec(prompt)?.[1];
  if (prompt.includes("Have a cart built")) {
    const task = { task_id: "cart", title: "Build a cart", description: "A blue one" };
    return [["fleet_task_assign", { ...task, assigned_to: "builder", review_by: "auditor" }]];
  }
  if (prompt.includes("from the fleet")) {
    const message_ids = results[0] && JSON.parse(results[0].split("\n")[0]).messages.map((mail) => mail.message_id);
    return [
      ["fleet_mail_inbox", {}],
      ["fleet_mail_ack", { message_ids }],
    ];
  }
  if (!prompt.includes("already claimed for you")) return [];
  if (agent === "builder") {
    const message = prompt.includes(FINDING) ? "Wheels added" : "Built";
    return [
      ["fleet_task_output", { task_id, language: "text", files: [{ path: `${task_id}.txt` }] }],
      ["fleet_task_update", { task_id, status: "completed", message }],
    ];
  }
  const findings =
    task_id === "cart" && !prompt.includes("Wheels added") ? [{ severity: "high", description: FINDING }] : [];
  return [["fleet_task_audit", { task_id, verdict: findings.length ? "fail" : "pass", overall_score: 50, findings }]];
}

async function script(turn) {
  for (const [task, gate] of gates) {
    if (gate.isReached || turn.agent !== "builder" || !turn.prompt.includes(`"task_id":"${task}"`)) continue;
    if (!gate.when(turn)) continue;
    gate.isReached = true;
    await gate.opened;
  }
  return stepsOf(turn)[turn.results.length] ?? "Done.";
}

const eventually = (look) => expect.poll(look, { timeout: 180_000, interval: 400 });

async function shell(command) {
  const result = await host.shell(command);
  expect(result.code, `${command}\n${result.stdout}${result.stderr}`).toBe(0);
  return result.stdout;
}

/** The built command, in a process of its own, outside the gateway and its namespace. */
const outside = async (...line) =>
  (await runCommand([...line, "--path", join(host.state, "shared_memory"), "--json"])).json;
const taskOf = async (id) => (await outside("task", "show", id)).task;
const assign = (id) =>
  outside("task", "assign", "--task-id", id, "--assigned-to", "builder", "--title", id, "--description", id);
const firstTurns = (agent) => host.turns.filter((turn) => turn.agent === agent && turn.results.length === 0);

beforeAll(async () => {
  host = await sealedHost(
    home,
    {
      coordinator: {},
      builder: { tools: { profile: "coding" } },
      auditor: { tools: { profile: "messaging", alsoAllow: ["fleet_*"] } },
    },
    script,
  );
  symlinkSync(commandPath, join(host.bin, "memory-sync"));
  execSync(takeExample("npm run pack:openclaw"));
  copyFileSync("memory-sync-openclaw.tgz", join(home, "memory-sync-openclaw.tgz"));
  expect(await shell("ip -o link")).toMatch(/^1: lo: [^\n]*\n$/);
  await shell(takeExample("plugins install"));
  await shell(takeExample("allowConversationAccess"));
  await host.start();
});

let hasFailed = false;
beforeEach(({ onTestFailed }) => {
  if (hasFailed) throw new Error("The step before this one failed.");
  onTestFailed(() => {
    hasFailed = true;
    console.error(
      host.log().slice(-12_000),
      host.turns.slice(-4).map(({ agent, prompt, results }) => ({ agent, prompt, results })),
    );
  });
});

afterAll(() => host?.close());

test("a task is built, failed, built again and passed, through a crash of the gateway", async () => {
  const rework = holdNextRun("cart", ({ prompt }) => prompt.includes(FINDING));
  expect((await host.say("coordinator", "Have a cart built.")).status).toBe(200);
  await eventually(() => rework.isReached).toBe(true);
  await host.crash();
  expect(await taskOf("cart")).toMatchObject({ state: "in_progress", holder: "builder", attempt: 3 });

  await host.start();
  await eventually(async () => (await taskOf("cart")).state).toBe("completed");
  const { task, timeline } = await outside("task", "show", "cart");
  expect(task).toMatchObject({
    message: "Wheels added",
    attempts_used: 2,
    audit: { reviewed_by: "auditor", verdict: "pass" },
  });
  expect(timeline.map(({ agent, event, attempt = 0 }) => `${attempt} ${agent} ${event}`)).toEqual([
    "0 coordinator assigned",
    ...["claimed", "output", "submitted"].map((event) => `1 builder ${event}`),
    ...["review_claimed", "audit", "reopened"].map((event) => `2 auditor ${event}`),
    ...["claimed", "released"].map((event) => `3 builder ${event}`),
    ...["claimed", "output", "submitted"].map((event) => `4 builder ${event}`),
    ...["review_claimed", "audit", "completed"].map((event) => `5 auditor ${event}`),
  ]);
  expect(firstTurns("builder").map(({ prompt }) => prompt.includes(FINDING))).toEqual([false, true, true]);
  expect(firstTurns("auditor")).toHaveLength(2);
});

test("the coordinator is nudged about the result, with a briefing that its idle turn did not get", async () => {
  await eventually(() => host.turns.some(({ results }) => results[1]?.includes("acknowledged"))).toBe(true);
  expect((await outside("mail", "inbox", "--agent", "coordinator")).messages).toEqual([]);
  const [idle, nudged] = firstTurns("coordinator");
  expect(nudged.prompt).toContain("Task cart completed");
  expect(idle.prompt).not.toMatch(/fleet_|no tasks/);
});

test("the model sees every tool and the skill, under the default and coding profiles, or by alsoAllow", () => {
  for (const agent of ["coordinator", "builder", "auditor"]) {
    const ours = firstTurns(agent)[0].tools.filter(({ name }) => name.startsWith("fleet_"));
    expect(ours.map(({ name }) => name).sort()).toEqual(toolDefinitions.map(({ name }) => name).sort());
  }
  expect(firstTurns("coordinator")[0].system).toContain("memory-sync/SKILL.md");
});

test("the caller is the host's agent, and a bad call is answered, not thrown", async () => {
  const args = { recipient: "auditor", subject: "Hi", body: "Pass it", sender: "coordinator" };
  const { status, text } = await host.ask("/tools/invoke", { agentId: "builder", tool: "fleet_mail_send", args });
  expect([status, text]).toEqual([200, expect.stringContaining("Error (forbidden)")]);
});

test("the manual's first handoff works", async () => {
  await shell(takeExample("task assign"));
  await eventually(async () => (await taskOf("greeting")).state).toBe("completed");
  // Three replies to the builder and two to the auditor.
  await eventually(async () => (await taskOf("greeting")).usage.tokens).toBe(500);
  expect(await shell(takeExample("memory-sync dispatch"))).toMatch(/Last hour +8 of 30.*Completed by builder/s);
  const missing = await host.shell("openclaw memory-sync task show nothing --json");
  expect([missing.code, JSON.parse(missing.stdout).error.code]).toEqual([3, "not_found"]);
});

test("a task from outside starts its agent, and cancelling it stops the run", async () => {
  const [doomed, next] = [holdNextRun("doomed"), holdNextRun("next")];
  await assign("doomed");
  await eventually(() => doomed.isReached).toBe(true);
  await assign("next");
  await outside("task", "cancel", "doomed");
  await eventually(() => next.isReached).toBe(true);
  await eventually(() => host.turns.find(({ prompt }) => prompt.includes('"task_id":"doomed"')).wasCut).toBe(true);
});

test("dispatch is switched off in the running gateway, and the run under way still finishes", async () => {
  await shell(takeExample("dispatch.enabled false"));
  gates.get("next").open();
  await eventually(() => taskOf("next")).toMatchObject({ state: "completed", attempt: 1 });
  await eventually(host.log).toContain("memory-sync: dispatch is off");
  expect(examples).toEqual([]);
});

test("the deep security audit has no critical finding on the plugin", async () => {
  const { findings } = JSON.parse((await host.shell("openclaw security audit --deep --json")).stdout);
  const ours = findings.filter((finding) => JSON.stringify(finding).includes("memory-sync"));
  expect(ours.filter(({ severity }) => severity === "critical")).toEqual([]);
  // The warnings that the manual explains. They also show that the audit read every file.
  const scans = ours.filter(({ checkId }) => checkId.includes("code_safety")).map(({ detail }) => detail);
  expect(scans).toEqual([expect.stringMatching(/^Found 3 warning\(s\) in 6 scanned/)]);
  expect([...scans[0].matchAll(/\[([\w-]+)\].*\(([\w.-]+):\d+\)/g)].map(([, rule, file]) => `${rule} ${file}`)).toEqual(
    ["potential-exfiltration memory-sync.js", "potential-exfiltration storage.js", "obfuscated-code vocabulary.js"],
  );
});

test("the gateway stops cleanly, and the plugin has logged no failure", async () => {
  expect(await host.stop()).toBe(0);
  expect(host.log()).not.toMatch(/memory-sync: (Dispatch failed|no briefing|\w+ is left alone|the usage of)/);
});
