import { DEFAULT_FOLDER } from "../../config/config-file.js";
import { toolDefinitions } from "../tools/definitions.js";
import { PLUGIN_ID } from "./host.js";
import { commandDescriptor } from "./operator-command.js";
import { configSchema } from "./settings.js";

const secrets = ["token", "tokens.*", "url"];

/** `openclaw.plugin.json`. The host drops a tool that is missing here, so it is made from the same definitions. */
export const manifest = {
  id: PLUGIN_ID,
  name: "memory-sync",
  description: "Typed shared memory, tasks and mail. Assign a task and the right agent starts on it.",
  activation: { onStartup: true },
  configSchema,
  // A database's URL can hold its password.
  uiHints: Object.fromEntries(secrets.map((path) => [path, { sensitive: true }])),
  configContracts: { secretInputs: { paths: ["token", "tokens.*"].map((path) => ({ path, expected: "string" })) } },
  contracts: { tools: toolDefinitions.map(({ name }) => name) },
  // Not "messaging": an agent that is kept from a shell should not get, unasked, a way to hand work to one that has it.
  toolMetadata: Object.fromEntries(
    toolDefinitions.map(({ name, readOnly }) => [
      name,
      { profiles: ["coding", "full"], replaySafe: readOnly, sideEffecting: !readOnly },
    ]),
  ),
  skills: ["./skills"],
  cliCommands: [commandDescriptor],
  backupResources: [{ disposition: "include", scope: "state", relativePath: DEFAULT_FOLDER }],
};
