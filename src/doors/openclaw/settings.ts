import { join } from "node:path";
import { DEFAULT_FOLDER, readConfigIfOurs, resolvePath } from "../../config/config-file.js";
import { storesIn } from "../../config/find-store.js";
import { rolesByAgent, type Settings, settingsSchema } from "../../config/settings.js";
import { agentsOf, type Host } from "./host.js";

const count = (description: string, byDefault: number) =>
  ({ type: "integer", minimum: 1, default: byDefault, description }) as const;
const onByDefault = (description: string) => ({ type: "boolean", default: true, description }) as const;
// The host resolves a secret reference, which is an object, before the plugin sees it.
const secret = (description: string) => ({ type: ["string", "object"], description }) as const;

const dispatchFields = {
  enabled: onByDefault("Start agents on their tasks and nudge them about mail"),
  nudge: onByDefault("Wake an agent when it gets mail"),
  maxConcurrent: count("Most task runs at once", 3),
  maxPerAgent: count("Most task runs of one agent at once", 1),
  maxPerHour: count("Most runs and nudges in any hour", 30),
  maxChain: count("Most runs and nudges in a row that only woken agents asked for", 25),
};

// Only serve and up act on these, and neither reads the gateway's config.
const { notify: _notify, workers: _workers, land: _land, ...storeFields } = settingsSchema.properties;

/** What `plugins.entries.memory-sync.config` takes. The host checks it against this before the plugin loads. */
export const configSchema = {
  type: "object",
  additionalProperties: false,
  properties: {
    ...storeFields,
    token: secret("For a memory-sync server: the token of the operator, or of the only agent"),
    tokens: { type: "object", additionalProperties: secret("That agent's token"), description: "For a server" },
    briefing: onByDefault("Put a short briefing before a turn"),
    dispatch: { type: "object", additionalProperties: false, properties: dispatchFields },
  },
};

export type DispatchSettings = {
  [Name in keyof typeof dispatchFields]: (typeof dispatchFields)[Name]["type"] extends "boolean" ? boolean : number;
};

export interface PluginConfig extends Settings {
  token?: string;
  tokens?: Record<string, string>;
  briefing?: boolean;
  dispatch?: Partial<DispatchSettings>;
}

export const configOf = (host: Host): PluginConfig => (host.pluginConfig ?? {}) as PluginConfig;

export function dispatchSettings(host: Host): DispatchSettings {
  const defaults = Object.entries(dispatchFields).map(([name, field]) => [name, field.default]);
  return { ...Object.fromEntries(defaults), ...configOf(host).dispatch };
}

/** The store that the plugin's config names; else that of a `config.json` in the state folder; else its own there. */
export async function storeSettings(host: Host): Promise<Settings> {
  const { token, tokens, briefing, dispatch, ...given } = configOf(host);
  const state = host.runtime.state.resolveStateDir();
  const isNamed = (given.path ?? given.url) !== undefined;
  const found = isNamed ? undefined : await readConfigIfOurs(join(state, "config.json"));
  const settings = { ...found?.settings, ...given };
  if (!found && (settings.url === undefined || settings.path !== undefined)) {
    settings.path = resolvePath(state, settings.path ?? DEFAULT_FOLDER);
    if (storesIn(settings.path).length === 0) settings.backend ??= "sqlite";
  }
  const agents = [...agentsOf(host).map((agent) => [agent, []] as const), ...rolesByAgent(settings)];
  return { ...settings, agents: Object.fromEntries(agents) };
}
