import { appendFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { blocksOf } from "../support/doc-pages.js";
import { EVENTUALLY, filesIn, fleetOn } from "./harness/fleet.js";
import { complete, fleetTools } from "./harness/host-tools.js";
import { inOrder } from "./harness/scripted-model.js";
import { writeInto } from "./harness/sealed-machine.js";

const [{ code: example }] = blocksOf("docs/hosts.md").filter(({ testedIn }) => testedIn?.includes("connect"));

const sessions = {
  claude: "claude -p Hello",
  codex: "codex exec Hello",
  gemini: "GEMINI_CLI_TRUST_WORKSPACE=true gemini -p Hello",
};

/** What Codex's user does in its own window: trusts the folder, and approves the hooks under /hooks. */
async function consentInCodex({ home, start }, cwd) {
  const config = join(home, ".codex/config.toml");
  appendFileSync(config, `\n[projects.${JSON.stringify(cwd)}]\ntrust_level = "trusted"\n`);
  const requests = [
    { id: 1, method: "initialize", params: { clientInfo: { name: "test", version: "1" } } },
    { id: 2, method: "hooks/list", params: { cwds: [cwd] } },
  ];
  const env = { REQUESTS: requests.map((request) => JSON.stringify(request)).join("\n") };
  const { child, output } = start('(echo "$REQUESTS"; sleep 600) | codex app-server', { cwd, env });
  await expect.poll(() => output.stdout, EVENTUALLY).toMatch(/^\{"id":2,.*\n/m);
  process.kill(-child.pid, "SIGKILL");
  const [{ hooks }] = JSON.parse(output.stdout.match(/^\{"id":2,.*/m)[0]).result.data;
  for (const { key, currentHash } of hooks) {
    appendFileSync(config, `\n[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"\n`);
  }
}

const usersOwn = {
  ".mcp.json": '{"mcpServers":{}}',
  ".claude/settings.local.json": '{\r\n\t"permissions": {"allow": ["Bash(ls)"]}\r\n}',
  ".codex/config.toml": '# Mine\nmodel_verbosity = "low"',
  ".gemini/settings.json": '{ // Mine\n "ui": {"hideTips": true} }',
};

const hostFiles = ({ project }) =>
  Object.entries(filesIn(project)).filter(([name]) => /^\.(mcp|claude|codex|gemini)/.test(name));

describe.each(Object.keys(sessions))("%s, once connected", (host) => {
  test("starts with its briefing and word of mail, has the tools, and is restored by --remove", async () => {
    let script = inOrder(["fleet_write", { key: "seen", value: true }]);
    const fleet = await fleetOn((turn) => script(turn));
    await fleet.run("git init -q");
    writeInto(fleet.project, usersOwn);
    const before = hostFiles(fleet);
    await fleet.run(example.replace("claude", host));
    if (host === "codex") await consentInCodex(fleet, fleet.project);
    await fleet.assign({ task_id: "plan", assigned_to: "lead", title: "Plan the shelves" });
    await fleet.memory.mail.send({ recipient: "lead", subject: "Oak or pine?", body: "Choose." });

    await fleet.run(sessions[host]);
    expect(fleet.turns[0].sent).toContain("Plan the shelves");
    expect(fleet.turns[0].sent).toContain("You have 1 unread fleet mail");
    expect(await fleet.memory.read({ key: "seen" })).toMatchObject({ agent_id: "lead" });

    // A worker in the same folder is another agent.
    script = inOrder(complete());
    await fleet.work(host, { args: [] });
    expect(await fleet.show()).toMatchObject({ task: { state: "completed" } });
    expect(fleet.turns.at(-1).sent).not.toMatch(/Plan the shelves|unread fleet mail/);
    expect(fleetTools(fleet.turns.at(-1))).not.toContain("fleet_task_claim");

    await fleet.run(`memory-sync connect ${host} --remove`);
    expect(hostFiles(fleet)).toEqual(before);
  });

  test("reaches a server with the token in its environment, from a folder with an awkward name", async () => {
    const fleet = await fleetOn(inOrder(["fleet_task_claim", {}]));
    const [env, cwd] = [await fleet.serve("builder"), join(fleet.home, "it's my café")];
    mkdirSync(cwd);
    await fleet.run(`git init -q; memory-sync connect ${host} --agent builder --url ${fleet.serverUrl}`, { env, cwd });
    if (host === "codex") await consentInCodex(fleet, cwd);
    await fleet.run(sessions[host], { env, cwd });
    expect(fleet.turns[0].sent).toContain("Greet");
    expect(await fleet.show()).toMatchObject({ task: { holder: "builder" } });
    expect(JSON.stringify(hostFiles({ project: cwd }))).not.toContain(env.MEMORY_SYNC_TOKEN);
    expect(existsSync(join(cwd, "shared_memory"))).toBe(false);
  });
});
