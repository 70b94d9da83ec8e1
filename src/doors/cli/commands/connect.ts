import { realpathSync } from "node:fs";
import { createPatch } from "diff";
import { flagWords, URL_VARIABLE } from "../../../briefing/command-lines.js";
import { homeFolder } from "../../../config/config-file.js";
import { findStore, isServerUrl, storesIn } from "../../../config/find-store.js";
import { workerNames } from "../../../config/fleet-settings.js";
import { invalid, MemorySyncError } from "../../../errors.js";
import { checkAgentName } from "../../../memory/keys/names.js";
import { flag } from "../../../operations/operation.js";
import { explain } from "../../../schemas/explain.js";
import { shellWords } from "../../../text/shell-words.js";
import { type FileChange, planChange } from "../../connect/file-changes.js";
import { type Commands, connectable } from "../../connect/host-files.js";
import { connect } from "../../library/connect.js";
import { hosts } from "../../worker/hosts/list.js";
import { ownCommand } from "../../worker/hosts/own-command.js";
import { defineCommand } from "../command.js";
import { commandSetting } from "../command-setting.js";
import type { Invocation } from "../invocation.js";

const input = {
  type: "object",
  required: ["host"],
  properties: {
    host: { type: "string", enum: ["claude", "codex", "gemini"], description: "The host" },
    dry_run: flag("Show the changes, and make none"),
    remove: flag("Take out what connect added"),
  },
} as const;

/** Removal knows our entries by their shape, and must work when the store is gone. */
const ANY: Commands = { tools: [""], context: "", secrets: [] };

export const command = defineCommand({
  summary: "Join your own Claude Code, Codex or Gemini CLI to the fleet, in this folder.",
  input,
  positional: ["host"],
  examples: ["connect claude --agent lead", "connect codex --agent lead --dry-run", "connect claude --remove"],
  async run(invocation, given) {
    const issues = explain(input, given);
    if (issues.length > 0) throw invalid("The input to connect is not valid", issues);
    const { host, dry_run = false, remove = false } = given;
    const { cwd, env } = invocation.terminal;
    const project = realpathSync(cwd);
    if (project === realpathSync(homeFolder())) {
      throw new MemorySyncError(
        "usage",
        "Here the entries would apply to every project. Run connect in a project's folder.",
      );
    }
    const commands = remove ? ANY : await commandsFor(invocation, project);
    const changes = connectable[host]
      .files(commands)
      .map((file) => planChange(file, remove ? "removed" : "added", { project, env }));
    if (!dry_run) {
      if (!remove) await joinFleet(invocation, invocation.agent as string);
      for (const change of changes) change.apply();
    }

    const changed = changes.filter(({ from, to }) => from !== to);
    const files = changed.map((change) => ({ path: change.path, change: verbFor(change) }));
    if (invocation.flags.json) return invocation.printJson({ host, dry_run, files });
    if (changed.length === 0) invocation.print("There is nothing to change.");
    if (dry_run) return changed.map(patchOf).forEach((patch) => void invocation.print(patch));
    for (const { path, change } of files) invocation.print(`${path}: ${change}`);
    if (!remove) invocation.print(`${hosts[host].title} is ${invocation.agent} here. ${connectable[host].consent}`);
  },
});

const verbFor = ({ from, to }: FileChange) => (from === null ? "created" : to === null ? "deleted" : "edited");

/** With no lines of context, which may hold other servers' secrets. */
const patchOf = ({ path, from, to }: FileChange) =>
  createPatch(path, from ?? "", to ?? "", undefined, undefined, { context: 0 })
    .replace(/^Index.*\n=+\n/, "")
    .trimEnd();

async function commandsFor(invocation: Invocation, project: string): Promise<Commands> {
  const { agent } = invocation;
  if (agent === undefined) throw new MemorySyncError("usage", "Say who the host is in the fleet: --agent NAME.");
  checkAgentName(agent);
  const { settings, configFile, reason } = await findStore(invocation.findOptions, invocation.terminal);
  if (Object.entries(settings.workers ?? {}).some(([role, worker]) => workerNames(role, worker).includes(agent))) {
    throw new MemorySyncError(
      "usage",
      `${agent} is one of up's workers, and up takes back what it holds. Choose another name.`,
    );
  }
  // A config that names the store goes on doing so after a migration.
  const store =
    configFile && reason.endsWith(configFile) ? ["--config", configFile] : (await commandSetting(invocation)).store;
  // A host would expand the variable, and so put the secret on a command line.
  const isUrlSecret = store.includes(URL_VARIABLE);
  const place = isUrlSecret ? [...store.slice(0, -2), "--url-from-env"] : store;
  const flags = ["--project", project, ...flagWords("--agent", agent), ...place];
  const needsToken = isServerUrl(settings.url);
  return {
    tools: [...ownCommand(), "hook", "tools", ...flags],
    context: shellWords([...ownCommand(), "hook", "context", ...flags]),
    secrets: [...(isUrlSecret ? ["MEMORY_SYNC_URL"] : []), ...(needsToken ? ["MEMORY_SYNC_TOKEN"] : [])],
  };
}

/** Makes sure that the store exists and knows the agent. A new one is SQLite, as a fleet has several writers. */
async function joinFleet(invocation: Invocation, agent: string): Promise<void> {
  const { path, backend = "sqlite" } = (await findStore(invocation.findOptions, invocation.terminal)).settings;
  const isNew = path !== undefined && storesIn(path).length === 0;
  const connection = await connect({ ...invocation.openOptions, ...(isNew && { backend }) }, invocation.terminal);
  try {
    if (isNew) await connection.call("init", {}, {});
    const { agents } = await connection.call("agent.list", {}, {});
    if (!agents.some(({ id }) => id === agent)) await connection.call("agent.register", { id: agent }, {});
  } finally {
    await connection.close();
  }
}
