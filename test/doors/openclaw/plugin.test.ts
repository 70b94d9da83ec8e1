import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { startServer } from "../../../src/doors/http/server.js";
import { connect } from "../../../src/doors/library/connect.js";
import { isAskedFor } from "../../../src/doors/openclaw/host.js";
import { manifest } from "../../../src/doors/openclaw/manifest.js";
import plugin from "../../../src/doors/openclaw/plugin.js";
import { toolDefinitions } from "../../../src/doors/tools/definitions.js";
import { blocksOf } from "../../support/doc-pages.js";
import { scratchFolder } from "../../support/scratch.js";
import { AGENTS, newStore, outside, PERSON, scriptedHost, startedOn, steppedGateway } from "./scripted-host.js";

const eventually = (look) => expect.poll(look, { timeout: 30_000 });

/** Loads the plugin as a gateway does: its service in one registration, and the agents' tools in another. */
async function loaded(options = {}) {
  const state = options.state ?? scratchFolder();
  const [full, discovery] = ["full", "discovery"].map((registrationMode) => {
    const host = { ...scriptedHost({ ...options, state }), registrationMode };
    plugin.register(host);
    return host.seen;
  });
  expect(discovery.services).toEqual([]);
  await full.services[0].start();
  onTestFinished(full.services[0].stop);
  const call = (turn, tool, input) => discovery.tools.get(`fleet_${tool}`)(turn).execute("id", input);
  return {
    ...full,
    state,
    call,
    hooks: discovery.hooks,
    say: async (...words) => (await call(...words)).content[0].text,
  };
}

const task = { task_id: "t", assigned_to: "builder", title: "Title of t", description: "Do it" };
const completed = { task_id: "t", status: "completed" };
const OFF = { dispatch: { enabled: false } };

describe("the plugin", () => {
  test("with no settings, starts an agent on a task from outside, in a SQLite store in the state folder", async () => {
    const gateway = await loaded();
    await eventually(() => existsSync(join(gateway.state, "shared_memory/shared_memory.sqlite"))).toBe(true);
    const { assign, task } = await outside({ path: join(gateway.state, "shared_memory") });
    await assign("t");
    await eventually(() => startedOn(gateway)).toEqual(["builder t"]);
    await gateway.call(gateway.runs[0], "task_update", completed);
    expect(await task("t")).toMatchObject({ state: "completed", attempt: 1 });
  });

  test("offers the MCP server's tools, and its manifest lists each", async () => {
    const { tools } = await loaded();
    const offered = [...tools.values()].map((make) => make({}));
    expect(offered).toMatchObject(toolDefinitions.map(({ name, inputSchema }) => ({ name, parameters: inputSchema })));
    expect(manifest.contracts.tools).toEqual([...tools.keys()]);
  });

  test("takes the caller and the roster from the host", async () => {
    const { call, say } = await loaded({ config: OFF });
    expect(await call({}, "brief", {})).toMatchObject({ isError: true, details: { code: "forbidden" } });
    const builder = { agentId: "builder" };
    expect(await say(builder, "task_assign", { ...task, assigned_by: "coordinator" })).toContain("Error (forbidden)");
    expect(await say(builder, "task_assign", { ...task, assigned_to: "research" })).toContain(
      "(known: auditor, builder, coordinator, operator)",
    );
  });

  test("knows the one agent of a host that lists none", async () => {
    const gateway = await loaded({ agents: null });
    await gateway.call({ agentId: "main" }, "task_assign", { ...task, assigned_to: "main" });
    await eventually(() => startedOn(gateway)).toEqual(["main t"]);
  });

  test("keeps an attempt with the conversation that claimed it, from turn to turn", async () => {
    const { say } = await loaded({ config: OFF });
    const [first, second] = ["one", "two"].map((sessionId) => ({
      agentId: "builder",
      sessionKey: "agent:builder:main",
      sessionId,
    }));
    await say({ agentId: "coordinator" }, "task_assign", task);
    await say({ ...first }, "task_claim", {});
    await say({ agentId: "coordinator" }, "task_manage", { action: "release", task_id: "t" });
    await say({ ...second }, "task_claim", {});
    expect(await say({ ...first }, "task_update", completed)).toContain("superseded");
    expect(await say({ ...second }, "task_update", completed)).toContain('"state":"completed"');
  });

  test.each([
    [undefined, "heartbeat_prompt_contribution"],
    [{ allowConversationAccess: true }, "before_prompt_build"],
  ])("with the hooks %j, briefs through %s, and only when there is something to say", async (allowed, hook) => {
    const { hooks, call } = await loaded({ config: OFF, hooks: allowed });
    expect([...hooks.keys()]).toEqual([hook]);
    const brief = (sessionKey) => hooks.get(hook)({}, { agentId: "builder", sessionKey });
    expect(await brief("agent:builder:main")).toBeUndefined();
    await call({ agentId: "coordinator" }, "task_assign", task);
    expect((await brief("agent:builder:main")).prependContext).toContain("Title of t");
    expect(await brief("agent:builder:subagent:1")).toBeUndefined();
  });

  test.each([
    [{ ...PERSON }, true],
    [{ messageChannel: "slack", requesterSenderId: "U1" }, true],
    [{ sessionKey: "agent:a:cron:nightly" }, true],
    [{ messageChannel: "slack", senderIsOwner: true }, false],
    [{ ...PERSON, sessionKey: "agent:a:subagent:1" }, false],
  ])("takes %j as a turn that a person asked for: %s", (turn, expected) => {
    expect(isAskedFor(turn)).toBe(expected);
  });
});

