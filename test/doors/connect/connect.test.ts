import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { command as connect } from "../../../src/doors/cli/commands/connect.js";
import { filesIn } from "../../hosts/harness/fleet.js";
import { writeInto } from "../../hosts/harness/sealed-machine.js";
import { runCommand, runInProcess, startCommand } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

function project(files = {}) {
  const [cwd, home] = [scratchFolder(), scratchFolder()];
  writeInto(cwd, files);
  const run = (line, env = {}) =>
    runInProcess(line.split(" "), {
      cwd,
      env: { HOME: home, ...env },
      commands: { connect: async () => ({ command: connect }) },
    });
  const hostFiles = () => Object.fromEntries(Object.entries(filesIn(cwd)).filter(([name]) => name.startsWith(".")));
  const edit = (name, change) => writeFileSync(join(cwd, name), change(readFileSync(join(cwd, name), "utf8")));
  return { cwd, home, run, hostFiles, edit };
}

describe.each(["claude", "codex", "gemini"])("connect %s", (host) => {
  test("makes a SQLite store that knows the agent, is harmless twice, and leaves nothing once removed", async () => {
    const { cwd, run, hostFiles } = project();
    expect(await run(`connect ${host} --agent lead`)).toMatchObject({ code: 0, stderr: "" });
    expect((await run("stats --json")).json.backend).toBe("sqlite");
    expect((await run("agent list --json")).json.agents).toContainEqual(expect.objectContaining({ id: "lead" }));
    const connected = hostFiles();
    expect((await run(`connect ${host} --agent lead --json`)).json.files).toEqual([]);
    expect(hostFiles()).toEqual(connected);
    await run(`connect ${host} --agent other`);
    expect(JSON.stringify(hostFiles())).toBe(JSON.stringify(connected).replaceAll(/(?<![\w/-])lead\b/g, "other"));
    await run(`connect ${host} --remove`);
    expect(readdirSync(cwd)).toEqual(["shared_memory"]);
  });

  test("--dry-run shows the entries and writes nothing at all", async () => {
    const { cwd, home, run } = project();
    expect((await run(`connect ${host} --agent lead --dry-run`)).stdout).toMatch(/^\+.* hook context --project /m);
    expect([...readdirSync(cwd), ...readdirSync(home)]).toEqual([]);
  });

  test("writes no secret", async () => {
    const { run } = project();
    const env = { MEMORY_SYNC_URL: "postgres://me:hunter2@127.0.0.1/fleet" };
    const { stdout } = await run(`connect ${host} --agent lead --dry-run`, env);
    expect(stdout).toContain("--url-from-env");
    expect(stdout).not.toContain("hunter2");
  });
});

const usersOwn = {
  ".mcp.json": '\ufeff{"mcpServers":{"other":{"command":"x"}}}',
  ".claude/settings.local.json":
    '{\r\n\t"permissions": {"allow": ["mcp__memory-sync"]},\r\n\t"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "date"}]}]}\r\n}',
  ".codex/config.toml": '# Mine\r\n[mcp_servers.other]\r\ncommand = "x"',
  ".codex/hooks.json": "",
  ".gemini/settings.json": '{\n  // Mine\n  "ui": {"hideTips": true}\n}\n',
};

async function eachHost(run, flags) {
  for (const host of ["claude", "codex", "gemini"]) expect((await run(`connect ${host} ${flags}`)).code).toBe(0);
}

test("--remove restores files to the byte, however they were saved", async () => {
  const { run, hostFiles } = project(usersOwn);
  await eachHost(run, "--agent lead");
  for (const [name, text] of Object.entries(hostFiles())) expect(text).not.toBe(usersOwn[name]);
  await eachHost(run, "--remove");
  expect(hostFiles()).toEqual(usersOwn);
});

test("--remove keeps what the user had, and what they have added since", async () => {
  const { run, hostFiles, edit } = project(usersOwn);
  await eachHost(run, "--agent lead");
  edit(".claude/settings.local.json", (text) => text.replace("{", '{"model": "opus",'));
  edit(
    ".codex/config.toml",
    (text) =>
      `${text}# In our table\r\ntool_timeout_sec = 9\r\n\r\n# Later\r\n[mcp_servers.later]\r\ncommand = "y"\r\n`,
  );
  edit(".gemini/settings.json", (text) => text.replace('"mcpServers": {', '"mcpServers": {"later": {"command": "y"},'));
  await eachHost(run, "--remove");
  const files = hostFiles();
  const claude = ".claude/settings.local.json";
  expect(JSON.parse(files[claude])).toEqual({ model: "opus", ...JSON.parse(usersOwn[claude]) });
  expect(files[".codex/config.toml"]).toBe(
    `${usersOwn[".codex/config.toml"]}\r\n\r\n# Later\r\n[mcp_servers.later]\r\ncommand = "y"\r\n`,
  );
  expect(JSON.parse(files[".gemini/settings.json"].replace("// Mine", "").trim())).toEqual({
    ui: { hideTips: true },
    mcpServers: { later: { command: "y" } },
  });
  expect(files[".gemini/settings.json"]).toContain("// Mine");
});

