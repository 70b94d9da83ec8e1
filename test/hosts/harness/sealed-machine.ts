import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { commandPath } from "../../support/command.js";
import { scratchFolder } from "../../support/scratch.js";
import { serveModel } from "./scripted-model.js";

const hostPrograms = resolve(".cache/hosts/node_modules/.bin");
const MODEL_PORT = 28790;
/** The bridge relays this port outwards, which these tests do not use. */
const SERVER_PORT = 8080;
const modelUrl = (host) => `http://127.0.0.1:${MODEL_PORT}/${host}`;

/** What a signed-in user would have, with the scripted model in place of each vendor's. */
const userSettings = {
  ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.scripted]
name = "Scripted"
base_url = "${modelUrl("codex")}/v1"
wire_api = "responses"
`,
  ".gemini/settings.json": {
    security: { auth: { selectedType: "gemini-api-key" } },
    model: { name: "gemini-2.5-pro" },
    privacy: { usageStatisticsEnabled: false },
  },
  ".config/opencode/opencode.json": {
    $schema: "https://opencode.ai/config.json",
    model: "anthropic/claude-sonnet-4-5",
    provider: { anthropic: { options: { baseURL: `${modelUrl("opencode")}/v1` } } },
  },
  ".gitconfig": "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
};

const userVariables = {
  ANTHROPIC_BASE_URL: modelUrl("claude"),
  ANTHROPIC_API_KEY: "unused",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  GOOGLE_GEMINI_BASE_URL: modelUrl("gemini"),
  GEMINI_API_KEY: "unused",
  OPENCODE_DISABLE_MODELS_FETCH: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
  npm_config_offline: "true",
  NO_COLOR: "1",
};

export const userSettingsIn = (home) => Object.keys(userSettings).map((name) => readFileSync(join(home, name), "utf8"));

export function writeInto(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content, null, 2));
  }
}

/** A process may end at any moment. */
function ifAlive(act) {
  try {
    return act();
  } catch {
    return undefined;
  }
}

/**
 * A user's machine with the four real hosts: a scratch home, an environment of its own, and a network namespace with
 * loopback alone, on which the scripted model answers. Whatever still runs on it ends with the test.
 */
export async function sealedMachine(script) {
  if (!existsSync(hostPrograms)) throw new Error("The hosts are not installed. Run: npm run test:hosts");
  const root = scratchFolder();
  const [home, project, bin, temporary] = ["home", "project", "bin", "tmp"].map((name) => join(root, name));
  for (const folder of [home, project, bin, temporary]) mkdirSync(folder);
  writeInto(home, userSettings);
  symlinkSync(commandPath, join(bin, "memory-sync"));
  symlinkSync(process.execPath, join(bin, "node"));
  const PATH = [bin, hostPrograms, "/usr/sbin:/usr/bin:/sbin:/bin"].join(":");
  const env = { HOME: home, TMPDIR: temporary, PATH, ...userVariables };

  const [serverSocket, modelSocket] = [join(root, "s.sock"), join(root, "m.sock")];
  const model = await serveModel(modelSocket, script);
  const bridge = [resolve("test/doors/openclaw/host/bridge.mjs"), serverSocket, SERVER_PORT, modelSocket, MODEL_PORT];
  const namespace = spawn("unshare", ["-rn", "sh", "-c", 'ip link set lo up && exec node "$@"', "sh", ...bridge], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [opened] = await Promise.race([once(namespace.stdout, "data"), once(namespace, "exit")]);
  if (!Buffer.isBuffer(opened)) throw new Error("No network namespace: it takes unshare -rn and iproute2.");

  /** The ids of the machine's processes, known by their network namespace. */
  const network = readlinkSync(`/proc/${namespace.pid}/ns/net`);
  const processes = () =>
    readdirSync("/proc").filter(
      (pid) =>
        /^\d+$/.test(pid) &&
        Number(pid) !== namespace.pid &&
        ifAlive(() => readlinkSync(`/proc/${pid}/ns/net`)) === network,
    );
  const commandLines = () =>
    processes().flatMap(
      (pid) => ifAlive(() => readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ")) ?? [],
    );

  const running = new Map();
  onTestFinished(async () => {
    for (const { pid } of running.keys()) ifAlive(() => process.kill(-pid, "SIGKILL"));
    for (const pid of processes()) ifAlive(() => process.kill(Number(pid), "SIGKILL"));
    await Promise.all(running.values());
    namespace.stdin.end();
    model.close();
  });

  /** Starts a shell line in the project. `output` grows as it prints, and `ended` gives it with the exit code. */
  function start(line, { cwd = project, env: more = {} } = {}) {
    const enter = ["-t", namespace.pid, "-U", "-n", "--preserve-credentials", "bash", "-ec", line];
    const options = { cwd, env: { ...env, ...more }, detached: true, stdio: ["ignore", "pipe", "pipe"] };
    const child = spawn("nsenter", enter, options);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        output[name] += text;
      });
    }
    running.set(
      child,
      once(child, "exit").then(() => running.delete(child)),
    );
    return { child, output, ended: once(child, "close").then(([code]) => ({ code, ...output })) };
  }

  /** Runs a shell line that must succeed, and gives its stdout. */
  async function run(line, options) {
    const { code, stdout, stderr } = await start(line, options).ended;
    if (code !== 0) throw new Error(`${line}\nexited with ${code}:\n${stdout}${stderr}`);
    return stdout;
  }

  return { home, project, bin, turns: model.turns, start, run, commandLines };
}
