// Where each host keeps a project's servers and hooks, and what connect puts there.
import type { Argv } from "../../config/fleet-settings.js";
import { CODEX_SERVER_SETTINGS } from "../worker/hosts/codex.js";
import { SERVER } from "../worker/hosts/host.js";
import type { HostFile } from "./host-file.js";
import { jsonFile } from "./json-file.js";
import { tomlFile } from "./toml-file.js";

export interface Commands {
  /** Starts the fleet's tools. */
  tools: Argv;
  /** A shell line that answers a hook. */
  context: string;
  /** The secrets that those need from the user's environment. */
  secrets: string[];
}

interface Connectable {
  files(commands: Commands): HostFile[];
  /** What only the user can do, in the host itself. */
  consent: string;
}

const hooks = (command: string, onPrompt: string) =>
  ["SessionStart", onPrompt].map((event) => ({ hooks: ["hooks", event], command }));

export const connectable = {
  claude: {
    files: ({ tools: [command, ...args], context }) => [
      jsonFile(".mcp.json", [{ server: ["mcpServers", SERVER], value: { command, args } }]),
      jsonFile(".claude/settings.local.json", [
        { list: ["enabledMcpjsonServers"], word: SERVER },
        { list: ["permissions", "allow"], word: `mcp__${SERVER}` },
        ...hooks(context, "UserPromptSubmit"),
      ]),
    ],
    consent: "Start claude here, and trust the folder if it asks.",
  },
  codex: {
    files: ({ tools: [command, ...args], context, secrets }) => [
      tomlFile(".codex/config.toml", {
        command,
        args,
        ...CODEX_SERVER_SETTINGS,
        // It passes on no variable that is not named. The first tells a worker's run from the user's.
        env_vars: ["MEMORY_SYNC_ATTEMPT", ...secrets],
      }),
      jsonFile(".codex/hooks.json", hooks(context, "UserPromptSubmit")),
    ],
    consent:
      "Start codex here, trust the folder, and approve the two hooks under /hooks. Until then it skips them in silence.",
  },
  gemini: {
    files({ tools: [command, ...args], context, secrets }) {
      // It strips what looks like a secret, unless the entry names it.
      const env = secrets.length > 0 ? Object.fromEntries(secrets.map((name) => [name, `\${${name}:-}`])) : undefined;
      const server = { server: ["mcpServers", SERVER], value: { command, args, env, trust: true } };
      return [jsonFile(".gemini/settings.json", [server, ...hooks(context, "BeforeAgent")])];
    },
    consent: "Start gemini here, and trust the folder if it asks.",
  },
} satisfies Record<string, Connectable>;
