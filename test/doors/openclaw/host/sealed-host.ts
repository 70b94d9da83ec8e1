import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { findNode, installHost } from "./pinned-host.js";
import { serveModel } from "./scripted-model.js";

const GATEWAY_PORT = 28789;
const MODEL_PORT = 28790;
const TOKEN = crypto.randomUUID();

function offlineConfig(home, agents) {
  const models = Object.keys(agents).map((id) => ({ id, name: id, contextWindow: 200_000, maxTokens: 4096 }));
  const scripted = {
    baseUrl: `http://127.0.0.1:${MODEL_PORT}/v1`,
    apiKey: "unused",
    api: "openai-completions",
    models,
  };
  const entry = ([id, own]) => [id, { workspace: join(home, id), model: `scripted/${id}`, ...own }];
  return {
    gateway: {
      mode: "local",
      bind: "loopback",
      port: GATEWAY_PORT,
      auth: { mode: "token", token: TOKEN },
      controlUi: { enabled: false },
      http: { endpoints: { chatCompletions: { enabled: true } } },
    },
    update: { checkOnStart: false, auto: { enabled: false } },
    telemetry: { enabled: false },
    discovery: { mdns: { mode: "off" } },
    logging: { file: join(home, "openclaw.log") },
    cron: { enabled: false },
    models: { mode: "replace", catalogRefresh: { enabled: false }, providers: { scripted } },
    agents: {
      ownership: "explicit",
      defaults: { model: `scripted/${models[0].id}`, skipBootstrap: true, heartbeat: { every: "0m" } },
      entries: Object.fromEntries(Object.entries(agents).map(entry)),
    },
    plugins: { allow: ["memory-sync"], slots: { memory: "none" } },
  };
}

/** The real OpenClaw with a scripted model. It and all its commands run in a network namespace with loopback alone. */
export async function sealedHost(home, agents, script) {
  const node = findNode();
  const entry = installHost(node);
  const [state, bin, gatewaySocket, modelSocket] = [".openclaw", "bin", "g.sock", "m.sock"].map((n) => join(home, n));
  for (const folder of [state, bin]) mkdirSync(folder, { mode: 0o700 });
  const configFile = join(state, "openclaw.json");
  writeFileSync(configFile, JSON.stringify(offlineConfig(home, agents), null, 2), { mode: 0o600 });
  writeFileSync(join(bin, "openclaw"), `#!/bin/sh\nexec "${node}" "${entry}" "$@"\n`, { mode: 0o755 });
  const env = {
    HOME: home,
    TMPDIR: home,
    PATH: [bin, dirname(node), "/usr/sbin:/usr/bin:/sbin:/bin"].join(":"),
    OPENCLAW_STATE_DIR: state,
    OPENCLAW_NO_AUTO_UPDATE: "1",
    OPENCLAW_DISABLE_BONJOUR: "1",
    OPENCLAW_SKIP_CHANNELS: "1",
    OPENCLAW_NO_RESPAWN: "1",
    NO_COLOR: "1",
  };

  const model = await serveModel(modelSocket, script);
  const bridge = [node, join(import.meta.dirname, "bridge.mjs"), gatewaySocket, GATEWAY_PORT, modelSocket, MODEL_PORT];
  const namespace = spawn("unshare", ["-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...bridge], {
    env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  const [opened] = await Promise.race([once(namespace.stdout, "data"), once(namespace, "exit")]);
  if (!Buffer.isBuffer(opened)) throw new Error("No network namespace: it takes unshare -rn and iproute2.");

  const groups = new Set();
  function inside(command) {
    const enter = ["-t", namespace.pid, "-U", "-n", "--preserve-credentials", "bash", "-ec", command];
    const child = spawn("nsenter", enter, { cwd: home, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
    groups.add(child);
    return child.on("exit", () => groups.delete(child));
  }

  async function kill(child) {
    if (!groups.has(child)) return;
    process.kill(-child.pid, "SIGKILL");
    await once(child, "exit");
  }

  function ask(path, body) {
    const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
    const options = { socketPath: gatewaySocket, path, method: body ? "POST" : "GET", headers, agent: false };
    return new Promise((resolve, reject) => {
      const answered = (response) => resolve(text(response).then((text) => ({ status: response.statusCode, text })));
      request(options, answered).on("error", reject).end(JSON.stringify(body));
    });
  }

  let gateway: ChildProcess;
  const log = () => (existsSync(join(home, "gateway.log")) ? readFileSync(join(home, "gateway.log"), "utf8") : "");
  return {
    state,
    bin,
    configFile,
    turns: model.turns,
    log,
    ask,
    async shell(command) {
      const child = inside(command);
      const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "exit")]);
      return { code, stdout, stderr };
    },
    async start() {
      gateway = inside("exec openclaw gateway run >>gateway.log 2>&1");
      while ((await ask("/readyz").catch(() => ({}))).status !== 200) {
        if (!groups.has(gateway)) throw new Error(`The gateway stopped:\n${log()}`);
        await sleep(250);
      }
    },
    crash: () => kill(gateway),
    async stop() {
      gateway.kill("SIGTERM");
      return (await once(gateway, "exit"))[0];
    },
    say: (agent, content) =>
      ask("/v1/chat/completions", { model: `openclaw/${agent}`, messages: [{ role: "user", content }] }),
    async close() {
      await Promise.all([...groups].map(kill));
      namespace.stdin.end();
      model.close();
    },
  };
}