test("--remove needs neither its receipts nor the store", async () => {
  const { cwd, home, run, hostFiles } = project();
  await eachHost(run, "--agent lead");
  for (const folder of [join(home, ".local"), join(cwd, "shared_memory")]) rmSync(folder, { recursive: true });
  await eachHost(run, "--remove");
  expect(hostFiles()).toEqual({});
});

test.each([
  ["claude", ".claude/settings.local.json", '{\n"a": }', "not valid JSON: ValueExpected at line 2"],
  ["claude", ".claude/settings.local.json", '{"permissions": []}', "Its permissions is not an object"],
  ["claude", ".mcp.json", '{"mcpServers": {"memory-sync": {"command": "mine"}}}', "connect did not add"],
  ["codex", ".codex/config.toml", '[mcp_servers."memory-sync"]\ncommand = "mine"', "connect did not add"],
  ["codex", ".codex/config.toml", 'key = "hunter2" oops', "at line 1"],
  ["codex", ".codex/config.toml", "mcp_servers = {}", "cannot be edited"],
  ["gemini", ".gemini/settings.json", '{"hooks": {"SessionStart": {}}}', "hooks.SessionStart is not a list"],
])("connect %s changes nothing when %s holds %j", async (host, name, text, words) => {
  const { cwd, run } = project({ [name]: text });
  const { code, stderr } = await run(`connect ${host} --agent lead`);
  expect([code, filesIn(cwd), readdirSync(cwd).length]).toEqual([1, { [name]: text }, 1]);
  expect(stderr).toContain(words);
  expect(stderr).not.toContain("hunter2");
});

test("connect says what it lacks", async () => {
  const { run } = project({ "config.json": { sharedMemory: { workers: { builder: { host: "claude" } } } } });
  expect((await run("connect claude --agent builder-1")).stderr).toContain("one of up's workers");
  expect((await run("connect claude")).stderr).toContain("--agent NAME");
  expect((await run("connect claud --agent lead")).stderr).toContain('Did you mean "claude"?');
  expect((await runCommand(["connect", "claude", "--agent", "lead"])).stderr).toContain("in a project's folder");
});

describe("the entries' own commands", () => {
  async function connected() {
    const { cwd, run } = project();
    await run("connect claude --agent lead");
    mkdirSync(join(cwd, "src"));
    const flags = ["--project", cwd, "--agent", "lead", "--path", join(cwd, "shared_memory")];
    const hook = (hook_event_name, options, more = []) =>
      runCommand(["hook", "context", ...flags, ...more], {
        cwd,
        stdin: JSON.stringify({ hook_event_name }),
        ...options,
      });
    return { cwd, run, flags, hook };
  }

  test("brief a session anywhere in the project, and speak of mail only when there is some", async () => {
    const { cwd, run, hook } = await connected();
    expect((await hook("SessionStart", { cwd: join(cwd, "src") })).json.hookSpecificOutput).toEqual({
      hookEventName: "SessionStart",
      additionalContext: expect.stringContaining('You are "lead"'),
    });
    expect(await hook("UserPromptSubmit")).toMatchObject({ code: 0, stdout: "" });
    await run("mail send --agent other --recipient lead --subject Hi --body There");
    expect((await hook("UserPromptSubmit")).stdout).toContain("1 unread");
  });

  test("do nothing in another folder, or in a worker's run", async () => {
    const { cwd, flags, hook } = await connected();
    mkdirSync(`${cwd}-copy`);
    for (const options of [{ cwd: `${cwd}-copy` }, { cwd, env: { MEMORY_SYNC_ATTEMPT: "1" } }]) {
      expect(await hook("SessionStart", options)).toMatchObject({ code: 0, stdout: "", stderr: "" });
      const stdin = '{"jsonrpc":"2.0","id":1,"method":"tools/list"}\n';
      const { child, printed } = startCommand(["hook", "tools", ...flags], options);
      child.stdin.write(stdin);
      expect((await printed(/"tools":\[.?/))[0]).toBe('"tools":[]');
      child.stdin.end();
    }
  });

  test("never exit with the code that would block the user's prompt, nor use another store", async () => {
    const { hook } = await connected();
    const { code, stdout, stderr } = await hook("UserPromptSubmit", {}, ["--url-from-env"]);
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toContain("Set MEMORY_SYNC_URL");
  });
});