describe("finding the store", () => {
  test.each([
    ["shared_memory", undefined],
    ["elsewhere", { sharedMemory: { path: "elsewhere" } }],
  ])("a file store in %s, which the command would find, keeps its data", async (folder, config) => {
    const state = scratchFolder();
    if (config) writeFileSync(join(state, "config.json"), JSON.stringify(config));
    await (await outside({ path: join(state, folder) })).memory.write({ key: "old", value: "still here" });
    const { say } = await loaded({ state });
    expect(await say({ agentId: "builder" }, "read", { key: "old" })).toContain("still here");
  });

  test("the manual's settings give roles and a default reviewer", async () => {
    const { code } = blocksOf("docs/openclaw.md").find(({ language }) => language === "json");
    const config = { ...JSON.parse(code).plugins.entries["memory-sync"].config, path: "relative" };
    const gateway = await loaded({ config, agents: ["builder-2", "auditor"] });
    await gateway.call({ agentId: "auditor" }, "task_assign", task);
    await eventually(() => startedOn(gateway)).toEqual(["builder-2 t"]);
    expect((await (await outside({ path: join(gateway.state, "relative") })).task("t")).review_by).toBe("auditor");
  });

  test("settings that contradict each other are an error that the model can read", async () => {
    const host = scriptedHost({ config: { path: "a", url: "postgres://me:secret@127.0.0.1:1/db" } });
    plugin.register(host);
    const { content } = await host.seen.tools.get("fleet_brief")({ agentId: "builder" }).execute("id", {});
    expect(content[0].text).toBe("Error (usage): Both a path and a URL were given. Keep one of them.");
  });
});

describe("on a server", () => {
  async function served(tokensFor) {
    const store = newStore();
    const fleet = await outside(store);
    const tokens = {};
    for (const agent_id of tokensFor) tokens[agent_id] = (await fleet.memory.token.create({ agent_id })).token;
    const server = await startServer(await connect(store, { cwd: store.path, env: {} }), { port: 0, log() {} });
    onTestFinished(() => server.close());
    return { ...fleet, tokens, url: server.url };
  }

  test.each([[[]], [AGENTS]])(
    "with tokens for %j, work is started and reviewed, and its assigner nudged",
    async (agents) => {
      const { url, tokens } = await served(agents);
      const gateway = await steppedGateway({ url, tokens });
      await gateway.tool({ agentId: "coordinator" }, "task_assign", { ...task, review_by: "auditor" });
      await gateway.step();
      await gateway.tool(gateway.runs[0], "task_update", completed);
      await gateway.end(gateway.runs[0]);
      await gateway.tool(gateway.runs[1], "task_audit", {
        task_id: "t",
        verdict: "pass",
        overall_score: 90,
        findings: [],
      });
      await gateway.end(gateway.runs[1]);
      expect(startedOn(gateway)).toEqual(["builder t", "auditor t"]);
      expect([gateway.nudges, gateway.warnings]).toMatchObject([[{ agentId: "coordinator" }], []]);
    },
  );

  test("an agent without a token is refused and named in the log, and stops no other", async () => {
    const { url, tokens, assign } = await served(["builder"]);
    const gateway = await steppedGateway({ url, token: tokens.builder }, {}, ["auditor", "builder"]);
    await assign("t");
    await gateway.step();
    expect(startedOn(gateway)).toEqual(["builder t"]);
    expect((await gateway.tool({ agentId: "auditor" }, "brief", {})).error).toBe("forbidden");
    expect(gateway.warnings).toEqual([expect.stringContaining('cannot act as "auditor"')]);
    expect(gateway.warnings[0]).not.toContain(tokens.builder);
  });
});
