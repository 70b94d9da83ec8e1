// A temporary git repository with a fleet's config in it, and `memory-sync up` running there.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, writeFileSync } from "node:fs";
import { devNull } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const fileAt = (path) => fileURLToPath(new URL(path, import.meta.url));
const scripted = (name) => [process.execPath, fileAt(`agents/${name}.mjs`)];

// A real fleet has "host": "claude" or the like in place of each command.
const sharedMemory = {
  backend: "sqlite",
  agents: ["coordinator", "editor", "operations"],
  workers: {
    research: { command: scripted("research") },
    builder: { command: scripted("builder"), count: 2, worktree: true },
    auditor: { command: scripted("auditor"), worktree: true },
  },
  reviewBy: { builder: "auditor" },
  land: { check: [process.execPath, "check.mjs"] },
};

export function makeProject(temporary) {
  const folder = join(temporary, "project");
  const config = join(folder, "config.json");
  // Your own store, token and git settings have no part in this.
  const inherited = Object.entries(process.env).filter(([name]) => !/^(MEMORY_SYNC|GIT)_/.test(name));
  const env = { ...Object.fromEntries(inherited), XDG_STATE_HOME: temporary, GIT_CONFIG_GLOBAL: devNull };
  const user = ["-c", "user.name=You", "-c", "user.email=you@example.com"];
  const git = (...args) => execFileSync("git", [...user, ...args], { cwd: folder, env, encoding: "utf8" }).trimEnd();
  function commit(message) {
    git("add", "--all");
    git("commit", "--quiet", "--message", message);
  }

  cpSync(fileAt("project"), folder, { recursive: true });
  writeFileSync(config, JSON.stringify({ sharedMemory }, null, 2));
  git("init", "--quiet", "--initial-branch", "main");
  commit("Start the project");
  return { folder, config, env, git, commit };
}

/** `started` resolves to its first event, which has the dashboard's address. */
export function startUp({ folder, env }, port, onFailure) {
  const line = [fileAt("../../dist/cli/memory-sync.cjs"), "up", "--json", "--port", port];
  const child = spawn(process.execPath, line, { cwd: folder, env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  void ended.then(([code, signal]) => child.killed || onFailure(new Error(`up ended with ${signal ?? code}.`)));
  const lines = createInterface({ input: child.stdout });
  return {
    async started(signal) {
      const event = JSON.parse(await once(lines, "line", { signal }));
      if (event.error) throw new Error(event.error.message);
      return event;
    },
    // Not SIGTERM: Ctrl-C has reached it too, and after one such signal another would end it at once.
    stop: () => child.kill("SIGHUP") && ended,
  };
}
