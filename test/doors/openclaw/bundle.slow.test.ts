import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { backends } from "../../support/backends.js";
import { runInProcess } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";

const folder = scratchFolder();
const unpacked = join(folder, "package");
const read = (name) => readFileSync(join(unpacked, name), "utf8");

beforeAll(() => {
  const tarball = execFileSync(process.execPath, ["scripts/pack-openclaw.mjs", folder], { encoding: "utf8" }).trim();
  execFileSync("tar", ["-xzf", tarball, "-C", folder]);
});

test("the code starts no process, generates no code, and is small enough for the host's audit to read", () => {
  const scripts = readdirSync(unpacked).filter((name) => name.endsWith(".js"));
  expect(scripts).toContain("index.js");
  for (const name of scripts) {
    expect(read(name).match(/.*(child_process|\beval\s*\(|\bFunction\s*\(|\bimport\().*/g), name).toBeNull();
    expect(Buffer.byteLength(read(name)), name).toBeLessThan(1024 * 1024);
  }
});

// PostgreSQL takes no SQLite, which on Node 20 would be a dependency.
test.each(backends.filter(({ name }) => name === "postgres"))(
  "with nothing installed, it reaches $name",
  ({ fresh }) => {
    expect(JSON.parse(read("package.json")).dependencies).toBeUndefined();
    const program = `
    const { default: plugin } = await import("./package/index.js");
    const tools = {};
    const runtime = { config: { current: () => ({}) }, state: { resolveStateDir: () => process.cwd() } };
    const registerTool = (make, { name }) => (tools[name] = make({ agentId: "main" }));
    plugin.register({ config: {}, pluginConfig: ${JSON.stringify(fresh())}, runtime, registerTool, registerCli() {}, on() {} });
    await tools.fleet_write.execute("1", { key: "colour", value: "blue" });
    console.log((await tools.fleet_read.execute("2", { key: "colour" })).content[0].text);`;
    const printed = execFileSync(process.execPath, ["--input-type=module", "-e", program], {
      cwd: folder,
      encoding: "utf8",
    });
    expect(JSON.parse(printed)).toMatchObject({ value: "blue", agent_id: "main" });
  },
);

test("the skill is under 600 words, and names every tool and only real commands and flags", async () => {
  const skill = read("skills/memory-sync/SKILL.md");
  expect(skill.split(/\s+/).length).toBeLessThan(600);
  const { contracts } = JSON.parse(read("openclaw.plugin.json"));
  expect([...new Set(skill.match(/fleet_\w+/g))].sort()).toEqual(contracts.tools.sort());
  const commands = [...skill.matchAll(/^\|.*\| (`.*) \|$/gm)].flatMap(([, cell]) => cell.match(/(?<=`)\w[^`]*/g));
  expect(commands.length).toBeGreaterThan(14);
  for (const command of commands) {
    const { code, stdout } = await runInProcess([...command.match(/^[a-z]+( [a-z]+)?/)[0].split(" "), "--help"]);
    expect(code, command).toBe(0);
    for (const flag of command.match(/--\w+/g) ?? []) expect(stdout).toContain(flag);
  }
});
